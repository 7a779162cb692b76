// The subcommands. Each gives the exit status, or throws `Failure`.
#pragma once

#include "base/options.h"

namespace misfire::cli {

[[nodiscard]] int build(const std::vector<std::string>& command);
/// It gives a status only if it does not become the tool. The words are those of `kBuildStepCommand`.
[[nodiscard]] int build_step(const std::vector<std::string>& words);
[[nodiscard]] int run(const RunOptions& options);
[[nodiscard]] int sweep(const SweepOptions& options);
[[nodiscard]] int merge(const std::vector<std::string>& inputs, const ReportOptions& options);
[[nodiscard]] int doctor();

}  // namespace misfire::cli
