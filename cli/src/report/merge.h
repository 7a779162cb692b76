// Joins the reports of a sweep's shards.
#pragma once

#include "report/report.h"

namespace misfire::cli {

/// Reads JSON reports. A missing shard makes the result incomplete. Throws `Failure` for a file that is no
/// report, for reports of different sweeps, and for a shard that is given twice.
[[nodiscard]] Report merge_reports(const std::vector<std::string>& paths);

}  // namespace misfire::cli
