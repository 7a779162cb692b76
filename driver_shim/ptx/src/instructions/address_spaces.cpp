// cvta, isspacep, mapa and getctarank.
//
// In a launch with clusters, a generic address in shared memory always has its block's rank, so it means the
// same to every block. A block's own address within the space has none.
#include "decoding/routine_builder.h"
#include "instructions/families.h"
#include "instructions/move.h"
#include "instructions/numbers.h"
#include "running/cluster.h"

namespace misfire::ptx {
namespace address_spaces {
namespace {

constexpr U64 kSharedWindow = window_of(Space::shared);
constexpr unsigned kFirstWithClusters = 90;

U64 tag_of(const Warp& warp, U64 rank) {
  return warp.grid().launch.cluster ? (rank + 1) << kSharedOffsetBits : 0;
}

void fill_own_tag(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  lanes::fill(instruction.rows[0], registers, active, tag_of(warp, warp.block().rank()));
}

Row emit_own_tag(Statement& statement) {
  const Row tag = statement.temporary(Type::u64);
  statement.emit(fill_own_tag, {tag});
  statement.note_varying();
  return tag;
}

// clang-format off
U64 tag_in(U64 address) { return static_cast<U32>(address) & ~kSharedOffsetMask; }
U64 to_generic(U64 address, U64 own) { return kSharedWindow + static_cast<U32>(address) + pick(tag_in(address) == 0, own, U64{0}); }
U64 from_generic(U64 address, U64 own) { return address - kSharedWindow - pick(tag_in(address) == own, own, U64{0}); }
bool is_in(U64 address, Options space) { return space_of(address) == static_cast<Space>(space.bits); }
bool is_own_shared(U64 address, U64 own) { return space_of(address) == Space::shared && (tag_in(address) == own || tag_in(address) == 0); }
// clang-format on

void decode_cvta(Statement& statement) {
  const bool is_to_space = statement.take("to");
  const std::optional<Space> space = statement.take_space();
  if (!space || statement.take_type() != Type::u64) statement.unsupported();
  const Row to = statement.destination(0, Type::u64);
  const Row from = statement.source(1, Type::u64);
  if (space != Space::shared || statement.builder().outline().architecture < kFirstWithClusters)
    return emit_offset(statement, to, from, is_to_space ? 0 - window_of(*space) : window_of(*space));
  (is_to_space ? fast<from_generic>() : fast<to_generic>())
      .emit(statement, {to, from, emit_own_tag(statement)});
}

void decode_isspacep(Statement& statement) {
  const bool is_any_block = statement.has("shared::cluster");
  const std::optional<Space> space = statement.take_space();
  // An address does not show whether it is of constant or of global memory.
  if (!space || space == Space::constant) statement.unsupported();
  if (space != Space::shared || is_any_block) return plain(is_in).emit(statement, {static_cast<U32>(*space)});
  plain(is_own_shared)
      .emit(statement,
            {statement.destination(0, Type::pred), statement.source(1, Type::u64), emit_own_tag(statement)});
}

/// The rows are the result, the address and the rank. The options say whether the addresses are generic.
void map_address(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  for_each_lane(active, [&](unsigned lane) {
    const U64 offset = registers.lanes<U64>(instruction.rows[1])[lane] & kSharedOffsetMask;
    const U32 rank = registers.lanes<U32>(instruction.rows[2])[lane];
    // Only a use of such an address faults.
    const U64 tag = rank < warp.block().cluster().size() ? tag_of(warp, rank) : ~kSharedOffsetMask;
    registers.lanes<U64>(instruction.rows[0])[lane] = instruction.options != 0
                                                          ? kSharedWindow + tag + offset
                                                          : (rank == warp.block().rank() ? 0 : tag) + offset;
  });
}

void decode_mapa(Statement& statement) {
  const bool is_generic = !statement.take_space();
  const Type type = statement.take_type();
  const Row result = statement.destination(0, type);
  const Row wide = size_of(type) == 8 ? result : statement.temporary(Type::u64);
  statement.emit(map_address, {wide, statement.source(1, Type::u64), statement.source(2, Type::u32)},
                 is_generic ? 1 : 0);
  if (wide != result) emit_narrowing(statement, result, wide);
  statement.note_varying();
}

void find_rank(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  for_each_lane(active, [&](unsigned lane) {
    const U32 tag = registers.lanes<U32>(instruction.rows[1])[lane] >> kSharedOffsetBits;
    registers.lanes<U32>(instruction.rows[0])[lane] = tag == 0 ? warp.block().rank() : tag - 1;
  });
}

void decode_getctarank(Statement& statement) {
  statement.take_space();
  statement.take_type();
  statement.emit(find_rank, {statement.destination(0, Type::u32), statement.source(1, Type::u32)});
  statement.note_varying();
}

constexpr Decoder kDecoders[] = {{"cvta", decode_cvta},
                                 {"isspacep", decode_isspacep},
                                 {"mapa", decode_mapa},
                                 {"getctarank", decode_getctarank}};

}  // namespace
}  // namespace address_spaces

bool decode_address_space(Statement& statement) {
  return decode_by_opcode(statement, address_spaces::kDecoders);
}

}  // namespace misfire::ptx
