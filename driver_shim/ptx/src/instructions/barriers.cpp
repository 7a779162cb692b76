// bar and barrier.
#include "instructions/families.h"
#include "running/block.h"

namespace misfire::ptx {
namespace barriers {
namespace {

void count_votes(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  auto* counts = registers.lanes<std::uint32_t>(instruction.rows[0]);
  for_each_lane(active, [&](unsigned lane) { counts[lane] = warp.block().passed().votes; });
}

template <bool needs_all>
void combine_votes(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const Block::Tally& tally = warp.block().passed();
  const bool result = needs_all ? !tally.has_refusal : tally.votes != 0;
  registers.set_predicate(instruction.rows[0], active, result ? kAllLanes : 0);
}

/// The barrier's number is operand `first`, and a count of threads may follow it before operand `end`.
void emit_barrier(Statement& statement, Flow flow, std::size_t first, std::size_t end,
                  Handler handler = nullptr, Row result = {}, Row vote = kTrueRow) {
  const Row number = statement.source(first, Type::u32);
  const Row threads =
      first + 1 < end ? statement.source(first + 1, Type::u32) : statement.constant(0, Type::u32);
  const bool is_aligned = statement.take("aligned") || statement.opcode() == "bar";
  Instruction& instruction = statement.emit(handler, {result, vote, number, threads});
  instruction.flow = flow;
  instruction.immediate = is_aligned ? 1 : 0;
}

void decode_reduction(Statement& statement) {
  const auto operation = statement.take_one_of({"popc", "and", "or"});
  const Type type = statement.take_type();
  if (!operation || type != (operation == 0 ? Type::u32 : Type::pred))
    statement.invalid("expected .popc.u32, .and.pred or .or.pred");
  constexpr Handler kHandlers[] = {count_votes, combine_votes<true>, combine_votes<false>};
  const std::size_t last = statement.operand_count() - 1;
  const Row result = statement.destination(0, type);
  emit_barrier(statement, Flow::barrier, 1, last, kHandlers[*operation], result,
               statement.source(last, Type::pred));
}

void decode_warp_barrier(Statement& statement) {
  if (!statement.take("sync")) statement.invalid("expected .sync");
  const Row members = statement.source(0, Type::b32);
  Instruction& instruction = statement.emit(nullptr, {members, kTrueRow});
  instruction.flow = Flow::collective;
  instruction.exchanged = Width::predicate;
}

void arrive_in_cluster(const Instruction& /*instruction*/, Registers /*registers*/, Mask active, Warp& warp) {
  warp.arrive_at_cluster_barrier(active);
}

void decode_cluster_barrier(Statement& statement) {
  statement.take("aligned");
  statement.take_memory_hints();
  const auto kind = statement.take_one_of({"arrive", "wait"});
  if (!kind) statement.invalid("expected .arrive or .wait");
  statement.emit(kind == 0 ? arrive_in_cluster : nullptr, {}).flow =
      kind == 0 ? Flow::next : Flow::cluster_wait;
}

}  // namespace
}  // namespace barriers

bool decode_barrier(Statement& statement) {
  if (statement.opcode() != "bar" && statement.opcode() != "barrier") return false;
  statement.take("cta");
  if (statement.take("cluster")) {
    barriers::decode_cluster_barrier(statement);
  } else if (statement.take("warp")) {
    barriers::decode_warp_barrier(statement);
  } else if (statement.take("red")) {
    barriers::decode_reduction(statement);
  } else {
    const auto kind = statement.take_one_of({"sync", "arrive"});
    if (!kind) statement.invalid("expected .sync, .arrive or .red");
    barriers::emit_barrier(statement, kind == 0 ? Flow::barrier : Flow::barrier_arrival, 0,
                           statement.operand_count());
  }
  return true;
}

}  // namespace misfire::ptx
