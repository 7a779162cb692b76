// Finds the functions and source lines of call sites.
#pragma once

#include <misfire/detail/journal_reader.h>

#include "report/report.h"

namespace misfire::cli {

/// Fills in `places` for every site that the report names. It never fails, and uses no network.
void add_places(Report& report, const detail::ObjectPaths& objects);

}  // namespace misfire::cli
