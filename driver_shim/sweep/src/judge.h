// Compares a run that had faults with a clean one.
#pragma once

#include <misfire/detail/run.h>
#include <misfire/plan.h>

#include "expected_output.h"

namespace misfire::detail {

/// What the clean runs have shown.
struct Baseline {
  explicit Baseline(Run first);

  /// Stops comparing whatever differs in another clean run, and says whether there was any such thing.
  bool learn_from(const Run& other);

  /// Completes "the program exited with status 0". Empty if the outputs are as they should be.
  [[nodiscard]] std::string difference_in(const Run& other) const;
  /// What the user should know about what is not compared.
  [[nodiscard]] std::vector<std::string> notes() const;

  /// Of its outputs, only the stable ones are left.
  Run run;
  std::optional<ExpectedOutput> text;
  std::vector<std::string> unstable_outputs;
  /// How many a clean run has without the checks within kernels, which only the first one makes.
  std::size_t usual_findings = 0;
};

/// What the faulted run shows only against the clean one.
[[nodiscard]] std::vector<Finding> compare_runs(const Baseline& clean, const Run& faulted, const Plan& plan);

}  // namespace misfire::detail
