// Fences and hints. Threads that can see each other's work take turns on one host thread, so memory is always
// in order, and a fence matters only to the inspector. There is no cache, and no limit on registers.
#include "instructions/families.h"
#include "instructions/move.h"
#include "running/inspector.h"

namespace misfire::ptx {
namespace hints {
namespace {

/// `options` is 1 if it reaches other clusters.
void fence(const Instruction& instruction, Registers /*registers*/, Mask /*active*/, Warp& warp) {
  if (Inspector* inspector = warp.grid().inspector) inspector->fence(warp, instruction.options != 0);
}

void ignore(Statement& statement) {
  statement.take_memory_hints();
  statement.take_space();
  while (statement.take_one_of({"gl", "L1", "L2", "launch_dependents", "wait", "proxy", "alias", "async",
                                "async::generic", "tensormap::generic", "mbarrier_init",
                                "sync_restrict::shared::cta", "sync_restrict::shared::cluster", "tensormap",
                                "inc", "dec", "sync", "aligned", "u32"})) {
  }
  for (std::size_t index = 0; index < statement.operand_count(); ++index) statement.operand(index);
}

/// Only hints can use a policy, so any value will do.
void decode_policy(Statement& statement) {
  statement.take_one_of({"fractional", "range", "cvt"});
  statement.take("b64");
  emit_copy(statement, statement.destination(0, Type::b64), statement.constant(0, Type::b64), Width::wide);
  ignore(statement);
}

}  // namespace
}  // namespace hints

void emit_any_fence(Statement& statement) {
  const std::string_view opcode = statement.opcode();
  const bool is_fence = opcode == "membar" || opcode == "fence"
                            ? !statement.has("proxy") && !statement.has("mbarrier_init")
                            : (opcode == "st" || opcode == "atom" || opcode == "red") &&
                                  (statement.has("release") || statement.has("acq_rel"));
  if (is_fence) statement.emit(hints::fence, {}, statement.has("cta") || statement.has("cluster") ? 0 : 1);
}

bool decode_hint(Statement& statement) {
  static constexpr Decoder kDecoders[] = {
      {"membar", hints::ignore},     {"fence", hints::ignore},
      {"prefetch", hints::ignore},   {"prefetchu", hints::ignore},
      {"discard", hints::ignore},    {"applypriority", hints::ignore},
      {"pmevent", hints::ignore},    {"griddepcontrol", hints::ignore},
      {"setmaxnreg", hints::ignore}, {"createpolicy", hints::decode_policy}};
  return decode_by_opcode(statement, kDecoders);
}

}  // namespace misfire::ptx
