// Running a launch whose turn has come.
#pragma once

#include "code/module.h"
#include "streams/work.h"

#include <misfire/finding.h>
#include <misfire/launch_report.h>

namespace misfire::fake {

struct LaunchOutcome {
  /// Faults the device, in words that follow the kernel's name.
  void fail(CUresult code, const std::string& what) {
    report.fault = code;
    message = kernel_title(report.kernel) + what;
  }

  LaunchReport report;
  std::string message;  ///< if there is a fault
  std::uint64_t nanoseconds = 0;
  /// As `ptx::Outcome::synchronised`.
  std::vector<Range> synchronised;
  std::vector<Range> flags_read;
  std::vector<Range> partly_written;
  /// An access out of bounds that did not fault.
  struct Overrun {
    std::string message;
    std::optional<Range> access;  ///< if in global memory
  };
  std::optional<Overrun> overrun;
  /// As in `ptx::Outcome`.
  std::string unwritten_reader;
  std::vector<std::pair<FindingKind, std::string>> mistakes;
};

[[nodiscard]] LaunchOutcome run_stand_in(const Launch& launch, const Memory& memory);

}  // namespace misfire::fake
