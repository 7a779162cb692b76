// Tells which of a process's failures need a rule, and which only follow from another.
#pragma once

#include "convert/call_series.h"
#include "convert/trace_reader.h"

#include <map>
#include <optional>
#include <set>
#include <string>

namespace misfire::cli {

/// The calls to one entry point, counted both ways, since only the whole trace shows which way is steadier.
struct NamedCalls {
  CallSeries all;
  std::map<std::string, CallSeries> by_site;
};

class ProcessFailures {
 public:
  /// Takes calls in the order in which they began.
  void add(const EntryInfo& entry, const TracedCall& call);

  [[nodiscard]] const std::map<Entry, NamedCalls>& calls() const noexcept { return calls_; }
  /// Whether the device was seen to outlive an injection of this sticky code.
  [[nodiscard]] bool outlived(CUresult code) const { return outlived_.contains(code); }
  /// Whether there were too many runs of failures to keep.
  [[nodiscard]] bool overflowed() const noexcept { return overflowed_; }

 private:
  /// A call's place in its two series.
  struct Position {
    CallSeries* all = nullptr;
    CallSeries* at_site = nullptr;
    std::uint64_t among_all = 0;
    std::uint64_t among_site = 0;
  };

  struct DeviceFault {
    CUresult code = CUDA_SUCCESS;
    bool injected = false;
    std::uint64_t met_at_ns = 0;
  };

  struct ThreadState {
    /// The latest call that queued work or waited for it.
    std::optional<Position> anchor;
    /// How often in a row it has been told "not ready".
    std::uint64_t polls = 0;
  };

  void check_fault_lasts(const EntryInfo& entry, const TracedCall& call);
  void add_failure(const EntryInfo& entry, const TracedCall& call, const Position& position);
  void mark(const Position& position, FailureKind kind, const TracedCall& call, std::string_view remark = {});

  std::map<Entry, NamedCalls> calls_;
  std::map<std::uint64_t, ThreadState> threads_;
  std::optional<DeviceFault> fault_;
  /// Deferred faults that no call has met yet.
  std::set<CUresult> awaited_;
  std::set<CUresult> outlived_;
  std::string latest_kernel_;
  std::size_t runs_ = 0;
  bool overflowed_ = false;
};

}  // namespace misfire::cli
