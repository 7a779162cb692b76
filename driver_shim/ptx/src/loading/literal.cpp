#include "loading/literal.h"

#include "loading/vocabulary.h"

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

struct BinaryOperator {
  std::string_view text;
  int precedence = 0;  ///< as in C, and 0 for none
};

/// The lexer gives each of an operator's characters as a token.
BinaryOperator operator_at(const Tokens& tokens) {
  // clang-format off
  static constexpr BinaryOperator kOperators[] = {
      {"||", 1}, {"&&", 2}, {"==", 6}, {"!=", 6}, {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8},
      {"|", 3}, {"^", 4}, {"&", 5}, {"<", 7}, {">", 7}, {"+", 9}, {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}};
  // clang-format on
  for (const BinaryOperator& each : kOperators) {
    if (!tokens.peek().is(each.text.front())) continue;
    Tokens ahead = tokens;
    ahead.take();
    if (each.text.size() == 1 || ahead.peek().is(each.text.back())) return each;
  }
  return {};
}

/// Nothing for an operator that compares nothing.
template <class Number>
std::optional<bool> compared(std::string_view symbol, Number a, Number b) {
  if (symbol == "==" || symbol == "!=") return (a == b) == (symbol == "==");
  if (symbol == "<" || symbol == ">=") return (a < b) == (symbol == "<");
  if (symbol == ">" || symbol == "<=") return (a > b) == (symbol == ">");
  return std::nullopt;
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
    if (tokens_.accept(".u64") || tokens_.accept(".s64")) {
      tokens_.expect(")");
      return {.bits = whole(unary(depth + 1))};
    }
    const Literal inner = conditional(unary(depth + 1), depth + 1);
    tokens_.expect(")");
    return inner;
  }

  Literal conditional(Literal first, int depth) {
    const Literal condition = binary(first, 1, depth);
    if (!tokens_.accept("?")) return condition;
    const Literal if_true = conditional(unary(depth + 1), depth + 1);
    tokens_.expect(":");
    const Literal if_false = conditional(unary(depth + 1), depth + 1);
    return whole(condition) != 0 ? if_true : if_false;
  }

  std::uint64_t whole(Literal literal) const {
    if (literal.kind != Literal::Kind::integer) tokens_.fail("expected a whole number");
    return literal.bits;
  }

 private:
  Literal binary(Literal left, int least, int depth) {
    for (BinaryOperator next; (next = operator_at(tokens_)).precedence >= least;) {
      for (std::size_t taken = 0; taken < next.text.size(); ++taken) tokens_.take();
      const Literal right = binary(unary(depth), next.precedence + 1, depth);
      left = left.kind != Literal::Kind::integer && right.kind != Literal::Kind::integer
                 ? apply_to_floats(next.text, left, right)
                 : Literal{.bits = apply(next.text, whole(left), whole(right))};
    }
    return left;
  }

  Literal apply_to_floats(std::string_view symbol, Literal left, Literal right) const {
    const auto a = std::bit_cast<double>(left.as(Type::f64));
    const auto b = std::bit_cast<double>(right.as(Type::f64));
    const auto result = [](double value) {
      return Literal{Literal::Kind::f64, std::bit_cast<std::uint64_t>(value)};
    };
    if (const std::optional<bool> holds = compared(symbol, a, b)) return {.bits = *holds ? 1U : 0U};
    switch (symbol.front()) {
      case '+': return result(a + b);
      case '-': return result(a - b);
      case '*': return result(a * b);
      case '/': return result(a / b);
      default: tokens_.fail("expected a whole number");
    }
  }

  static Literal negated(Literal literal) {
    if (literal.kind == Literal::Kind::integer) return {.bits = 0 - literal.bits};
    return {literal.kind, literal.bits ^ std::uint64_t{1} << (literal.kind == Literal::Kind::f32 ? 31 : 63)};
  }

  std::uint64_t apply(std::string_view symbol, std::uint64_t a, std::uint64_t b) const {
    if (const auto holds = compared(symbol, static_cast<std::int64_t>(a), static_cast<std::int64_t>(b)))
      return *holds ? 1 : 0;
    if (symbol == "&&") return a != 0 && b != 0 ? 1 : 0;
    if (symbol == "||") return a != 0 || b != 0 ? 1 : 0;
    if ((symbol == "/" || symbol == "%") && b == 0) tokens_.fail("a constant is divided by zero");
    switch (symbol.front()) {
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

bool Literal::suits(Type type) const noexcept {
  return is_untyped(type) || (kind == Kind::integer) != is_float(type);
}

std::optional<std::uint64_t> whole_number(std::string_view digits, int base) noexcept {
  std::uint64_t value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, base);
  return error == std::errc{} && stop == end ? std::optional{value} : std::nullopt;
}

bool is_at_name(const Tokens& tokens) noexcept {
  return tokens.peek().kind == Token::Kind::word && tokens.peek().text != "WARP_SZ";
}

Literal read_number(Tokens& tokens) {
  const auto number =
      tokens.peek().kind == Token::Kind::number ? number_of(tokens.peek().text) : std::nullopt;
  constexpr std::size_t kLongestNumber = std::size("0xffffffffffffffff") - 1;
  // The compiler takes some numbers that do not fit, and the ISA does not say what they are worth.
  if (!number && tokens.peek().kind == Token::Kind::number && tokens.peek().text.size() > kLongestNumber)
    tokens.fail_expecting("a number of up to 64 bits", Error::Code::not_supported);
  if (!number) tokens.fail_expecting("a number");
  tokens.take();
  return *number;
}

Literal read_literal(Tokens& tokens) {
  return read_rest_of_literal(tokens, ExpressionReader{tokens}.unary(0));
}

Literal read_rest_of_literal(Tokens& tokens, Literal first) {
  return ExpressionReader{tokens}.conditional(first, 0);
}

std::uint64_t read_offset(Tokens& tokens) {
  if (!tokens.peek().is('+') && !tokens.peek().is('-')) return 0;
  return ExpressionReader{tokens}.whole(read_literal(tokens));
}

}  // namespace misfire::ptx
