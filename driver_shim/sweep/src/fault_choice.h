// Which calls a sweep fails, and how.
#pragma once

#include <misfire/detail/sweep_engine.h>

namespace misfire::detail {

struct PlannedFault {
  Entry entry{};
  Site site;
  /// Empty if the program has one process.
  std::string process;
  RunLog::Occurrence occurrence;
  CUresult code = CUDA_SUCCESS;
  Effect effect = Effect::before;
  /// Set if the user chose it. Of the members above, only `entry` then means anything.
  std::optional<Rule> given;

  /// Counting at the site is steadier when threads take turns. Counting by name still works after a rebuild.
  enum class Counting { by_name, by_site };
  [[nodiscard]] Rule rule(Counting counting) const;
  [[nodiscard]] std::string label() const;
};

/// Those of the settings' shard, in the order of the program's calls. Which shard has a fault depends on what
/// the fault is, so shards agree on it although their threads ran in different orders.
[[nodiscard]] std::vector<PlannedFault> first_faults(const RunLog& clean, const SweepSettings& settings);

[[nodiscard]] std::vector<PlannedFault> given_faults(const std::vector<Rule>& rules);

/// Faults in the clean-up that the run's faults caused.
[[nodiscard]] std::vector<PlannedFault> further_faults(const RunLog& clean, const Run& faulted,
                                                       const SweepSettings& settings);

}  // namespace misfire::detail
