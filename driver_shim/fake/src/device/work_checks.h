// The hazards of queued work: races, late and stray accesses, and pools that take their blocks back too soon.
#pragma once

#include "base/finding_log.h"
#include "device/early_uses.h"
#include "device/pinned_watch.h"
#include "streams/scheduler.h"

#include <misfire/hooks.h>

#include <list>

namespace misfire::fake {

struct LaunchOutcome;

/// Work is judged when it runs, since only then is it known what a kernel touches.
class WorkChecks {
 public:
  WorkChecks(const FakeOptions& options, Callers& callers, const ReleasedObjects& released,
             FindingLog& findings, hazards::Order& order, const Memory& memory, Scheduler& scheduler) noexcept
      : pinned{memory},
        early{options, callers, findings, memory},
        callers_{callers},
        released_{released},
        findings_{findings},
        order_{order},
        memory_{memory},
        scheduler_{scheduler} {}

  /// A kernel that writes one field of each struct makes a range for each. Past this many, races are not
  /// looked for.
  static constexpr std::size_t kMostRanges = 65536;

  /// A kernel that was skipped might have written anything, so from now on no memory counts as unwritten.
  void note_skipped_kernel() noexcept { has_skipped_kernel_ = true; }

  /// A launch from its first slice to its last.
  class Unfinished {
   public:
    Unfinished(WorkChecks& checks, const hazards::Stamp& stamp)
        : list_{checks.unfinished_}, place_{list_.insert(list_.end(), stamp)} {}
    Unfinished(const Unfinished&) = delete;
    Unfinished& operator=(const Unfinished&) = delete;
    ~Unfinished() { list_.erase(place_); }

   private:
    std::list<hazards::Stamp>& list_;
    std::list<hazards::Stamp>::iterator place_;
  };

  void before_running(Operation& operation);
  /// For a copy, a fill or a release.
  void after_running(Operation& operation);
  void after_launch(Operation& operation, const LaunchOutcome& outcome, Attention attention);
  /// The operation has read these flags, so it and the work behind it come after whatever set them.
  void follow_flag_writers(Operation& operation, std::span<const Range> flags);
  /// The operation has waited for another process, which may have waited for anything that the host has seen.
  void follow_host(Operation& operation) {
    early.excuse();
    order_.add_late_edge(order_.now(), operation.stamp);
    order_.widen(operation.stamp);
  }
  /// The first few copies of a host that polls were taken for plain reads.
  static void excuse_earlier_polls(const Operation& poll);
  /// The host may have seen what the operation wrote, and so know that the work before it is done.
  void show_to_host(const Operation& operation) { order_.learn(operation.stamp); }

  /// The host is about to release the allocation without waiting.
  void before_release(const Allocation& allocation);

  void block_taken(const PoolBlock& block);
  /// `stream` is the one that the block's `ordered_by` names.
  void block_returned(const PoolBlock& block, Stream* stream);

  /// The parts of the range that nothing has written.
  [[nodiscard]] std::vector<Range> unwritten(const Allocation& allocation, Range range) const;

  PinnedWatch pinned;
  EarlyUses early;
  /// The program is over, and its work is run only to be judged.
  bool is_ending = false;

 private:
  using Kind = hazards::Access::Kind;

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
  void report_stray_access(const Operation& operation, std::optional<Range> access,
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
  std::list<hazards::Stamp> unfinished_;
};

}  // namespace misfire::fake
