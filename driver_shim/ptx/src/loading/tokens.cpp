#include "loading/tokens.h"

#include <misfire/ptx/outline.h>

namespace misfire::ptx {

void refuse(std::uint32_t line, const std::string& what, Error::Code code) {
  throw Error{code, "PTX line " + std::to_string(line) + ": " + what};
}

std::string quoted(std::string_view text) { return "'" + std::string{text.substr(0, 120)} + "'"; }

Token Tokens::take() {
  if (at_end()) fail("the text ends too soon");
  if (token_.kind == Token::Kind::invalid) fail("a stray byte, or a string or comment that never ends");
  const Token taken = token_;
  token_ = lexer_.next();
  return taken;
}

void Tokens::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(quoted(text));
}

std::string_view Tokens::take_name() {
  if (token_.kind != Token::Kind::word) fail_expecting("a name");
  return take().text;
}

void Tokens::skip_statement() {
  // Braces within a statement hold a vector or an initial value.
  int depth = 0;
  while (!at_end() && !token_.is(';')) {
    if (token_.is('{')) check_nesting(++depth);
    if (token_.is('}') && --depth < 0) break;
    take();
  }
  if (depth > 0) fail_expecting("'}'");
  expect(";");
}

std::optional<Tokens::Remark> Tokens::take_remark() {
  if (token_.kind != Token::Kind::directive) return std::nullopt;
  Remark remark{token_.text};
  if (accept(".pragma")) {
    remark.values[0] = token_.text;
    skip_statement();
    return remark;
  }
  const bool is_target = accept(".target");
  if (!is_target && !accept(".loc") && !accept(".file")) return std::nullopt;
  // These have no semicolon.
  std::span<std::string_view> room = remark.values;
  do {
    if (is_target || accept("function_name")) take();
    if (accept("inlined_at")) room = remark.inlined_at;
    while (token_.kind == Token::Kind::number || token_.kind == Token::Kind::string || token_.is('+')) {
      const std::string_view value = take().text;
      if (room.empty()) continue;
      room.front() = value;
      room = room.subspan(1);
    }
  } while (accept(","));
  return remark;
}

Token Tokens::with_modifiers(Token word, std::deque<std::string>& storage) {
  if (token_.kind != Token::Kind::directive) return word;
  std::string& joined = storage.emplace_back(word.text);
  while (token_.kind == Token::Kind::directive) joined += take().text;
  word.text = joined;
  return word;
}

void Tokens::fail_expecting(std::string_view what, Error::Code code) const {
  const bool printable =
      !at_end() && token_.kind != Token::Kind::invalid && token_.kind != Token::Kind::string;
  fail("expected " + std::string{what} + (printable ? ", found " + quoted(token_.text) : ""), code);
}

void Tokens::check_nesting(int depth) const {
  if (depth > kMaxNesting) fail("brackets are nested past the limit of " + std::to_string(kMaxNesting));
}

}  // namespace misfire::ptx
