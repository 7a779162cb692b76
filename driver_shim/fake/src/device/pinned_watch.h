// Watches the pinned memory of all queued work for writes by the host.
#pragma once

#include "streams/stream.h"

namespace misfire::fake {

/// The part of the allocation that the range covers, by offsets.
[[nodiscard]] hazards::Span span_in(const Allocation& allocation, Range range) noexcept;

class PinnedWatch {
 public:
  explicit PinnedWatch(const Memory& memory) noexcept : memory_{memory} {}

  /// The operation is about to be queued, and its call will return before it has run.
  void watch(Operation& operation);

  /// A host function is ordered, so what it writes is no race.
  void before_host_call();
  void after_host_call() noexcept;
  /// Work has waited for a flag of the host's, so what the host wrote before that is no race either.
  void excuse_changes() noexcept;

 private:
  static constexpr std::uint64_t kMostCredit = std::uint64_t{256} << 20;

  void watch(Operation& operation, const Allocation& allocation, Range range);
  /// Calls `visit(watch)` for each that the credit pays for, and gives up the others.
  template <class Visit>
  void for_each_affordable(Visit visit);

  const Memory& memory_;
  std::vector<std::weak_ptr<Shadow>> watched_;
  /// Bytes that may still be compared around host functions. Queued work adds to it, which keeps the cost of
  /// many host functions in proportion.
  std::uint64_t credit_ = kMostCredit;
};

}  // namespace misfire::fake
