// Decoded functions. A warp runs each instruction for its 32 lanes at once, on rows of registers.
#pragma once

#include <misfire/ptx/program.h>

#include <array>
#include <bit>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

namespace misfire::ptx {

class Warp;

inline constexpr unsigned kLanes = 32;

/// A bit for each lane.
using Mask = std::uint32_t;
inline constexpr Mask kAllLanes = ~Mask{0};

/// Of a mask that is not empty.
[[nodiscard]] constexpr unsigned first_lane(Mask lanes) noexcept {
  return static_cast<unsigned>(std::countr_zero(lanes));
}

[[nodiscard]] constexpr unsigned count_lanes(Mask lanes) noexcept {
  // The count is a call where the processor is not known.
  return lanes == kAllLanes ? kLanes : static_cast<unsigned>(std::popcount(lanes));
}

/// Calls `visit(lane)` for each lane of the mask, in ascending order.
template <class Visit>
void for_each_lane(Mask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_lane(lanes));
}

template <class Bits>
inline constexpr std::array<Bits, kLanes> kLaneBitsAs = [] {
  std::array<Bits, kLanes> bits{};
  for (unsigned lane = 0; lane < kLanes; ++lane) bits[lane] = Bits{1} << lane;
  return bits;
}();
inline constexpr const std::array<Mask, kLanes>& kLaneBits = kLaneBitsAs<Mask>;

/// The lanes for which `test(lane)` holds. It is asked for every lane, in a loop that vectorises best if what
/// it compares has that many bytes.
template <std::size_t bytes = 4, class Test>
[[nodiscard]] Mask lanes_where(Test test) {
  using Bits = std::conditional_t<bytes == 8, std::uint64_t, Mask>;
  Bits lanes = 0;
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kLanes; ++lane)
    lanes |= kLaneBitsAs<Bits>[lane] & (Bits{0} - Bits{test(lane)});
  return static_cast<Mask>(lanes);
}

template <class Value>
[[nodiscard]] Mask lanes_with(const Value* values, Value value) {
  return lanes_where<sizeof value>([&](unsigned lane) { return values[lane] == value; });
}

/// Calls `visit(value, lanes)` for each set of the lanes that have the same value.
template <class Value, class Visit>
void for_each_group(const Value* values, Mask lanes, Visit visit) {
  while (lanes != 0) {
    const Value value = values[first_lane(lanes)];
    const Mask group = lanes_with(values, value);
    visit(value, group & lanes);
    lanes &= ~group;
  }
}

/// Where a register lies in its frame, in bytes. A predicate is one `Mask`. A 64-bit register has 8 bytes a
/// lane and any other has 4, of which a narrower type reads the low ones. Constants have rows too.
enum class Row : std::uint32_t {};

/// A predicate that is always true.
inline constexpr Row kTrueRow{0};

/// One call's registers.
class Registers {
 public:
  static constexpr std::size_t kAlignment = 64;

  explicit Registers(std::byte* start) noexcept : start_{start} {}

  /// `Cell` has the size of the row's lanes.
  template <class Cell>
  [[nodiscard]] Cell* lanes(Row row) const noexcept {
    static_assert(sizeof(Cell) == 4 || sizeof(Cell) == 8);
    return reinterpret_cast<Cell*>(start_ + static_cast<std::uint32_t>(row));
  }
  [[nodiscard]] Mask& predicate(Row row) const noexcept { return *lanes<Mask>(row); }

  void set_predicate(Row row, Mask active, Mask value) const noexcept {
    predicate(row) = (predicate(row) & ~active) | (value & active);
  }

 private:
  std::byte* start_;
};

struct Instruction;

/// Runs an instruction for the active lanes, of which there is at least one. It changes no other lane.
using Handler = void (*)(const Instruction& instruction, Registers registers, Mask active, Warp& warp);

/// What the warp has to do for an instruction, besides calling its handler.
enum class Flow : std::uint8_t {
  next,
  branch,          ///< to instruction `immediate`
  indexed_branch,  ///< by row 0, through `Routine::branch_tables[immediate]`
  call,            ///< as `Routine::calls[immediate]` says; if indirect, to row 0
  leave,           ///< returns from the function
  exit,
  /// The lanes named by row 0 meet first, or with 0 all that can. The handler then finds each one's row 1 in
  /// `Warp::exchange`.
  collective,
  /// The warp meets, and then arrives at barrier row 2 of row 3 threads (0 for the block) with predicate
  /// row 1. For `barrier`, the handler runs once that is complete. `immediate` is 1 if all its lanes have
  /// to come to this very instruction.
  barrier,
  barrier_arrival,
  /// Lanes that have arrived at the cluster's barrier wait until it opens.
  cluster_wait,
  /// All live lanes come to this very instruction. Its handler then runs once, and may use every lane.
  whole_warp
};

enum class Width : std::uint8_t { predicate, narrow, wide };

struct Instruction {
  static constexpr std::size_t kMaxRows = 10;

  Handler run = nullptr;
  Row guard = kTrueRow;
  Mask guard_flip = 0;
  Flow flow = Flow::next;
  /// It has no guard, and only its handler is to be called.
  bool is_plain = false;
  Width exchanged = Width::narrow;  ///< of row 1, for a collective
  /// For a load: a bit for each element whose value is used for more than storing it.
  std::uint8_t computed_with = 0;
  std::uint8_t elements = 1;  ///< of a load or a store
  std::uint32_t line = 0;
  std::array<Row, kMaxRows> rows{};
  /// For an access to memory: it is meant to meet those of other threads. Of atomics, sums do not have it.
  bool synchronises = false;
  /// For an access to shared or local memory: the row of its addresses is narrow.
  bool has_narrow_address = false;
  /// Where the rows start in `Routine::listed_rows`, for an instruction that has too many for `rows`.
  std::uint32_t first_listed = 0;
  /// These two are the handler's own.
  std::uint32_t options = 0;
  std::uint64_t immediate = 0;
};

/// A part of a function's local memory, from the start of its frame.
struct Slot {
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

/// A function that the driver provides, run for one lane.
using Builtin = std::uint64_t (*)(Warp& warp, unsigned lane, std::span<const std::uint64_t> arguments);

struct Routine;

struct CallPlan {
  /// With neither of these, the call is indirect.
  const Routine* callee = nullptr;
  Builtin builtin = nullptr;
  std::vector<Slot> arguments;
  std::vector<Slot> results;
};

struct Routine {
  struct Constant {
    Row row;
    Width width;
    std::uint64_t bits;
    /// The bits count from the start of dynamic shared memory, which is known only once all is decoded.
    bool in_dynamic_shared = false;
  };

  /// Where in the source the instructions from a line of PTX on come from. The place may be empty.
  struct Origin {
    std::uint32_t ptx_line;
    std::string place;
  };

  std::size_t index = 0;  ///< in `Code::routines`
  std::string name;
  /// The last one never falls through.
  std::vector<Instruction> instructions;
  std::vector<Origin> origins;
  std::vector<Constant> constants;
  /// Run once for each new frame, with all lanes, after the constants are in place.
  std::vector<Instruction> set_up;
  std::size_t register_bytes = 0;
  /// A wide row that holds the local address of the frame.
  Row frame_pointer{};
  std::size_t local_bytes = 0;
  std::size_t own_local_bytes = 0;  ///< without parameters and the arguments of calls
  std::size_t local_alignment = 16;
  std::vector<Slot> parameters;
  std::vector<Slot> results;
  std::vector<CallPlan> calls;
  std::vector<Row> listed_rows;
  std::vector<std::vector<std::size_t>> branch_tables;
  /// Why it has no instructions. Only a function that no direct call leads to can be left like this.
  std::optional<Error> refusal;
};

/// A kernel, which comes first, and the functions that it may call.
struct Code {
  std::deque<Routine> routines;
  std::unordered_map<std::uint64_t, const Routine*> by_address;
  std::size_t static_shared_bytes = 0;
  std::size_t dynamic_shared_start = 0;
  /// Its target is from before the lanes of a warp could run apart, and later GPUs keep that promise for it.
  bool has_lanes_in_step = false;
};

/// Such as "sum.cu:12", or "PTX line 31" where the text has no line information.
[[nodiscard]] std::string place_of(const Code& code, const Instruction& instruction);

inline constexpr std::size_t kMaxLocalBytes = std::size_t{512} << 10;
inline constexpr std::size_t kMaxSharedBytes = std::size_t{228} << 10;

/// Where a space other than global memory appears among generic addresses. No host or device pointer is this
/// high.
[[nodiscard]] constexpr std::uint64_t window_of(Space space) noexcept {
  const bool has_window = space == Space::shared || space == Space::local || space == Space::param;
  return has_window ? std::uint64_t{static_cast<std::uint8_t>(space)} << 56 : 0;
}

[[nodiscard]] constexpr Space space_of(std::uint64_t generic_address) noexcept {
  const auto space = static_cast<Space>(generic_address >> 56);
  return window_of(space) != 0 && generic_address >> 32 == window_of(space) >> 32 ? space : Space::global;
}

/// An address in shared memory has one more than a block's rank above these bits, or 0 for the block that
/// uses it.
inline constexpr unsigned kSharedOffsetBits = 24;
inline constexpr std::uint32_t kSharedOffsetMask = (std::uint32_t{1} << kSharedOffsetBits) - 1;

}  // namespace misfire::ptx
