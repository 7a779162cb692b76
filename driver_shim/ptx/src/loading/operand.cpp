#include "loading/operand.h"

namespace misfire::ptx {
namespace {

constexpr std::size_t kUsualOperands = 4;

Operand read_scalar(Tokens& tokens) {
  Operand operand;
  // A minus before a register belongs to the video instructions.
  if (tokens.peek().is('!') || tokens.peek().is('-')) {
    Tokens ahead = tokens;
    ahead.take();
    operand.is_negated = is_at_name(ahead);
    if (operand.is_negated) tokens = ahead;
  }
  if (is_at_name(tokens)) {
    operand.name = tokens.take_name();
    if (tokens.peek().kind == Token::Kind::directive) {
      // A selector after a space, as in "%tid .x".
      const std::string_view selector = tokens.take().text;
      operand.name = {operand.name.data(), selector.data() + selector.size()};
    }
    operand.has_offset = tokens.peek().is('+');
    operand.literal.bits = read_offset(tokens);
  } else {
    operand.kind = Operand::Kind::literal;
    operand.literal = read_literal(tokens);
  }
  return operand;
}

Operand read_group(Tokens& tokens, Operand::Kind kind, std::string_view close) {
  Operand group{.kind = kind};
  if (tokens.accept(close)) return group;
  do {
    group.parts.push_back(read_scalar(tokens));
  } while (tokens.accept(","));
  tokens.expect(close);
  return group;
}

Operand read_value(Tokens& tokens) {
  return tokens.accept("{") ? read_group(tokens, Operand::Kind::vector, "}") : read_scalar(tokens);
}

Operand read_address(Tokens& tokens) {
  Operand address = read_scalar(tokens);
  address.kind = Operand::Kind::address;
  while (tokens.accept(",")) address.parts.push_back(read_value(tokens));
  tokens.expect("]");
  tokens.accept(".unified");
  return address;
}

Operand read_operand(Tokens& tokens, bool has_lists) {
  if (tokens.accept("[")) return read_address(tokens);
  if (has_lists && tokens.accept("(")) return read_group(tokens, Operand::Kind::list, ")");
  Operand first = read_value(tokens);
  if (first.kind == Operand::Kind::name && tokens.accept("[")) {
    first.kind = Operand::Kind::element;
    first.parts.push_back(read_scalar(tokens));
    tokens.expect("]");
  }
  if (!tokens.accept("|")) return first;
  return {.kind = Operand::Kind::pair, .parts = {std::move(first), read_scalar(tokens)}};
}

}  // namespace

std::vector<Operand> read_operands(Tokens& tokens, bool has_lists) {
  std::vector<Operand> operands;
  if (tokens.accept(";")) return operands;
  operands.reserve(kUsualOperands);
  do {
    operands.push_back(read_operand(tokens, has_lists));
  } while (tokens.accept(","));
  tokens.expect(";");
  return operands;
}

}  // namespace misfire::ptx
