// JSON strings, for code that cannot afford a JSON library.
#pragma once

#include <string>
#include <string_view>

namespace misfire::detail {

/// In quotes, and valid whatever the bytes: each one that is not part of a UTF-8 character becomes U+FFFD.
/// Control characters are escaped, so the result is also safe to show on a terminal.
[[nodiscard]] std::string json_string(std::string_view text);

}  // namespace misfire::detail
