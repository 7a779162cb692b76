// JSON from files that users give.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace misfire::cli {

using Json = nlohmann::ordered_json;

inline constexpr int kMaxJsonNesting = 64;

/// Throws `Failure`, with the source, the line and the cause, for bad syntax, too deep nesting and a key that
/// an object has twice. `first_line` is the line of the source on which the text starts.
[[nodiscard]] Json parse_json(std::string_view text, const std::string& source, std::size_t first_line = 1);

}  // namespace misfire::cli
