#include "instructions/families.h"

namespace misfire::ptx {

bool decode_by_opcode(Statement& statement, std::span<const Decoder> decoders) {
  for (const auto& [opcode, decode] : decoders) {
    if (opcode != statement.opcode()) continue;
    decode(statement);
    return true;
  }
  return false;
}

void decode_statement(Statement& statement) {
  static constexpr Family* kWithEffects[] = {
      decode_async_copy, decode_memory,         decode_hint,       decode_control, decode_barrier,
      decode_collective, decode_atomic,         decode_texture,    decode_surface, decode_memory_barrier,
      decode_stack,      decode_matrix_product, decode_matrix_move};
  static constexpr Family* kPure[] = {decode_move,
                                      decode_address_space,
                                      decode_carry,
                                      decode_integer,
                                      decode_logic,
                                      decode_bit_field,
                                      decode_comparison,
                                      decode_approximation,
                                      decode_real_arithmetic,
                                      decode_real_choice,
                                      decode_packed_conversion,
                                      decode_conversion,
                                      decode_video};
  emit_any_fence(statement);
  for (Family* family : kWithEffects) {
    if (family(statement)) return;
  }
  for (Family* family : kPure) {
    if (family(statement)) return statement.note_pure();
  }
  statement.unsupported();
}

}  // namespace misfire::ptx
