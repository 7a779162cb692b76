// Decides which runs of a sweep start from a snapshot of the clean run, and checks that this makes no
// difference.
#pragma once

#include <misfire/detail/sweep_engine.h>

#include <set>

#include "judge.h"

namespace misfire::detail {

/// A snapshot is known by the number of the call before which it stands. 0 stands for a fresh process.
class Forking {
 public:
  /// `faultless` is a trial with no fault. It keeps references to the rest.
  Forking(const SweepSettings& settings, const Runner& runner, const Baseline& clean, Trial faultless)
      : settings_{settings}, runner_{runner}, clean_{clean}, faultless_{std::move(faultless)} {}

  /// Takes those snapshots that pay and that the program allows. Gives notes on what that has cost.
  [[nodiscard]] std::vector<std::string> take_snapshots(std::vector<Moment> faults);

  /// The latest that is not past the moment. Safe to call from several threads.
  [[nodiscard]] std::uint64_t start_for(const Moment& fault) const;

  /// Drops and gives those from which a run no longer goes as a clean one does, as when earlier runs have
  /// removed a file that they all share, or a deadline has passed.
  [[nodiscard]] std::set<std::uint64_t> drop_spoiled();

 private:
  [[nodiscard]] bool goes_on_as_usual(std::uint64_t snapshot) const;
  /// Empty if it was taken.
  [[nodiscard]] std::string take(const Moment& moment);

  const SweepSettings& settings_;
  const Runner& runner_;
  const Baseline& clean_;
  const Trial faultless_;
  std::set<std::uint64_t> snapshots_;
};

inline constexpr const char* kUnlikeFreshProcess =
    "a fork of the program does not go on as a fresh process does";

}  // namespace misfire::detail
