// The hazards of queued work: races, late and stray accesses, and pools that take their blocks back too soon.
#pragma once

#include "base/finding_log.h"
#include "streams/scheduler.h"

#include <misfire/hooks.h>

namespace misfire::fake {

struct LaunchOutcome;

/// Work is judged when it runs, since only then is it known what a kernel touches.
class WorkChecks {
 public:
  WorkChecks(Callers& callers, const ReleasedObjects& released, FindingLog& findings, hazards::Order& order,
             const Memory& memory, Scheduler& scheduler) noexcept
      : callers_{callers},
        released_{released},
        findings_{findings},
        order_{order},
        memory_{memory},
        scheduler_{scheduler} {}

  /// A kernel that was skipped might have written anything, so from now on no memory counts as unwritten.
  void note_skipped_kernel() noexcept { has_skipped_kernel_ = true; }

  /// The operation is about to be queued, and its call will return before it has run.
  void watch_host_memory(Operation& operation);

  void before_running(const Operation& operation);
  /// For a copy, a fill or a release.
  void after_running(const Operation& operation);
  void after_launch(const Operation& operation, const LaunchOutcome& outcome);

  /// A host function is ordered, so what it writes is no race.
  void before_host_call();
  void after_host_call() noexcept;

  /// The host is about to release the allocation without waiting.
  void before_release(const Allocation& allocation);

  void block_taken(const PoolBlock& block);
  /// `stream` is the one that the block's `ordered_by` names.
  void block_returned(const PoolBlock& block, Stream* stream);

  /// The parts of the range that nothing has written.
  [[nodiscard]] std::vector<Range> unwritten(const Allocation& allocation, Range range) const;

 private:
  using Kind = hazards::Access::Kind;

  void watch(Operation& operation, const Allocation& allocation, Range range);
  void touch(const Operation& operation, const Allocation& allocation, Range range, Kind kind);
  void touch(const Operation& operation, const Region& region, Kind kind);
  void touch(const Operation& operation, std::span<const Range> ranges, Kind kind);
  static void note_written(const Allocation& allocation, hazards::Span span);
  void look_for_host_writes(const Operation& operation, const Allocation& allocation, hazards::Span span,
                            Kind kind);
  /// The parts of the destination whose sources are unwritten.
  [[nodiscard]] std::vector<Range> gaps_of(const Copy& copy) const;
  void report_conflict(const Allocation& allocation, const hazards::Access& access,
                       const hazards::Conflict& conflict);
  void report_stray_access(const Operation& operation, const LaunchReport& report,
                           const std::string& message);
  /// Gives whether it found any.
  bool report_queued_use(const Allocation& allocation, Range range, const hazards::Access& release);

  Callers& callers_;
  const ReleasedObjects& released_;
  FindingLog& findings_;
  hazards::Order& order_;
  const Memory& memory_;
  Scheduler& scheduler_;
  bool has_skipped_kernel_ = false;
  /// Those with a watch that has uses, and perhaps others.
  std::vector<std::weak_ptr<Shadow>> watched_;
};

}  // namespace misfire::fake
