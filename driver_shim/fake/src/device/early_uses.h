// Finds the host using memory too soon: results that queued work has yet to write, and pageable memory that
// it has yet to read.
#pragma once

#include "base/finding_log.h"
#include "code/textures.h"
#include "streams/stream.h"

#include <misfire/fake_driver.h>

namespace misfire::fake {

class EarlyUses {
 public:
  EarlyUses(const FakeOptions& options, Callers& callers, FindingLog& findings, const Memory& memory) noexcept
      : options_{options}, callers_{callers}, findings_{findings}, memory_{memory} {}

  /// The operation is about to be queued, and its call will return before it has run.
  void watch(Operation& operation, const Textures& textures);
  void before_running(const Operation& operation);
  /// It has run because this thread waited for it. `writes` are in ascending order.
  void after_awaited(const Operation& operation, std::span<const Range> writes);

  /// It is being read. The rest is as for `PageableSource::state`.
  PageableSource::State check_source(const PageableSource& source, Actor queued,
                                     const void* live_stack = nullptr);

  /// Work has been held up by something that the host may control, such as a flag or a host function. So
  /// whatever the host has done may have been meant to come before the work that is still queued.
  void excuse() noexcept;

  /// Whether a result went unwatched because other bytes lie on its page.
  [[nodiscard]] bool has_passed_over_pages() const noexcept { return has_passed_over_pages_; }

 private:
  void watch_result(Operation& operation, const std::shared_ptr<Allocation>& allocation, Range range);
  void watch_results_of(Operation& operation, const Launch& launch, const Textures& textures);

  const FakeOptions& options_;
  Callers& callers_;
  FindingLog& findings_;
  const Memory& memory_;
  std::uint64_t excuses_ = 0;
  bool has_passed_over_pages_ = false;
};

}  // namespace misfire::fake
