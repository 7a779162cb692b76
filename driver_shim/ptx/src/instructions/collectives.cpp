// shfl, vote, match, redux, elect and activemask.
//
// Row 0 names the members, row 1 is what a lane brings, and rows 2 and 3 take a value and a predicate.
#include "decoding/rows.h"
#include "instructions/families.h"
#include "instructions/numbers.h"
#include "running/warp.h"

namespace misfire::ptx {
namespace collectives {
namespace {

struct Answer {
  U32 value = 0;
  bool predicate = false;
};

/// Gives each lane `answer(lane, members)`. With `is_shared`, lanes of the same members get the same one.
template <bool is_shared, class Function>
void answer_each(const Instruction& instruction, Registers registers, Mask active, const Warp& warp,
                 Function answer) {
  const Mask* const named = registers.lanes<Mask>(instruction.rows[0]);
  const auto members_for = [&](unsigned lane) {
    return (named[lane] == 0 ? kAllLanes : named[lane] | kLaneBits[lane]) & warp.met();
  };
  if (const unsigned first = first_lane(active);
      is_shared && (active & ~(lanes_with(named, named[first]) & named[first])) == 0) {
    const Answer for_all = answer(first, members_for(first));
    lanes::fill(instruction.rows[2], registers, active, for_all.value);
    return registers.set_predicate(instruction.rows[3], active, for_all.predicate ? kAllLanes : 0);
  }
  Mask predicates = 0;
  Mask answered_for = 0;
  Answer latest;
  for_each_lane(active, [&](unsigned lane) {
    const Mask members = members_for(lane);
    if (!is_shared || members != answered_for) latest = answer(lane, answered_for = members);
    registers.lanes<U32>(instruction.rows[2])[lane] = latest.value;
    predicates |= Mask{latest.predicate} << lane;
  });
  registers.set_predicate(instruction.rows[3], active, predicates);
}

enum class Shuffle : U32 { up, down, butterfly, index };

/// Row 4 chooses the lane, and row 5 holds the segment's mask and the clamp.
template <Shuffle mode>
void shuffle(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const U32* choices = registers.lanes<U32>(instruction.rows[4]);
  const U32* bounds = registers.lanes<U32>(instruction.rows[5]);
  U32 sources[kLanes];
  Mask valid = 0;
  for (U32 lane = 0; lane < kLanes; ++lane) {
    const U32 choice = choices[lane] % kLanes;
    const U32 segment = (bounds[lane] >> 8) % kLanes;
    const auto limit = static_cast<S32>((lane & segment) | (bounds[lane] % kLanes & ~segment));
    const U32 source = mode == Shuffle::up          ? lane - choice
                       : mode == Shuffle::down      ? lane + choice
                       : mode == Shuffle::butterfly ? lane ^ choice
                                                    : (lane & segment) | (choice & ~segment);
    const bool is_valid =
        mode == Shuffle::up ? static_cast<S32>(source) >= limit : static_cast<S32>(source) <= limit;
    sources[lane] = pick(is_valid, source, lane);
    valid |= kLaneBits[lane] & (0 - Mask{is_valid});
  }
  for (U32& source : sources) source = static_cast<U32>(warp.exchange()[source]);
  lanes::copy<U32>(instruction.rows[2], registers, active, sources);
  registers.set_predicate(instruction.rows[3], active, valid);
}

enum class Vote : U32 { all, any, uniform, ballot };

void vote(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const auto mode = static_cast<Vote>(instruction.options);
  answer_each<true>(instruction, registers, active, warp, [&](unsigned /*lane*/, Mask members) {
    const Mask ayes = warp.votes() & members;
    return Answer{ayes,
                  mode == Vote::any ? ayes != 0 : ayes == members || (mode == Vote::uniform && ayes == 0)};
  });
}

template <bool needs_all>
void match(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  answer_each<needs_all>(instruction, registers, active, warp, [&](unsigned lane, Mask members) {
    const Mask peers = lanes_with(warp.exchange().data(), warp.exchange()[lane]) & members;
    return Answer{needs_all && peers != members ? 0 : peers, peers == members};
  });
}

/// The options hold twice the operation's place, plus 1 for a signed type.
void reduce(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const auto value_of = [&](unsigned lane) {
    return extended(warp.exchange()[lane], 32, instruction.options % 2 != 0);
  };
  answer_each<true>(instruction, registers, active, warp, [&](unsigned /*lane*/, Mask members) {
    S64 total = value_of(first_lane(members));
    for_each_lane(members & (members - 1), [&](unsigned lane) {
      const S64 value = value_of(lane);
      const S64 results[] = {total + value, std::min(total, value), std::max(total, value),
                             total & value, total | value,          total ^ value};
      total = results[instruction.options / 2];
    });
    return Answer{static_cast<U32>(total)};
  });
}

void elect(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  answer_each<false>(instruction, registers, active, warp, [](unsigned lane, Mask members) {
    return Answer{first_lane(members), lane == first_lane(members)};
  });
}

void active_mask(const Instruction& instruction, Registers registers, Mask active, Warp& /*warp*/) {
  lanes::fill(instruction.rows[0], registers, active, active);
}

/// Operand 0 is a value, a predicate (if `result` is that type) or `value|predicate`. With .sync, the last
/// one names the members.
void emit_collective(Statement& statement, Handler handler, std::size_t options, Type result, Row brought,
                     Type brought_type, Row first = {}, Row second = {}) {
  const Operand& target = statement.operand(0);
  const std::vector<Operand> targets = statement.elements(target, target.kind == Operand::Kind::pair ? 2 : 1);
  const bool has_predicate = targets.size() == 2 || result == Type::pred;
  const Row value = result == Type::pred ? statement.temporary(Type::b32)
                                         : statement.destination(targets.front(), Type::b32);
  const Row predicate =
      has_predicate ? statement.destination(targets.back(), Type::pred) : statement.temporary(Type::pred);
  const Row members = statement.take("sync") ? statement.source(statement.operand_count() - 1, Type::b32)
                                             : statement.constant(0, Type::b32);
  Instruction& instruction =
      statement.emit(handler, {members, brought, value, predicate, first, second}, static_cast<U32>(options));
  instruction.flow = Flow::collective;
  instruction.exchanged = width_of(brought_type);
}

std::size_t take_mode(Statement& statement, std::initializer_list<std::string_view> choices) {
  const auto mode = statement.take_one_of(choices);
  if (!mode) statement.invalid("it names no mode");
  return *mode;
}

void decode_shuffle(Statement& statement) {
  const std::size_t mode = take_mode(statement, {"up", "down", "bfly", "idx"});
  const Type type = statement.take_type();
  if (size_of(type) != 4) statement.invalid("expected .b32");
  const Row brought = statement.stored_source(statement.operand(1), type);
  const Row choice = statement.source(2, Type::b32);
  const Handler handlers[] = {vectorised<shuffle<Shuffle::up>>(), vectorised<shuffle<Shuffle::down>>(),
                              vectorised<shuffle<Shuffle::butterfly>>(),
                              vectorised<shuffle<Shuffle::index>>()};
  emit_collective(statement, handlers[mode], 0, type, brought, type, choice, statement.source(3, Type::b32));
}

void decode_vote(Statement& statement) {
  const std::size_t mode = take_mode(statement, {"all", "any", "uni", "ballot"});
  const Type type = statement.take_type();
  emit_collective(statement, vectorised<vote>(), mode, type, statement.source(1, Type::pred), Type::pred);
}

void decode_match(Statement& statement) {
  const Handler handler =
      take_mode(statement, {"any", "all"}) == 0 ? vectorised<match<false>>() : match<true>;
  const Type type = statement.take_type();
  emit_collective(statement, handler, 0, Type::b32, statement.source(1, type), type);
}

void decode_redux(Statement& statement) {
  const std::size_t operation = take_mode(statement, {"add", "min", "max", "and", "or", "xor"});
  const Type type = statement.take_type();
  if (!is_integer(type) || size_of(type) != 4) statement.unsupported();
  emit_collective(statement, reduce, 2 * operation + (is_signed(type) ? 1 : 0), type,
                  statement.source(1, type), type);
}

void decode_active_mask(Statement& statement) {
  if (!statement.take("b32")) statement.invalid("expected .b32");
  statement.emit(active_mask, {statement.destination(0, Type::b32)});
}

constexpr Decoder kDecoders[] = {
    {"shfl", decode_shuffle},
    {"vote", decode_vote},
    {"match", decode_match},
    {"redux", decode_redux},
    {"elect",
     [](Statement& statement) { emit_collective(statement, elect, 0, Type::b32, kTrueRow, Type::pred); }},
    {"activemask", decode_active_mask}};

}  // namespace
}  // namespace collectives

bool decode_collective(Statement& statement) { return decode_by_opcode(statement, collectives::kDecoders); }

}  // namespace misfire::ptx
