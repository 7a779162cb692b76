// Reads tokens with one of look-ahead, and refuses text that is wrong.
#pragma once

#include <misfire/ptx/error.h>
#include <misfire/ptx/lexer.h>

#include <array>
#include <deque>
#include <optional>
#include <span>
#include <string>

namespace misfire::ptx {

/// Inside this library an `Error` is thrown. Its public functions catch it.
[[noreturn]] void refuse(std::uint32_t line, const std::string& what,
                         Error::Code code = Error::Code::invalid_ptx);

/// In quotes, and cut short if it is long.
[[nodiscard]] std::string quoted(std::string_view text);

class Tokens {
 public:
  explicit Tokens(std::string_view text, std::uint32_t first_line = 1) noexcept
      : lexer_{text, first_line}, token_{lexer_.next()} {}

  [[nodiscard]] const Token& peek() const noexcept { return token_; }
  [[nodiscard]] bool at_end() const noexcept { return token_.kind == Token::Kind::end; }

  /// Refuses the end of the text, so every loop over tokens stops.
  Token take();
  bool accept(std::string_view text) {
    if (token_.text != text) return false;
    take();
    return true;
  }
  void expect(std::string_view text);
  std::string_view take_name();

  /// Through the next semicolon.
  void skip_statement();
  struct Remark {
    std::string_view directive;
    /// Its first three numbers or strings, and the three after `inlined_at`.
    std::array<std::string_view, 3> values;
    std::array<std::string_view, 3> inlined_at;
  };
  /// Takes the next directive if it changes nothing that a kernel does: `.loc`, `.file`, `.pragma` or
  /// `.target`.
  std::optional<Remark> take_remark();
  /// An instruction's first token, with the modifiers that follow it after spaces. `storage` keeps the text.
  [[nodiscard]] Token with_modifiers(Token word, std::deque<std::string>& storage);

  [[noreturn]] void fail(const std::string& what, Error::Code code = Error::Code::invalid_ptx) const {
    refuse(token_.line, what, code);
  }
  [[noreturn]] void fail_expecting(std::string_view what, Error::Code code = Error::Code::invalid_ptx) const;
  /// Refuses a depth past `kMaxNesting`.
  void check_nesting(int depth) const;

 private:
  Lexer lexer_;
  Token token_;
};

}  // namespace misfire::ptx
