#include "families.h"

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
  // clang-format off
  static constexpr Family* kFamilies[] = {
      decode_move,
      decode_memory,
      decode_hint,
      decode_control,
      decode_barrier,
      decode_collective,
      decode_atomic,
      decode_texture,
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
      decode_video,
  };
  // clang-format on
  for (Family* family : kFamilies) {
    if (family(statement)) return;
  }
  statement.unsupported();
}

}  // namespace misfire::ptx
