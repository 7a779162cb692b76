// Splits PTX text into tokens.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace misfire::ptx {

struct Token {
  enum class Kind : std::uint8_t {
    end,
    word,       ///< a name, a register, or an opcode with its modifiers: `ld.shared::cta.u32`, `%tid.x`
    directive,  ///< one dotted name: `.param.u64` is two
    number,     ///< without its sign
    string,     ///< with its quotes
    symbol,     ///< one character of punctuation
    invalid     ///< a stray byte, or a string or comment that never ends
  };

  Kind kind = Kind::end;
  std::string_view text;  ///< points into the source
  std::uint32_t line = 0;

  [[nodiscard]] bool is(char symbol) const noexcept { return kind == Kind::symbol && text.front() == symbol; }
};

/// Never allocates, and reads nothing outside the source, which must outlive the tokens.
class Lexer {
 public:
  explicit Lexer(std::string_view source, std::uint32_t first_line = 1) noexcept
      : source_{source}, line_{first_line} {}

  /// The next token, past any spaces and comments. At the end it keeps giving `Kind::end`.
  [[nodiscard]] Token next() noexcept;

 private:
  [[nodiscard]] char at(std::size_t index) const noexcept {
    return index < source_.size() ? source_[index] : '\0';
  }
  /// Stops at a comment that never ends.
  void skip_blanks() noexcept;
  [[nodiscard]] Token::Kind scan() noexcept;
  [[nodiscard]] Token::Kind scan_string() noexcept;
  void scan_name(bool may_have_dots) noexcept;
  void scan_number() noexcept;

  std::string_view source_;
  std::size_t position_ = 0;
  std::uint32_t line_;
};

}  // namespace misfire::ptx
