#include "streams/work.h"

#include "code/module.h"
#include "streams/event.h"

#include <algorithm>
#include <atomic>
#include <limits>

namespace misfire::fake {
namespace {

// The virtual clock only has to be repeatable, and to grow with the work.
constexpr std::uint64_t kNanosecondsPerOperation = 2000;
constexpr std::uint64_t kBytesPerNanosecond = 32;

}  // namespace

std::array<const Region*, 2> regions_of(const Work& work) noexcept {
  if (const auto* copy = std::get_if<Copy>(&work)) return {&copy->to, &copy->from};
  if (const auto* staged = std::get_if<StagedCopy>(&work)) return {&staged->to};
  if (const auto* fill = std::get_if<Fill>(&work)) return {&fill->to};
  if (const auto* wait = std::get_if<ValueWait>(&work)) return {nullptr, &wait->word};
  return {};
}

std::vector<CUdeviceptr> words_of(const Launch& launch) {
  std::vector<CUdeviceptr> words(launch.parameters.size() / sizeof(CUdeviceptr));
  std::copy_n(launch.parameters.begin(), words.size() * sizeof(CUdeviceptr),
              reinterpret_cast<std::byte*>(words.data()));
  return words;
}

std::string_view kernel_of(const Work& work) noexcept {
  const auto* launch = std::get_if<Launch>(&work);
  return launch != nullptr ? launch->function->name : std::string_view{};
}

void execute(const Work& work, std::uint64_t& clock) {
  clock += kNanosecondsPerOperation;
  if (const Region* to = regions_of(work).front()) clock += to->shape.bytes() / kBytesPerNanosecond;

  if (const auto* copy = std::get_if<Copy>(&work)) {
    transfer(*copy);
  } else if (const auto* staged = std::get_if<StagedCopy>(&work)) {
    transfer(*staged);
  } else if (const auto* fill = std::get_if<Fill>(&work)) {
    transfer(*fill);
  } else if (const auto* marker = std::get_if<Marker>(&work)) {
    if (marker->event && marker->event->recordings == marker->recording) marker->event->time = clock;
    complete_for_other_processes(work);
  }
}

bool ValueWait::is_over() const {
  const auto test = [&]<class Word>(Word wanted) {
    const Word found = std::atomic_ref{*reinterpret_cast<Word*>(word.touch(word.range).data())}.load();
    switch (condition) {
      case CU_STREAM_WAIT_VALUE_EQ: return found == wanted;
      case CU_STREAM_WAIT_VALUE_AND: return (found & wanted) != 0;
      case CU_STREAM_WAIT_VALUE_NOR: return (found | wanted) != std::numeric_limits<Word>::max();
      default: return static_cast<std::make_signed_t<Word>>(found - wanted) >= 0;
    }
  };
  return word.range.bytes == sizeof value ? test(value) : test(static_cast<std::uint32_t>(value));
}

bool waits_for_value(const Work& work) noexcept {
  if (const auto* marker = std::get_if<Marker>(&work)) return marker->is_reached != nullptr;
  const auto* compound = std::get_if<Compound>(&work);
  return std::holds_alternative<ValueWait>(work) ||
         (compound != nullptr && !compound->script->operations.empty());
}

void complete_for_other_processes(const Work& work) noexcept {
  const auto* marker = std::get_if<Marker>(&work);
  if (marker != nullptr && marker->event && marker->event->shared)
    marker->event->shared->complete(marker->recording);
}

bool may_show_to_host(const Work& work, const Memory& memory) noexcept {
  if (const auto* marker = std::get_if<Marker>(&work)) return marker->event && marker->event->shared;
  // A kernel can reach any memory through a pointer that it loads.
  if (std::holds_alternative<Launch>(work) || std::holds_alternative<Compound>(work))
    return memory.has_host_visible();
  const Region* to = regions_of(work).front();
  return to != nullptr && !to->is_pageable() && to->allocation->is_host_visible();
}

void for_each_part_of(const Work& work, const std::function<void(const Work&)>& visit) {
  const auto* compound = std::get_if<Compound>(&work);
  if (compound == nullptr) return visit(work);
  for (const std::vector<Work>& sequence : compound->script->sequences) {
    for (const Work& part : sequence) for_each_part_of(part, visit);
  }
}

std::vector<CUdeviceptr> allocations_of(const Work& work, const Memory& memory) {
  std::vector<CUdeviceptr> starts;
  const auto add = [&](CUdeviceptr address) {
    if (const auto& allocation = memory.find(address)) starts.push_back(allocation->range.address);
  };
  if (const auto* launch = std::get_if<Launch>(&work)) std::ranges::for_each(words_of(*launch), add);
  for (const Region* region : regions_of(work)) {
    if (region == nullptr || region->is_pageable()) continue;
    add(region->range.address);
    for (const auto& neighbour : region->neighbours) add(neighbour->range.address);
  }
  return starts;
}

bool refers_to(const Work& work, Range range, const Memory& memory) {
  if (std::holds_alternative<Compound>(work)) {
    bool refers = false;
    for_each_part_of(work, [&](const Work& part) { refers = refers || refers_to(part, range, memory); });
    return refers;
  }
  if (const auto* launch = std::get_if<Launch>(&work)) {
    return std::ranges::any_of(words_of(*launch), [&](CUdeviceptr word) {
      const auto& allocation = memory.find(word);
      return allocation && allocation->range.overlaps(range);
    });
  }
  return std::ranges::any_of(regions_of(work), [&](const Region* region) {
    return region != nullptr && region->range.overlaps(range) &&
           std::ranges::any_of(region->ranges(), [&](Range row) { return row.overlaps(range); });
  });
}

}  // namespace misfire::fake
