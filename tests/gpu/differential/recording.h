// What a real GPU gave for a suite's cases.
#pragma once

#include "case.h"

#include <filesystem>
#include <map>

namespace misfire::differential {

/// A text file with a line for each case: its name, a tab, and words in hexadecimal.
using Recording = std::map<std::string, Words>;

/// Empty if there is no such file.
[[nodiscard]] Recording read_recording(const std::filesystem::path& file);
void write_recording(const std::filesystem::path& file, const std::string& device,
                     const Recording& recording);

/// What is kept of an output: all of a short or an approximate one, and otherwise a digest of each of its
/// parts.
[[nodiscard]] Words summary_of(const Case& which, const Words& output);

// These two say how an output differs, or give an empty string.
[[nodiscard]] std::string difference_from_summary(const Case& which, const Words& summary,
                                                  const Words& actual);
[[nodiscard]] std::string difference_from_output(const Case& which, const Words& expected,
                                                 const Words& actual);

}  // namespace misfire::differential
