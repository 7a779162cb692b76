// alloca, stacksave and stackrestore. Here the stack grows upwards, from the end of the call's local memory.
#include "instructions/families.h"
#include "instructions/move.h"
#include "instructions/numbers.h"
#include "loading/alignment.h"
#include "running/warp.h"

namespace misfire::ptx {
namespace stack {
namespace {

/// The rows are the address and the size, and the options the alignment.
void allocate(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const std::size_t base = warp.stack_allocations_start();
  for_each_lane(active, [&](unsigned lane) {
    const U64 bytes = std::min<U64>(registers.lanes<U64>(instruction.rows[1])[lane], kMaxLocalBytes + 1);
    const std::size_t start = align_up(base + warp.allocated_on_stack(lane), instruction.options);
    warp.allocate_on_stack(lane, start + bytes - base);
    registers.lanes<U64>(instruction.rows[0])[lane] = start;
  });
}

void save(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  for_each_lane(active, [&](unsigned lane) {
    registers.lanes<U64>(instruction.rows[0])[lane] =
        warp.stack_allocations_start() + warp.allocated_on_stack(lane);
  });
}

void restore(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  for_each_lane(active, [&](unsigned lane) {
    warp.allocate_on_stack(lane,
                           registers.lanes<U64>(instruction.rows[0])[lane] - warp.stack_allocations_start());
  });
}

/// The handler sets a wide row 0 to what operand 0 gets.
void emit_with_address(Statement& statement, Handler handler, Row source = {}, U32 options = 0) {
  const Type type = statement.take_type();
  const Row result = statement.destination(0, type);
  const Row wide = size_of(type) == 8 ? result : statement.temporary(Type::u64);
  statement.emit(handler, {wide, source}, options);
  if (wide != result) emit_narrowing(statement, result, wide);
}

void decode_alloca(Statement& statement) {
  constexpr U64 kLeastAlignment = 8;
  const U64 alignment = statement.operand_count() > 2 ? statement.literal(2) : kLeastAlignment;
  if (!std::has_single_bit(alignment) || alignment > kMaxLocalBytes)
    statement.unsupported("no stack can have that alignment");
  statement.take("local");
  emit_with_address(statement, allocate, statement.source(1, Type::u64),
                    static_cast<U32>(std::max(alignment, kLeastAlignment)));
}

void decode_restore(Statement& statement) {
  statement.take_type();
  statement.emit(restore, {statement.source(0, Type::u64)});
}

constexpr Decoder kDecoders[] = {
    {"alloca", decode_alloca},
    {"stacksave", [](Statement& statement) { emit_with_address(statement, save); }},
    {"stackrestore", decode_restore}};

}  // namespace
}  // namespace stack

bool decode_stack(Statement& statement) { return decode_by_opcode(statement, stack::kDecoders); }

}  // namespace misfire::ptx
