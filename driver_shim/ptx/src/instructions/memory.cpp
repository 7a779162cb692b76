// ld, ldu and st.
#include "instructions/memory.h"

#include "decoding/routine_builder.h"
#include "instructions/access.h"
#include "instructions/families.h"
#include "instructions/numbers.h"

#include <algorithm>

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
  const bool is_shared_word = address.is_narrow && count == 1 && size_of(type) == 4;
  const Handler handler = is_broadcast     ? parameter_handler(type)
                          : is_shared_word ? shared_word_handler(access)
                                           : access_handler(access, type, address.space);
  Instruction& instruction = statement.emit(handler, rows, static_cast<U32>(address.space));
  instruction.synchronises = synchronises;
  address.apply_to(instruction);
  instruction.elements = static_cast<std::uint8_t>(count);
  if (access == Access::read) instruction.computed_with = static_cast<std::uint8_t>(low_bits(count));
}

/// A compiler may widen some loads into one vector, which then covers bytes that the source never reads.
/// Those may be out of bounds, unwritten or another thread's, so only the used elements are loaded. False if
/// that is all of them.
bool emit_used_elements(Statement& statement, const Address& address, Type type, unsigned count,
                        bool synchronises) {
  const std::size_t bytes = size_of(type);
  if (!statement.used_bytes || count == 1 || count * bytes > 32) return false;
  const auto is_used = [&](unsigned index) {
    return (*statement.used_bytes >> (index * bytes) & low_bits(static_cast<unsigned>(bytes))) != 0;
  };
  const std::vector<Operand> elements = statement.elements(statement.operand(0), count);
  unsigned used = 0;
  for (unsigned index = 0; index < count; ++index) used += is_used(index) ? 1U : 0U;
  const bool overwrites_address =
      std::ranges::count(elements, statement.operand(1).name, &Operand::name) != 0;
  if (used == 0 || used == count || overwrites_address) return false;
  for (unsigned index = 0; index < count; ++index) {
    Address part = address;
    part.offset += index * bytes;
    if (is_used(index)) emit_access(statement, Access::read, part, elements[index], type, 1, synchronises);
  }
  return true;
}

template <Access access>
void decode_access(Statement& statement) {
  const bool synchronises = statement.take_memory_hints();
  const Space space = statement.take_space().value_or(Space::generic);
  const unsigned count = statement.take_vector();
  const Type type = statement.take_type();
  const std::size_t value = access == Access::read ? 0 : 1;
  const Address address = statement.access_address(statement.operand(1 - value), space);
  if (access == Access::read && emit_used_elements(statement, address, type, count, synchronises)) return;
  emit_access(statement, access, address, statement.operand(value), type, count, synchronises);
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
                                          {"st", loads::decode_access<Access::write>}};
  return decode_by_opcode(statement, kDecoders);
}

}  // namespace misfire::ptx
