// Reads the values of options. Each function throws `Failure`, naming the option and the cause.
#pragma once

#include "base/options.h"

namespace misfire::cli {

[[nodiscard]] std::uint64_t read_number(const char* option, const std::string& text, std::uint64_t least,
                                        std::uint64_t most = UINT64_MAX);

[[nodiscard]] std::chrono::nanoseconds read_timeout(const std::string& text);

/// "2/8" gives {2, 8}.
[[nodiscard]] std::pair<std::size_t, std::size_t> read_shard(const std::string& text);

/// The file's rules and then the others. A setting among those goes before the file's.
[[nodiscard]] Plan read_plan(const std::optional<std::string>& file, const std::vector<std::string>& lines);

}  // namespace misfire::cli
