// Running a launch whose turn has come.
#pragma once

#include "streams/work.h"

#include <misfire/launch_report.h>

namespace misfire::fake {

struct Context;
struct DeviceParts;

struct LaunchOutcome {
  /// Faults the device, in words that follow the kernel's name.
  void fail(CUresult code, const std::string& what) {
    report.fault = code;
    message = "kernel " + report.kernel + what;
  }

  LaunchReport report;
  std::string message;  ///< if there is a fault
  std::uint64_t nanoseconds = 0;
  /// As `ptx::Outcome::synchronised`.
  std::vector<Range> synchronised;
};

[[nodiscard]] LaunchOutcome run_stand_in(const Launch& launch, const Memory& memory);
/// `start_time` is on the virtual clock, and `grid_id` counts launches from 1.
[[nodiscard]] LaunchOutcome run_ptx(const Launch& launch, const DeviceParts& parts, Context& context,
                                    std::uint64_t start_time, std::uint64_t grid_id);

}  // namespace misfire::fake
