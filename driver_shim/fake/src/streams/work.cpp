#include "streams/work.h"

#include "code/module.h"
#include "streams/event.h"

#include <algorithm>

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
  }
}

bool refers_to(const Work& work, Range range, const Memory& memory) {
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
