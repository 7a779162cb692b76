// mbarrier. Row 0 and `immediate` give the barrier's address, and `options` its space.
#include "instructions/memory_barriers.h"

#include "instructions/addresses.h"
#include "instructions/families.h"
#include "running/inspector.h"

namespace misfire::ptx {
namespace memory_barriers {
namespace {

constexpr S64 kMostCount = (1 << 20) - 1;

/// The ISA leaves the object's form open. A thread's token is a copy of it.
struct State {
  U64 phase : 1;
  U64 expected : 20;
  U64 pending : 20;
  /// Counted from the lowest that it may be.
  U64 bytes : 22;
  U64 unused : 1;
};

State load_state(const std::byte* place) {
  State state{};
  std::memcpy(&state, place, sizeof state);
  return state;
}

std::byte* barrier_of(const Instruction& instruction, Registers registers, Warp& warp, unsigned lane,
                      Access access) {
  return warp.memory(static_cast<Space>(instruction.options), address_of_lane(instruction, registers, lane),
                     sizeof(State), access, lane);
}

/// Row 1 is the count.
void initialise(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  for_each_lane(active, [&](unsigned lane) {
    const U64 count = registers.lanes<U32>(instruction.rows[1])[lane];
    const State state{0, count & kMostCount, count & kMostCount, kMostCount, 0};
    std::memcpy(barrier_of(instruction, registers, warp, lane, Access::write), &state, sizeof state);
  });
}

/// The rows after the address are the token, the arrivals and the bytes.
template <int sign, bool drops>
void change(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  for_each_lane(active, [&](unsigned lane) {
    const auto word = [&](std::size_t row) { return registers.lanes<U32>(instruction.rows[row])[lane]; };
    registers.lanes<U64>(instruction.rows[1])[lane] =
        change_barrier(warp, lane, static_cast<Space>(instruction.options),
                       address_of_lane(instruction, registers, lane), {word(2), sign * S64{word(3)}, drops});
  });
}

/// Row 1 gets whether the phase of row 2 is over. A token has the parity as its lowest bit.
void test(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  Mask over = 0;
  for_each_lane(active, [&](unsigned lane) {
    const std::byte* const place = barrier_of(instruction, registers, warp, lane, Access::read);
    if (load_state(place).phase == registers.lanes<U32>(instruction.rows[2])[lane] % 2) return;
    over |= kLaneBits[lane];
    if (Inspector* inspector = warp.grid().inspector) inspector->pass(warp, Inspector::gate_of(place));
  });
  registers.set_predicate(instruction.rows[1], active, over);
  if (over != active) warp.wait_within_cluster();
}

U32 pending_in(U64 token) { return std::bit_cast<State>(token).pending; }

class BarrierDecoder {
 public:
  explicit BarrierDecoder(Statement& statement) : statement_{statement} {
    statement.take_memory_hints();
    space_ = statement.take_space().value_or(Space::generic);
    statement.take_type();
  }

  void decode() {
    if (statement_.take("pending_count")) return plain(pending_in).emit(statement_);
    if (statement_.take("inval")) return void(statement_.operand(0));
    if (statement_.take("init")) return emit(initialise, 0, statement_.source(1, Type::u32));
    if (statement_.take_one_of({"test_wait", "try_wait"})) return decode_test();
    if (const auto kind = statement_.take_one_of({"arrive", "arrive_drop"})) return decode_arrival(kind == 1);
    const auto kind = statement_.take_one_of({"expect_tx", "complete_tx"});
    if (!kind) statement_.unsupported();
    emit(kind == 0 ? change<1, false> : change<-1, false>, 0, statement_.temporary(Type::b64), number(0),
         statement_.source(1, Type::u32));
  }

 private:
  Row number(U32 value) { return statement_.constant(value, Type::u32); }

  void emit(Handler handler, std::size_t address_operand, Row first, Row second = {}, Row third = {}) {
    const Address address = statement_.access_address(statement_.operand(address_operand), space_);
    address
        .apply_to(
            statement_.emit(handler, {address.base, first, second, third}, static_cast<U32>(address.space)))
        .synchronises = true;
  }

  void decode_test() {
    statement_.take("parity");
    // How long it may sleep makes no difference.
    if (statement_.operand_count() > 3) statement_.operand(3);
    emit(test, 1, statement_.destination(0, Type::pred), statement_.source(2, Type::u32));
  }

  void decode_arrival(bool drops) {
    statement_.take("noComplete");
    const bool expects = statement_.take("expect_tx");
    const Row given = statement_.operand_count() > 2 ? statement_.source(2, Type::u32) : number(1);
    emit(drops ? change<1, true> : change<1, false>, 1, statement_.destination(0, Type::b64),
         expects ? number(1) : given, expects ? given : number(0));
  }

  Statement& statement_;
  Space space_;
};

}  // namespace
}  // namespace memory_barriers

std::uint64_t change_barrier(Warp& warp, unsigned lane, Space space, U64 address, BarrierChange change) {
  using memory_barriers::kMostCount;
  using memory_barriers::State;
  std::byte* const place = warp.memory(space, address, sizeof(State), Access::update, lane);
  const State before = memory_barriers::load_state(place);
  const S64 pending = static_cast<S64>(before.pending) - change.arrivals;
  const S64 expected = static_cast<S64>(before.expected) - (change.drops ? change.arrivals : 0);
  const S64 bytes = static_cast<S64>(before.bytes) - kMostCount + change.bytes;
  if (pending < 0 || std::abs(bytes) > kMostCount) {
    warp.fault(KernelFault::Code::trap, lane,
               pending < 0 ? "arrived at an mbarrier more often than it expects"
                           : "made an mbarrier wait for more bytes than it can count");
  }
  const bool is_over = pending == 0 && bytes == 0;
  const State after{before.phase != U64{is_over}, static_cast<U64>(expected) & kMostCount,
                    static_cast<U64>(is_over ? expected : pending) & kMostCount,
                    static_cast<U64>(bytes + kMostCount) & (2 * kMostCount + 1), 0};
  std::memcpy(place, &after, sizeof after);
  if (Inspector* inspector = warp.grid().inspector) inspector->arrive(warp, Inspector::gate_of(place));
  return std::bit_cast<U64>(before);
}

bool decode_memory_barrier(Statement& statement) {
  if (statement.opcode() != "mbarrier") return false;
  memory_barriers::BarrierDecoder{statement}.decode();
  return true;
}

}  // namespace misfire::ptx
