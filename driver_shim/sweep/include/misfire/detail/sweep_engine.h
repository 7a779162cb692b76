// Chooses faults, has them run, judges the runs and shrinks their plans. How a run is made is up to the
// caller: the test kit calls a function, and the command starts a process.
#pragma once

#include <misfire/detail/run.h>
#include <misfire/plan.h>
#include <misfire/sweep_report.h>

#include <functional>
#include <limits>

namespace misfire::detail {

/// A run to be made.
struct Trial {
  /// The checks within kernels are slow, and a fault adds nothing to what they find. Protecting all pages may
  /// disturb the program, so nothing else of such a run counts.
  enum class Scrutiny { usual, kernels, all_pages };

  Plan plan;
  std::size_t per_site = 0;  ///< for its `RunLog`
  std::uint64_t fatal_call_limit = std::numeric_limits<std::uint64_t>::max();
  /// Whether its log is to call processes by their numbers, and not by their names.
  bool numbers_processes = false;
  /// The snapshot from which it may start, or 0. The runner is free to start it afresh.
  std::uint64_t starts_at = 0;
  Scrutiny scrutiny = Scrutiny::usual;
};

/// Gives nothing once the sweep is to stop. With more than one job, it runs on that many threads at once, and
/// must not throw.
using Runner = std::function<std::optional<Run>(const Trial&)>;

struct SweepSettings {
  static constexpr std::size_t kEveryCall = std::numeric_limits<std::size_t>::max();

  /// Its settings go into every plan. It has no rules.
  Plan base;
  /// If there are any, the sweep makes one run with these, in place of choosing faults.
  std::vector<Rule> only;
  /// How many of a site's first calls are failed, besides its last.
  std::size_t per_site = 4;
  /// The most faults in one run.
  unsigned depth = 1;
  /// Also fail calls after they took effect, and fault the device under copies and fills.
  bool every_effect = false;
  /// Whether a deliberate abort after a fault counts as reporting it.
  bool allows_aborts = false;
  /// This sweep takes part number `shard` of the faults, counting from 0.
  std::size_t shard = 0;
  std::size_t shards = 1;
  unsigned jobs = 1;
  /// Makes a run without faults stop before the call with this number, for later trials to start there. Gives
  /// nothing, or why it cannot, such as "the program has other threads". Without it, every run starts afresh.
  std::function<std::string(const Trial& trial, std::uint64_t call)> take_snapshot;
  /// Called by one thread at a time. The total grows as second faults and findings come up.
  std::function<void(std::size_t done, std::size_t total)> on_progress;
};

[[nodiscard]] SweepReport run_sweep(const SweepSettings& settings, const Runner& runner);

/// The steps that need all of a sweep's runs: grouping findings by helper, and saying what went untested. A
/// shard leaves them to the merge.
void conclude(SweepReport& report);

}  // namespace misfire::detail
