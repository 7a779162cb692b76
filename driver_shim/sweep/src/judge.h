// Compares a run that had faults with a clean one.
#pragma once

#include <misfire/detail/sweep_engine.h>

namespace misfire::detail {

/// Only the outputs that `clean` has are compared.
[[nodiscard]] std::vector<Finding> judge(const Run& clean, const Run& faulted, const Plan& plan);

}  // namespace misfire::detail
