// The forms of a report.
#pragma once

#include "report/report.h"

#include <filesystem>

namespace misfire::cli {

/// For standard error. It is empty for a `run` that has nothing to tell.
[[nodiscard]] std::string terminal_text(const Report& report, bool in_colour);
[[nodiscard]] std::string json_text(const Report& report);
[[nodiscard]] std::string junit_text(const Report& report);
[[nodiscard]] std::string html_text(const Report& report);
/// Files under `root`, which is absolute and has no links in it, are named by their paths from there.
[[nodiscard]] std::string sarif_text(const Report& report, const std::filesystem::path& root);

inline constexpr std::size_t kMaxReportBytes = std::size_t{128} << 20;

/// Reads what `json_text` of this or an earlier release wrote. Throws `Failure`, naming the source.
[[nodiscard]] Report parse_report(std::string_view json, const std::string& source);

/// Throws `Failure` unless each path has an extension that names a form, and can be written.
void check_report_paths(const std::vector<std::string>& paths);
/// Writes each file whole or not at all. It tries all of them before it throws `Failure`.
void write_reports(const Report& report, const std::vector<std::string>& paths);

}  // namespace misfire::cli
