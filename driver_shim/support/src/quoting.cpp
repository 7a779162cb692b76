#include <misfire/detail/quoting.h>
#include <misfire/detail/text.h>
#include <misfire/detail/utf8.h>

namespace misfire::text {
namespace {

constexpr char32_t kReplacement = 0xfffd;

/// Some readers of JSON Lines also end a line at U+2028 and U+2029.
constexpr bool needs_json_escape(char32_t code) noexcept {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029 ||
         code == kReplacement;
}

std::string escaped_byte(char byte) { return "\\x" + hex_digits(static_cast<unsigned char>(byte), 2); }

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

std::string escape(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    if (const auto byte = static_cast<unsigned char>(c); byte < 0x20 || byte == 0x7f) {
      result += escaped_byte(c);
      continue;
    }
    if (special.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

std::string printable(std::string_view text, std::string_view kept) {
  std::string result;
  while (!text.empty()) {
    const std::optional<Character> character = first_character(text);
    if (character && (is_visible(character->code) || kept.find(text.front()) != std::string_view::npos)) {
      result += text.substr(0, character->length);
      text.remove_prefix(character->length);
    } else {
      result += escaped_byte(text.front());
      text.remove_prefix(1);
    }
  }
  return result;
}

std::string cite(std::string_view text) { return '\'' + printable(clipped(text, kLongestCitation)) + '\''; }

std::string json_string(std::string_view text) {
  std::string result{'"'};
  while (!text.empty()) {
    const auto [code, length] = first_character(text).value_or(Character{kReplacement});
    if (needs_json_escape(code)) {
      result += "\\u" + hex_digits(code, 4);
    } else {
      if (code == '"' || code == '\\') result += '\\';
      result += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return result + '"';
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

}  // namespace misfire::text
