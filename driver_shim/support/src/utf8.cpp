#include <misfire/detail/utf8.h>

#include <array>
#include <bit>

namespace misfire::text {
namespace {

bool continues_a_character(char c) { return (static_cast<unsigned char>(c) & 0xc0) == 0x80; }

}  // namespace

std::optional<Character> first_character(std::string_view text) noexcept {
  constexpr std::array<char32_t, 5> kLeastOfLength{0, 0, 0x80, 0x800, 0x10000};
  if (text.empty()) return std::nullopt;
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return Character{lead};
  if (length == 1 || length > 4 || length > text.size()) return std::nullopt;
  char32_t code = lead & (0x7fU >> length);
  for (const char c : text.substr(1, length - 1)) {
    if (!continues_a_character(c)) return std::nullopt;
    code = code << 6 | (static_cast<unsigned char>(c) & 0x3fU);
  }
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  if (code < kLeastOfLength[length] || code > 0x10ffff || is_surrogate) return std::nullopt;
  return Character{code, length};
}

std::size_t encode_character(char32_t code, char* bytes) noexcept {
  constexpr char32_t kLeads[] = {0, 0, 0xc0, 0xe0, 0xf0};
  const std::size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  for (std::size_t index = length - 1; index > 0; --index, code >>= 6)
    bytes[index] = static_cast<char>(0x80 | (code & 0x3f));
  bytes[0] = static_cast<char>(kLeads[length] | code);
  return length;
}

std::string clipped(std::string_view text, std::size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string{text};
  while (most_bytes > 0 && continues_a_character(text[most_bytes])) --most_bytes;
  return std::string{text.substr(0, most_bytes)} + "...";
}

std::string_view without_byte_order_mark(std::string_view text) noexcept {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

bool is_utf16(std::string_view text) noexcept {
  return text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
}

}  // namespace misfire::text
