// Whole files. Each function throws `Failure`, naming the path and the cause.
#pragma once

#include <string>
#include <string_view>

namespace misfire::cli {

/// Reads no further than the limit, and leaves out a UTF-8 byte-order mark.
[[nodiscard]] std::string read_file(const std::string& path, std::size_t most_bytes);

/// Changes nothing.
void check_writable(const std::string& path);

/// A reader sees the old file or the whole new one. A link is followed, and a device or a pipe is written in
/// place.
void write_file(const std::string& path, std::string_view text);

}  // namespace misfire::cli
