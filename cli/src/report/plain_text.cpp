#include "plain_text.h"

#include <algorithm>

namespace misfire::cli {
namespace {

bool continues_a_character(char c) { return (static_cast<unsigned char>(c) & 0xc0) == 0x80; }

char32_t code_point(std::string_view character) {
  const auto first = static_cast<unsigned char>(character.front());
  if (character.size() == 1) return first;
  char32_t point = first & (0x7fU >> character.size());
  for (const char c : character.substr(1)) point = point << 6 | (static_cast<unsigned char>(c) & 0x3fU);
  return point;
}

bool is_visible(char32_t point) {
  const auto within = [&](char32_t first, char32_t last) { return point >= first && point <= last; };
  const bool is_control = point < 0x20 || within(0x7f, 0x9f);
  const bool reorders = within(0x200e, 0x200f) || within(0x2028, 0x202e) || within(0x2066, 0x2069);
  const bool is_outside_xml = within(0xfffe, 0xffff);
  return !is_control && !reorders && !is_outside_xml;
}

std::string with_replaced(std::string_view text, char old, std::string_view replacement) {
  std::string result;
  for (const char& c : text) result += c == old ? replacement : std::string_view{&c, 1};
  return result;
}

}  // namespace

std::size_t character_length(std::string_view text) noexcept {
  if (text.empty()) return 0;
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80) return 1;
  const std::size_t length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  if (first < 0xc2 || first > 0xf4 || text.size() < length ||
      !std::ranges::all_of(text.substr(1, length - 1), continues_a_character)) {
    return 0;
  }
  const char32_t point = code_point(text.substr(0, length));
  const bool is_overlong = (length == 3 && point < 0x800) || (length == 4 && point < 0x10000);
  const bool is_surrogate = point >= 0xd800 && point <= 0xdfff;
  return is_overlong || is_surrogate || point > 0x10ffff ? 0 : length;
}

std::string printable(std::string_view text, std::string_view kept) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string result;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    if (length != 0 && (is_visible(code_point(text.substr(0, length))) ||
                        kept.find(text.front()) != std::string_view::npos)) {
      result += text.substr(0, length);
      text.remove_prefix(length);
    } else {
      const auto byte = static_cast<unsigned char>(text.front());
      result += {'\\', 'x', kHexDigits[byte / 16], kHexDigits[byte % 16]};
      text.remove_prefix(1);
    }
  }
  return result;
}

std::string markup(std::string_view text) {
  std::string result;
  for (const char c : printable(text, "\t\n")) {
    switch (c) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      case '\'': result += "&#39;"; break;
      default: result += c;
    }
  }
  return result;
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view kSafe =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+=:,./-_";
  // zsh expands a word that starts with '='.
  if (!text.empty() && text.front() != '=' && text.find_first_not_of(kSafe) == std::string_view::npos)
    return std::string{text};
  if (printable(text) == text) return '\'' + with_replaced(text, '\'', R"('\'')") + '\'';
  return "$'" + printable(with_replaced(with_replaced(text, '\\', R"(\\)"), '\'', R"(\')")) + '\'';
}

std::string shell_words(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : " ") + shell_word(word);
  return text;
}

std::string clipped(std::string_view text, std::size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string{text};
  while (most_bytes > 0 && continues_a_character(text[most_bytes])) --most_bytes;
  return std::string{text.substr(0, most_bytes)} + "...";
}

std::string cite(std::string_view text) {
  constexpr std::size_t kLongestCitation = 64;
  return '\'' + printable(clipped(text, kLongestCitation)) + '\'';
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find_first_of("\r\n")));
    text.remove_prefix(lines.back().size());
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
  return lines;
}

std::string counted(std::size_t count, std::string_view noun) {
  return std::to_string(count) + ' ' + std::string{noun} + (count == 1 ? "" : "s");
}

}  // namespace misfire::cli
