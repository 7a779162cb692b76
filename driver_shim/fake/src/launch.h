// Running a launch whose turn has come.
#pragma once

#include "work.h"

#include <misfire/launch_report.h>

namespace misfire::fake {

struct System;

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
[[nodiscard]] LaunchOutcome run_ptx(const Launch& launch, System& system);

}  // namespace misfire::fake
