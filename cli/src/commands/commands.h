// The subcommands. Each gives the exit status, or throws `Failure`.
#pragma once

#include "base/options.h"

namespace misfire::cli {

[[nodiscard]] int run(const RunOptions& options);
[[nodiscard]] int sweep(const SweepOptions& options);
[[nodiscard]] int merge(const std::vector<std::string>& inputs, const ReportOptions& options);
[[nodiscard]] int doctor();

}  // namespace misfire::cli
