#include "device/pinned_watch.h"

#include <algorithm>

namespace misfire::fake {
namespace {

/// How far past a pointer in its parameters a kernel is expected to use pinned memory.
constexpr std::size_t kKernelWindow = std::size_t{1} << 20;
constexpr std::uint64_t kMostBytesAtHostCall = std::uint64_t{4} << 20;
/// What a look at an allocation costs besides its bytes.
constexpr std::uint64_t kLookBytes = 1024;

}  // namespace

hazards::Span span_in(const Allocation& allocation, Range range) noexcept {
  const CUdeviceptr base = allocation.range.address;
  return {std::max(range.address, base) - base,
          std::min<std::uint64_t>(range.address + range.bytes - base, allocation.range.bytes)};
}

void PinnedWatch::watch(Operation& operation, const Allocation& allocation, Range range) {
  if (!allocation.is_pinned() || allocation.physical || allocation.shadow->launches != 0) return;
  const hazards::Span span = span_in(allocation, range);
  PageGuard::open({allocation.range.address + span.start, span.size()});
  Shadow& shadow = *allocation.shadow;
  if (!shadow.watch)
    shadow.watch = std::make_unique<hazards::HostWatch>(allocation.touch({allocation.range.address, 1}),
                                                        allocation.range.bytes);
  if (!shadow.is_in_watch_list) {
    if (watched_.size() == watched_.capacity()) {
      std::erase_if(watched_, [](const std::weak_ptr<Shadow>& other) { return other.expired(); });
      watched_.reserve(2 * watched_.size());
    }
    watched_.push_back(allocation.shadow);
    shadow.is_in_watch_list = true;
  }
  credit_ = std::min(credit_ + 8 * (span.size() + kLookBytes), kMostCredit);
  operation.watched.emplace_back(allocation.shadow, allocation.range.address, span);
}

void PinnedWatch::watch(Operation& operation) {
  for (const Region* region : regions_of(operation.work)) {
    if (region != nullptr && !region->is_pageable()) watch(operation, *region->allocation, region->range);
  }
  const auto* launch = std::get_if<Launch>(&operation.work);
  for (const CUdeviceptr pointer : launch != nullptr ? words_of(*launch) : std::vector<CUdeviceptr>{}) {
    if (const auto& allocation = memory_.find(pointer))
      watch(operation, *allocation, {pointer, kKernelWindow});
  }
}

template <class Visit>
void PinnedWatch::for_each_affordable(Visit visit) {
  std::erase_if(watched_, [&](const std::weak_ptr<Shadow>& each) {
    const std::shared_ptr<Shadow> shadow = each.lock();
    if (!shadow) return true;
    const std::uint64_t bytes = shadow->watch->hull().size();
    shadow->is_in_watch_list =
        bytes != 0 && bytes <= kMostBytesAtHostCall && bytes + kLookBytes <= credit_ && shadow->launches == 0;
    if (shadow->is_in_watch_list) {
      credit_ -= bytes + kLookBytes;
      visit(*shadow->watch);
    } else {
      shadow->watch->stop_watching();
    }
    return !shadow->is_in_watch_list;
  });
}

void PinnedWatch::before_host_call() {
  for_each_affordable([](hazards::HostWatch& bytes) { bytes.compare(bytes.hull()); });
}

void PinnedWatch::after_host_call() noexcept {
  for_each_affordable([](hazards::HostWatch& bytes) { bytes.accept(bytes.hull()); });
}

void PinnedWatch::excuse_changes() noexcept {
  for (const std::weak_ptr<Shadow>& each : watched_) {
    if (const std::shared_ptr<Shadow> shadow = each.lock()) {
      shadow->watch->excuse_changes();
      shadow->is_in_watch_list = false;
    }
  }
  watched_.clear();
}

}  // namespace misfire::fake
