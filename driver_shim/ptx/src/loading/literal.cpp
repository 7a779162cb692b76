#include "loading/literal.h"

#include <bit>
#include <charconv>

namespace misfire::ptx {
namespace {

constexpr std::uint64_t kWarpSize = 32;

std::optional<Literal> number_of(std::string_view text) {
  const char base = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if (base == 'f' || base == 'd') {
    const auto bits = whole_number(text.substr(2), 16);
    if (!bits || text.size() != (base == 'f' ? 10U : 18U)) return std::nullopt;
    return Literal{base == 'f' ? Literal::Kind::f32 : Literal::Kind::f64, *bits};
  }
  if (base != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    double value = 0;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
    return Literal{Literal::Kind::f64, std::bit_cast<std::uint64_t>(value)};
  }
  if (text.ends_with('U')) text.remove_suffix(1);
  const auto value = base == 'x'   ? whole_number(text.substr(2), 16)
                     : base == 'b' ? whole_number(text.substr(2), 2)
                                   : whole_number(text, text.starts_with('0') ? 8 : 10);
  if (!value) return std::nullopt;
  return Literal{Literal::Kind::integer, *value};
}

/// As in C; 0 for a token that is no binary operator. A shift is two tokens.
int precedence_of(const Token& token) {
  if (token.kind != Token::Kind::symbol) return 0;
  constexpr std::string_view kLevels[] = {"|", "^", "&", "<>", "+-", "*/%"};
  for (int level = 0; const std::string_view operators : kLevels) {
    ++level;
    if (operators.find(token.text.front()) != std::string_view::npos) return level;
  }
  return 0;
}

class ExpressionReader {
 public:
  explicit ExpressionReader(Tokens& tokens) : tokens_{tokens} {}

  Literal unary(int depth) {
    tokens_.check_nesting(depth);
    if (tokens_.accept("+")) return unary(depth + 1);
    if (tokens_.accept("-")) return negated(unary(depth + 1));
    if (tokens_.accept("~")) return {.bits = ~whole(unary(depth + 1))};
    if (tokens_.accept("!")) return {.bits = whole(unary(depth + 1)) == 0 ? 1U : 0U};
    if (tokens_.accept("WARP_SZ")) return {.bits = kWarpSize};
    if (!tokens_.accept("(")) return read_number(tokens_);
    const Literal inner = binary(unary(depth + 1), 1, depth + 1);
    tokens_.expect(")");
    return inner;
  }

  Literal binary(Literal left, int least, int depth) {
    while (precedence_of(tokens_.peek()) >= least) {
      const Token symbol = tokens_.take();
      if (symbol.is('<') || symbol.is('>')) tokens_.expect(symbol.text);
      const Literal right = binary(unary(depth), precedence_of(symbol) + 1, depth);
      left = {.bits = apply(symbol.text.front(), whole(left), whole(right))};
    }
    return left;
  }

  std::uint64_t whole(Literal literal) const {
    if (literal.kind != Literal::Kind::integer) tokens_.fail("expected a whole number");
    return literal.bits;
  }

 private:
  static Literal negated(Literal literal) {
    if (literal.kind == Literal::Kind::integer) return {.bits = 0 - literal.bits};
    return {literal.kind, literal.bits ^ std::uint64_t{1} << (literal.kind == Literal::Kind::f32 ? 31 : 63)};
  }

  std::uint64_t apply(char symbol, std::uint64_t a, std::uint64_t b) const {
    if ((symbol == '/' || symbol == '%') && b == 0) tokens_.fail("a constant is divided by zero");
    switch (symbol) {
      case '|': return a | b;
      case '^': return a ^ b;
      case '&': return a & b;
      case '<': return a << (b & 63);
      case '>': return static_cast<std::uint64_t>(static_cast<std::int64_t>(a) >> (b & 63));
      case '+': return a + b;
      case '-': return a - b;
      case '*': return a * b;
      case '%': return a % b;
      default:
        return static_cast<std::uint64_t>(__int128_t{static_cast<std::int64_t>(a)} /
                                          static_cast<std::int64_t>(b));
    }
  }

  Tokens& tokens_;
};

}  // namespace

std::uint64_t Literal::as(Type type) const noexcept {
  if (type == Type::pred) return bits != 0 ? 1 : 0;
  if (type != Type::f32 && type != Type::f64) return bits;
  if (kind == (type == Type::f32 ? Kind::f32 : Kind::f64)) return bits;
  const double value = kind == Kind::integer ? static_cast<double>(static_cast<std::int64_t>(bits))
                       : kind == Kind::f32   ? double{std::bit_cast<float>(static_cast<std::uint32_t>(bits))}
                                             : std::bit_cast<double>(bits);
  if (type == Type::f64) return std::bit_cast<std::uint64_t>(value);
  return std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

std::optional<std::uint64_t> whole_number(std::string_view digits, int base) noexcept {
  std::uint64_t value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, base);
  return error == std::errc{} && stop == end ? std::optional{value} : std::nullopt;
}

Literal read_number(Tokens& tokens) {
  const auto number =
      tokens.peek().kind == Token::Kind::number ? number_of(tokens.peek().text) : std::nullopt;
  if (!number) tokens.fail_expecting("a number");
  tokens.take();
  return *number;
}

Literal read_literal(Tokens& tokens) {
  return read_rest_of_literal(tokens, ExpressionReader{tokens}.unary(0));
}

Literal read_rest_of_literal(Tokens& tokens, Literal first) {
  return ExpressionReader{tokens}.binary(first, 1, 0);
}

std::uint64_t read_offset(Tokens& tokens) {
  if (!tokens.peek().is('+') && !tokens.peek().is('-')) return 0;
  return ExpressionReader{tokens}.whole(read_literal(tokens));
}

}  // namespace misfire::ptx
