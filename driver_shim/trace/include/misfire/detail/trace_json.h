// A trace as JSON Lines. docs/formats.md describes it.
#pragma once

#include <misfire/trace.h>

#include <string>

namespace misfire::detail {

inline constexpr int kTraceFormat = 1;

/// The first line of a file, with its newline. `driver` is "fake" or "real".
[[nodiscard]] std::string trace_header_line(std::string_view driver);

/// With its newline. `site` is the record's `site_name`. It reads debug information for a stack that is new.
[[nodiscard]] std::string trace_json_line(const TraceRecord& record, std::string_view site, int process);

}  // namespace misfire::detail
