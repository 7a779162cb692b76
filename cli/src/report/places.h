// Finds the functions and source lines of call sites.
#pragma once

#include <misfire/detail/journal_reader.h>

#include "report/report.h"

namespace misfire::cli {

/// Fills in `places` for every frame that the report names. It never fails, and uses no network.
void add_places(Report& report, const detail::KnownFrames& frames);

}  // namespace misfire::cli
