// Where in a clean run a snapshot saves more time than it costs.
#pragma once

#include <misfire/detail/run_log.h>

namespace misfire::detail {

/// Gives the moments in order. `faults` has the moment of each fault, and all times count from the start of
/// the run. The first call is among them if it pays by itself, since a program is likeliest to allow a fork
/// there.
[[nodiscard]] std::vector<Moment> plan_snapshots(std::vector<Moment> faults, Moment first_call,
                                                 std::chrono::nanoseconds length);

}  // namespace misfire::detail
