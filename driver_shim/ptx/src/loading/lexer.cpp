#include <misfire/ptx/lexer.h>

#include <algorithm>

namespace misfire::ptx {
namespace {

// Not <cctype>, which depends on the host program's locale.
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_name_part(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$'; }
constexpr char kDosEndOfFile = 0x1a;
constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r') || c == kDosEndOfFile; }
constexpr bool is_printable(char c) { return c > ' ' && c <= '~'; }

/// What a C preprocessor leaves behind: `# 12 "file"` or `#line 12`.
bool is_line_marker(std::string_view rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t", 1), rest.size()));
  return rest.starts_with("line") || (!rest.empty() && is_digit(rest.front()));
}

}  // namespace

Token Lexer::next() noexcept {
  skip_blanks();
  const std::size_t start = position_;
  const Token::Kind kind = start == source_.size() ? Token::Kind::end : scan();
  return {kind, source_.substr(start, position_ - start), line_};
}

void Lexer::skip_blanks() noexcept {
  for (;;) {
    const char c = at(position_);
    if (is_blank(c)) {
      if (c == '\n') ++line_;
      ++position_;
    } else if ((c == '/' && at(position_ + 1) == '/') ||
               (c == '#' && is_line_marker(source_.substr(position_)))) {
      position_ = std::min(source_.find('\n', position_), source_.size());
    } else if (c == '/' && at(position_ + 1) == '*') {
      const std::size_t close = source_.find("*/", position_ + 2);
      if (close == std::string_view::npos) return;
      const std::string_view comment = source_.substr(position_, close - position_);
      line_ += static_cast<std::uint32_t>(std::count(comment.begin(), comment.end(), '\n'));
      position_ = close + 2;
    } else {
      return;
    }
  }
}

Token::Kind Lexer::scan() noexcept {
  const char first = at(position_);
  const char second = at(position_ + 1);
  if (is_digit(first) || (first == '.' && is_digit(second) && at(position_ + 2) != 'd')) {
    scan_number();
    return Token::Kind::number;
  }
  ++position_;
  if (is_name_part(first) || (first == '%' && is_name_part(second))) {
    scan_name(true);
    return Token::Kind::word;
  }
  if (first == '.' && is_name_part(second)) {
    scan_name(false);
    return Token::Kind::directive;
  }
  if (first == '"') return scan_string();
  if (first == '/' && second == '*') {
    position_ = source_.size();
    return Token::Kind::invalid;
  }
  return is_printable(first) ? Token::Kind::symbol : Token::Kind::invalid;
}

void Lexer::scan_name(bool may_have_dots) noexcept {
  for (;;) {
    const char c = at(position_);
    if (is_name_part(c) || (c == '.' && may_have_dots)) {
      ++position_;
    } else if (c == ':' && at(position_ + 1) == ':') {
      position_ += 2;
    } else {
      return;
    }
  }
}

void Lexer::scan_number() noexcept {
  // In 0x1e-2 and 0f3F80000E-2 the letter is a digit, and the minus an operator.
  bool decimal = true;
  for (;; ++position_) {
    const char c = at(position_);
    if (!is_name_part(c) && c != '.') return;
    if (c == 'e' || c == 'E') {
      const char sign = at(position_ + 1);
      if (decimal && (sign == '+' || sign == '-')) ++position_;
    } else if (is_letter(c)) {
      decimal = false;
    }
  }
}

Token::Kind Lexer::scan_string() noexcept {
  while (position_ < source_.size() && at(position_) != '\n') {
    const char c = at(position_++);
    if (c == '"') return Token::Kind::string;
    if (c == '\\' && (at(position_) == '"' || at(position_) == '\\')) ++position_;
  }
  return Token::Kind::invalid;
}

}  // namespace misfire::ptx
