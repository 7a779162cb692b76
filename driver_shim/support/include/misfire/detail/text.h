// Small tools for words and numbers. None depends on the program's locale: letter case is ASCII's.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace misfire::text {

/// Without the white space at either end.
[[nodiscard]] std::string_view trim(std::string_view text) noexcept;
[[nodiscard]] std::string lower(std::string_view text);
/// Whether the text is one or more decimal digits.
[[nodiscard]] bool is_digits(std::string_view text) noexcept;

/// Lines end in LF, CRLF or CR. The results point into the text.
[[nodiscard]] std::vector<std::string_view> lines_of(std::string_view text);

/// The number as std::to_chars writes it, with the same optional base or format.
template <class Number, class... Format>
[[nodiscard]] std::string digits_of(Number number, Format... format) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, format...).ptr};
}

/// What follows the last slash.
[[nodiscard]] constexpr std::string_view file_name_in(std::string_view path) noexcept {
  return path.substr(path.rfind('/') + 1);
}

/// With every `from` replaced. That must not be empty.
[[nodiscard]] std::string replaced(std::string_view text, std::string_view from, std::string_view to);

/// FNV-1a: the same on every machine, and however the bytes come in pieces.
[[nodiscard]] constexpr std::uint64_t stable_hash(std::string_view bytes,
                                                  std::uint64_t hash = 0xcbf29ce484222325) noexcept {
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

/// Such as "0x2f10".
[[nodiscard]] std::string hex(std::uint64_t value);
/// Lower-case digits with no prefix, and with zeros in front up to `width`.
[[nodiscard]] std::string hex_digits(std::uint64_t value, std::size_t width);

/// Such as "1 run" or "2 runs".
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

}  // namespace misfire::text
