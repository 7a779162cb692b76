#include "instructions/logic.h"

#include "instructions/families.h"
#include "instructions/numbers.h"

namespace misfire::ptx {
namespace logic {
namespace {

// clang-format off
template <class T> T both(T a, T b) { return a & b; }
template <class T> T either(T a, T b) { return a | b; }
template <class T> T differ(T a, T b) { return a ^ b; }
template <class T> T invert(T a) { return static_cast<T>(~a); }
template <class T> T is_zero(T a) { return a == 0 ? 1 : 0; }
// clang-format on

bool is_nonzero(U32 a) { return a != 0; }

template <Mask function(Mask, Mask)>
void on_predicates(const Instruction& instruction, Registers registers, Mask active, Warp& /*warp*/) {
  const auto& rows = instruction.rows;
  registers.set_predicate(rows[0], active,
                          function(registers.predicate(rows[1]), registers.predicate(rows[2])));
}

U32 look_up(U32 a, U32 b, U32 c, Options table) {
  const auto choose = [](U32 by, U32 if_set, U32 if_clear) { return (by & if_set) | (~by & if_clear); };
  const auto by_c = [&](unsigned entry) {
    return choose(c, 0 - (table.bits >> (entry + 1) & 1), 0 - (table.bits >> entry & 1));
  };
  return choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)));
}

// A count has the width of the value in these, because only such shifts vectorise.
template <class T>
T shift_left(T a, U32 count) {
  using Wide = Cell<T>;
  return static_cast<T>(Wide{a} << (Wide{count} & (kBitsOf<T> - 1)) & (Wide{0} - Wide{count < kBitsOf<T>}));
}

template <class T>
T shift_right(T a, U32 count) {
  using Wide = Cell<T>;
  const Wide shifted = Wide{a} >> static_cast<Wide>(std::min(count, kBitsOf<T> - 1));
  return static_cast<T>(std::is_signed_v<T> ? shifted : shifted & (Wide{0} - Wide{count < kBitsOf<T>}));
}

template <bool is_left, bool clamps>
U32 funnel(U32 low, U32 high, U32 count) {
  const U32 by = clamps ? std::min(count, 32U) : count & 31;
  return shift_left(high, is_left ? by : 32 - by) | shift_right(low, is_left ? 32 - by : by);
}

Lanewise bitwise(Statement& statement, Type type) {
  const std::string_view opcode = statement.opcode();
  return by_size(statement, type, [&]<class T>(T) {
    if (opcode == "cnot") return plain(is_zero<T>);
    if (opcode == "not") return fast<invert<T>>();
    if (opcode == "and") return fast<both<T>>();
    return opcode == "or" ? fast<either<T>>() : fast<differ<T>>();
  });
}

Lanewise shift(Statement& statement, Type type) {
  if (statement.opcode() == "shl") {
    return by_size(statement, type, []<class T>(T) { return fast<shift_left<T>>(); });
  }
  return by_integer(statement, type, []<class T>(T) { return fast<shift_right<T>>(); });
}

Lanewise funnel_shift(Statement& statement, Type type) {
  const auto direction = statement.take_one_of({"l", "r"});
  const bool clamps = take_clamp(statement);
  if (!direction || type != Type::b32) statement.invalid("expected .l or .r, and .b32");
  if (clamps) return plain(*direction == 0 ? funnel<true, true> : funnel<false, true>);
  return *direction == 0 ? fast<funnel<true, false>>() : fast<funnel<false, false>>();
}

void emit_look_up(Statement& statement) {
  if (statement.take_type() != Type::b32) statement.invalid("expected .b32");
  const Options table{static_cast<U32>(statement.literal(4))};
  const std::optional<Connective> connective = take_connective(statement);
  if (!connective) return fast<look_up>().emit(statement, table);
  const std::vector<Operand> results = statement.elements(statement.operand(0), 2);
  const Row bits = statement.destination(results[0], Type::b32);
  const Row any = statement.temporary(Type::pred);
  fast<look_up>().emit(
      statement,
      {bits, statement.source(1, Type::b32), statement.source(2, Type::b32), statement.source(3, Type::b32)},
      table);
  plain(is_nonzero).emit(statement, {any, bits});
  emit_connective(statement, *connective, statement.destination(results[1], Type::pred), any,
                  statement.source(5, Type::pred));
}

bool emit_on_predicates(Statement& statement) {
  const std::string_view opcode = statement.opcode();
  if (opcode != "and" && opcode != "or" && opcode != "xor" && opcode != "not") return false;
  const Type type = statement.take_type();
  const Connective connective = opcode == "and"  ? Connective::both
                                : opcode == "or" ? Connective::either
                                                 : Connective::differ;
  emit_connective(statement, connective, statement.destination(0, type), statement.source(1, type),
                  opcode == "not" ? kTrueRow : statement.source(2, type));
  return true;
}

constexpr Choice kChoices[] = {{"and", bitwise},  {"or", bitwise}, {"xor", bitwise}, {"not", bitwise},
                               {"cnot", bitwise}, {"shl", shift},  {"shr", shift},   {"shf", funnel_shift}};

}  // namespace
}  // namespace logic

std::optional<Connective> take_connective(Statement& statement) {
  const auto index = statement.take_one_of({"and", "or", "xor"});
  return index ? std::optional{static_cast<Connective>(*index)} : std::nullopt;
}

void emit_connective(Statement& statement, Connective connective, Row result, Row a, Row b) {
  using logic::on_predicates;
  static constexpr Handler kHandlers[] = {on_predicates<logic::both<Mask>>,
                                          on_predicates<logic::either<Mask>>,
                                          on_predicates<logic::differ<Mask>>};
  statement.emit(kHandlers[static_cast<std::size_t>(connective)], {result, a, b});
}

bool decode_logic(Statement& statement) {
  if (statement.last_type() == Type::pred) return logic::emit_on_predicates(statement);
  if (statement.opcode() != "lop3") return emit_chosen(statement, logic::kChoices);
  logic::emit_look_up(statement);
  return true;
}

}  // namespace misfire::ptx
