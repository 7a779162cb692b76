// ld, ldu, st and cp.async.
#include "instructions/memory.h"

#include "decoding/routine_builder.h"
#include "instructions/access.h"
#include "instructions/families.h"
#include "instructions/move.h"
#include "instructions/numbers.h"

namespace misfire::ptx {
namespace loads {
namespace {

bool is_known_parameter(Statement& statement, const Address& address, std::size_t bytes) {
  return address.space == Space::param && address.base == statement.constant(0, Type::u64) &&
         address.offset % bytes == 0 && address.offset < kMaxParameterBytes &&
         address.offset + bytes <= statement.builder().function().parameter_bytes;
}

void emit_access(Statement& statement, Access access, const Address& address, const Operand& value, Type type,
                 unsigned count = 1, bool synchronises = false) {
  if (type == Type::b128) {
    type = Type::b64;
    count *= 2;
  }
  if (type == Type::pred || count > 4) statement.invalid("memory cannot hold that type");
  std::vector<Row> rows{address.base};
  for (const Operand& element : statement.elements(value, count)) {
    rows.push_back(access == Access::read ? statement.destination(element, type)
                                          : statement.stored_source(element, type));
  }
  const bool is_broadcast =
      access == Access::read && is_known_parameter(statement, address, count * size_of(type));
  if (is_broadcast) statement.note_pure();
  Instruction& instruction =
      statement.emit(is_broadcast ? parameter_handler(type) : access_handler(access, type, address.space),
                     rows, static_cast<U32>(address.space));
  instruction.synchronises = synchronises;
  instruction.immediate = address.offset;
  instruction.elements = static_cast<std::uint8_t>(count);
  if (access == Access::read) instruction.computed_with = static_cast<std::uint8_t>(low_bits(count));
}

template <Access access>
void decode_access(Statement& statement) {
  const bool synchronises = statement.take_memory_hints();
  const Space space = statement.take_space().value_or(Space::generic);
  const unsigned count = statement.take_vector();
  const Type type = statement.take_type();
  const std::size_t value = access == Access::read ? 0 : 1;
  const Address address = statement.address(statement.operand(1 - value), space);
  emit_access(statement, access, address, statement.operand(value), type, count, synchronises);
}

/// Rows 0 and 1 hold the two addresses, and row 2 how many of the `options` bytes are read; the rest are
/// zeros.
void copy_to_shared(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const std::size_t bytes = instruction.options;
  for_each_lane(active, [&](unsigned lane) {
    const U64 target = registers.lanes<U64>(instruction.rows[0])[lane] + instruction.immediate;
    const U64 source = registers.lanes<U64>(instruction.rows[1])[lane];
    const std::size_t wanted = registers.lanes<U32>(instruction.rows[2])[lane];
    std::byte* const to = warp.memory(Space::shared, target, bytes, Access::write, lane);
    if (wanted >= bytes)
      return void(std::copy_n(warp.memory(Space::global, source, bytes, Access::read, lane), bytes, to));
    for (std::size_t index = 0; index < bytes; ++index) {
      to[index] =
          index < wanted ? *warp.memory(Space::global, source + index, 1, Access::read, lane) : std::byte{0};
    }
  });
}

U32 unless_ignored(bool is_ignored, Options bytes) { return is_ignored ? 0 : bytes.bits; }

/// The copy is made at once, so there is never a group to wait for.
void decode_async_copy(Statement& statement) {
  if (!statement.take("async") || statement.take_one_of({"bulk", "mbarrier"})) statement.unsupported();
  if (statement.take_one_of({"commit_group", "wait_all"})) return;
  if (statement.take("wait_group")) return void(statement.literal(0));

  const std::size_t operands = statement.operand_count() - (statement.take("L2::cache_hint") ? 1 : 0);
  if (operands < statement.operand_count()) statement.operand(operands);
  statement.take_memory_hints();
  if (statement.take_space() != Space::shared || statement.take_space() != Space::global)
    statement.unsupported();
  const Address to = statement.address(statement.operand(0), Space::shared);
  const Address from = statement.address(statement.operand(1), Space::global);
  const auto bytes = static_cast<U32>(statement.literal(2));
  if (bytes != 4 && bytes != 8 && bytes != 16) statement.invalid("the size must be 4, 8 or 16");

  Row wanted = statement.constant(bytes, Type::u32);
  if (operands > 3) {
    const std::optional<Register> named = statement.builder().find_register(statement.operand(3));
    const bool is_predicate = named && named->type == Type::pred;
    wanted = is_predicate ? statement.temporary(Type::u32) : statement.source(3, Type::u32);
    if (is_predicate)
      plain(unless_ignored).emit(statement, {wanted, statement.source(3, Type::pred)}, {bytes});
  }
  const Row source = statement.temporary(Type::u64);
  emit_offset(statement, source, from.base, from.offset);
  statement.emit(copy_to_shared, {to.base, source, wanted}, bytes).immediate = to.offset;
}

Address address_of(const Statement& statement, Slot slot) {
  return {Space::local, statement.builder().routine().frame_pointer, slot.offset};
}

}  // namespace
}  // namespace loads

void emit_slot_load(Statement& statement, const Operand& to, Type type, Slot slot) {
  loads::emit_access(statement, Access::read, loads::address_of(statement, slot), to, type);
}

void emit_slot_store(Statement& statement, const Operand& from, Type type, Slot slot) {
  loads::emit_access(statement, Access::write, loads::address_of(statement, slot), from, type);
}

bool decode_memory(Statement& statement) {
  static constexpr Decoder kDecoders[] = {{"ld", loads::decode_access<Access::read>},
                                          {"ldu", loads::decode_access<Access::read>},
                                          {"st", loads::decode_access<Access::write>},
                                          {"cp", loads::decode_async_copy}};
  return decode_by_opcode(statement, kDecoders);
}

}  // namespace misfire::ptx
