#include <misfire/detail/json_text.h>

#include <array>
#include <bit>

#include "digits.h"

namespace misfire::detail {
namespace {

struct Character {
  std::uint32_t code = 0;
  std::size_t length = 1;
};

constexpr Character kReplacement{0xfffd, 1};

Character first_character(std::string_view text) noexcept {
  constexpr std::array<std::uint32_t, 5> kLeastOfLength{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return {lead};
  if (length == 1 || length > 4 || length > text.size()) return kReplacement;
  std::uint32_t code = lead & (0x7fU >> length);
  for (const char c : text.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte & 0xc0) != 0x80) return kReplacement;
    code = code << 6 | (byte & 0x3fU);
  }
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return code < kLeastOfLength[length] || code > 0x10ffff || is_surrogate ? kReplacement
                                                                          : Character{code, length};
}

/// Some readers of JSON Lines also end a line at U+2028 and U+2029.
constexpr bool needs_number(std::uint32_t code) noexcept {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029 ||
         code == kReplacement.code;
}

}  // namespace

std::string json_string(std::string_view text) {
  std::string result{'"'};
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    if (needs_number(code)) {
      const std::string digits = digits_of(code, 16);
      result.append("\\u").append(4 - digits.size(), '0').append(digits);
    } else {
      if (code == '"' || code == '\\') result += '\\';
      result += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  result += '"';
  return result;
}

}  // namespace misfire::detail
