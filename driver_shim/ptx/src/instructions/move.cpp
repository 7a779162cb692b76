// mov.
#include "instructions/move.h"

#include "decoding/routine_builder.h"
#include "instructions/families.h"
#include "instructions/numbers.h"
#include "instructions/special.h"

namespace misfire::ptx {
namespace move {
namespace {

// clang-format off
template <class To, class From> To convert(From value) { return static_cast<To>(value); }
U64 add(U64 a, U64 b) { return a + b; }

/// The options hold the number of bits in a part.
template <class T> T join(U32 low, U32 high, Options bits) {
  const auto mask = static_cast<T>(low_bits(bits.bits));
  return (low & mask) | (high & mask) << bits.bits;
}
/// The options hold the shift.
template <class T> U32 part(T whole, Options shift) { return static_cast<U32>(whole >> shift.bits); }
// clang-format on

void copy_predicate(const Instruction& instruction, Registers registers, Mask active, Warp& /*warp*/) {
  registers.set_predicate(instruction.rows[0], active,
                          registers.predicate(instruction.rows[1]) ^ instruction.options);
}

void emit_move(Statement& statement, Row to, Row from, Type type) {
  emit_copy(statement, to, from, width_of(type));
  statement.note_copy(to, from);
}

void decode_scalar(Statement& statement, Type type) {
  const Operand& source = statement.operand(1);
  const Row to = statement.destination(0, type);
  const Special* special = source.kind == Operand::Kind::name ? find_special(source.name) : nullptr;
  if (special != nullptr && width_of(special->type) == width_of(type)) return special->emit(statement, to);
  emit_move(statement, to, statement.stored_source(source, type), type);
}

/// Through temporaries, since the two vectors may share registers.
void decode_vector(Statement& statement, Type type, unsigned count) {
  const std::vector<Operand> targets = statement.elements(statement.operand(0), count);
  const std::vector<Operand> sources = statement.elements(statement.operand(1), count);
  std::vector<Row> held;
  for (const Operand& source : sources) {
    emit_copy(statement, held.emplace_back(statement.temporary(type)), statement.stored_source(source, type),
              width_of(type));
  }
  for (unsigned index = 0; index < count; ++index) {
    emit_copy(statement, statement.destination(targets[index], type), held[index], width_of(type));
  }
}

/// How many parts a whole of that type is split into, or 1.
unsigned parts_of(Statement& statement, const Operand& operand, Type type) {
  const std::size_t count = operand.kind == Operand::Kind::vector
                                ? operand.parts.size()
                                : statement.builder().elements_of(operand.name);
  if (count <= 1) return 1;
  if ((count != 2 && count != 4) || size_of(type) < count)
    statement.invalid("the vector does not fit the type");
  return static_cast<unsigned>(count);
}

// Packing and unpacking do not count as computing, since compilers move structs with padding that way.

void decode_packing(Statement& statement, Type type, unsigned count) {
  std::vector<Row> rows;
  for (const Operand& element : statement.elements(statement.operand(1), count)) {
    rows.push_back(statement.stored_source(element, Type::b32));
  }
  unsigned bits = bits_of(type) / count;
  if (count == 4) {
    const std::array halves{statement.temporary(Type::b32), statement.temporary(Type::b32)};
    fast<join<U32>>().emit(statement, {halves[0], rows[0], rows[1]}, {bits});
    fast<join<U32>>().emit(statement, {halves[1], rows[2], rows[3]}, {bits});
    rows = {halves[0], halves[1]};
    bits *= 2;
  }
  const Lanewise meaning = width_of(type) == Width::wide ? fast<join<U64>>() : fast<join<U32>>();
  meaning.emit(statement, {statement.destination(0, type), rows[0], rows[1]}, {bits});
}

void decode_unpacking(Statement& statement, Type type, unsigned count) {
  const Row whole = statement.stored_source(statement.operand(1), type);
  const Lanewise meaning = width_of(type) == Width::wide ? fast<part<U64>>() : fast<part<U32>>();
  for (unsigned shift = 0; const Operand& element : statement.elements(statement.operand(0), count)) {
    meaning.emit(statement, {statement.destination(element, Type::b32), whole}, {shift});
    shift += bits_of(type) / count;
  }
}

void decode_mov(Statement& statement) {
  const unsigned count = statement.take_vector();
  const Type type = statement.take_type();
  if (type == Type::b128) return decode_vector(statement, Type::b64, 2);
  if (count > 1) return decode_vector(statement, type, count);
  if (const unsigned parts = parts_of(statement, statement.operand(1), type); parts > 1)
    return decode_packing(statement, type, parts);
  if (const unsigned parts = parts_of(statement, statement.operand(0), type); parts > 1)
    return decode_unpacking(statement, type, parts);
  decode_scalar(statement, type);
}

}  // namespace
}  // namespace move

void emit_copy(Statement& statement, Row to, Row from, Width width) {
  if (width == Width::predicate) {
    statement.emit(move::copy_predicate, {to, from});
  } else {
    (width == Width::wide ? fast<move::convert<U64, U64>>() : fast<move::convert<U32, U32>>())
        .emit(statement, {to, from});
  }
}

void emit_inversion(Statement& statement, Row to, Row predicate) {
  statement.emit(move::copy_predicate, {to, predicate}, kAllLanes);
}

void emit_widening(Statement& statement, Row to, Row from, bool has_sign) {
  (has_sign ? fast<move::convert<S64, S32>>() : fast<move::convert<U64, U32>>()).emit(statement, {to, from});
}

void emit_narrowing(Statement& statement, Row to, Row from) {
  fast<move::convert<U32, U64>>().emit(statement, {to, from});
}

void emit_offset(Statement& statement, Row to, Row from, std::uint64_t offset) {
  if (offset == 0) return emit_copy(statement, to, from, Width::wide);
  fast<move::add>().emit(statement, {to, from, statement.constant(offset, Type::u64)});
}

bool decode_move(Statement& statement) {
  if (statement.opcode() != "mov") return false;
  move::decode_mov(statement);
  return true;
}

}  // namespace misfire::ptx
