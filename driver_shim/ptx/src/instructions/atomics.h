// The atomic operations, for the other instructions that apply them.
#pragma once

#include "decoding/statement.h"

namespace misfire::ptx {

enum class AtomicOperation : std::uint8_t { add, min, max, inc, dec, bit_and, bit_or, bit_xor, exch, cas };

struct Reduction {
  AtomicOperation operation = AtomicOperation::exch;
  /// Of 16 to 64 bits.
  Type type = Type::b32;
};

[[nodiscard]] std::optional<AtomicOperation> take_atomic_operation(Statement& statement);

/// Does what `red` does for one lane.
void reduce_into(Warp& warp, unsigned lane, Space space, std::uint64_t address, Reduction reduction,
                 std::uint64_t operand);

}  // namespace misfire::ptx
