// UTF-8, whatever the program's locale, which is why the C library's conversions cannot serve.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace misfire::text {

struct Character {
  char32_t code = 0;
  std::size_t length = 1;  ///< in bytes
};

/// The character that the text starts with. Empty if the text is empty or starts with invalid UTF-8.
[[nodiscard]] std::optional<Character> first_character(std::string_view text) noexcept;

/// Writes a character in up to four bytes, and gives their number. It does not allocate.
std::size_t encode_character(char32_t code, char* bytes) noexcept;

/// The text if it is short enough. Otherwise it is cut between characters, and ends in "...".
[[nodiscard]] std::string clipped(std::string_view text, std::size_t most_bytes);

/// Without the UTF-8 byte-order mark that some editors put at the start of a file.
[[nodiscard]] std::string_view without_byte_order_mark(std::string_view text) noexcept;
/// Whether the text starts with the byte-order mark of UTF-16, in either order.
[[nodiscard]] bool is_utf16(std::string_view text) noexcept;

}  // namespace misfire::text
