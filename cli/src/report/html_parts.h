// The larger parts of the HTML report.
#pragma once

#include "report/grid.h"
#include "report/shown_frames.h"

namespace misfire::cli {

[[nodiscard]] std::string_view html_style();

/// The table of call sites against faults, with its key.
[[nodiscard]] std::string html_grid(const ShownFrames& frames, const Grid& grid);

/// The calls around a finding: time runs down, and each stream has a lane.
[[nodiscard]] std::string html_timeline(const Report& report, const Finding& finding);

/// The function and the line, with the full path and the site as a tooltip.
[[nodiscard]] std::string html_place(const Report& report, const std::string& site);

/// The innermost frame, and the one that tells the site from the others.
[[nodiscard]] std::string html_site(const ShownFrames& frames, const ShownFrames::Stack& stack);

}  // namespace misfire::cli
