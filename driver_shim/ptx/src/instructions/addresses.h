// The addresses of a warp's access. Row 0 and `immediate` give them.
#pragma once

#include "instructions/numbers.h"
#include "running/warp.h"

namespace misfire::ptx {

[[nodiscard]] inline U64 address_of_lane(const Instruction& instruction, Registers registers,
                                         unsigned lane) noexcept {
  return instruction.immediate + (instruction.has_narrow_address
                                      ? registers.lanes<U32>(instruction.rows[0])[lane]
                                      : registers.lanes<U64>(instruction.rows[0])[lane]);
}

/// The space in which all active lanes have their generic addresses, or `Space::generic` if there is none.
[[nodiscard]] inline Space common_space(const Instruction& instruction, Registers registers,
                                        Mask active) noexcept {
  const U64* bases = registers.lanes<U64>(instruction.rows[0]);
  const U64 first = bases[first_lane(active)] + instruction.immediate;
  const Space space = space_of(first);
  // No page of global memory holds an address of another space, so such a lane is found out later.
  if (space == Space::global) return space;
  const Mask others = lanes_where<8>(
      [&](unsigned lane) { return (bases[lane] + instruction.immediate) >> 32 != first >> 32; });
  return (others & active) == 0 ? space : Space::generic;
}

/// The place may lie past the end of the memory.
template <Access access>
void prefetch(const std::byte* start, std::size_t ahead) noexcept {
  __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(start) + ahead),
                     access == Access::write);
}

/// Whether each lane's value is `step` more than that of the lane before.
template <class Base>
[[nodiscard]] bool rise_by(const Base* values, Base step) noexcept {
  using Piece [[gnu::vector_size(32)]] = Base;
  using Words [[gnu::vector_size(32)]] = U64;
  constexpr unsigned kInPiece = sizeof(Piece) / sizeof(Base);
  if (values[kLanes - 1] != values[0] + (kLanes - 1) * step) return false;
  Piece expected{};
  if constexpr (kInPiece == 8) {
    expected = values[0] + Piece{0, 1, 2, 3, 4, 5, 6, 7} * step;
  } else {
    expected =
        values[0] + (Piece{0, ~U64{0}, 0, ~U64{0}} & step) + (Piece{0, 0, ~U64{0}, ~U64{0}} & 2 * step);
  }
  Words breaks{};
#pragma GCC unroll 8
  for (unsigned piece = 0; piece < kLanes / kInPiece; ++piece, expected += kInPiece * step)
    breaks |= reinterpret_cast<Words>(reinterpret_cast<const Piece*>(values)[piece] ^ expected);
  breaks |= __builtin_shufflevector(breaks, breaks, 2, 3, 0, 1);
  return (breaks[0] | breaks[1]) == 0;
}

/// The active lanes whose accesses of that size follow that of the active lane before.
[[nodiscard]] inline Mask followers(const U64* addresses, std::size_t bytes, Mask active) noexcept {
  using Four [[gnu::vector_size(32), gnu::aligned(8)]] = U64;
  Four before{};
  Four found{};
#pragma GCC unroll 8
  for (unsigned first = 0; first < kLanes; first += 4) {
    const Four given = *reinterpret_cast<const Four*>(addresses + first);
    const auto follows = given == __builtin_shufflevector(before, given, 3, 4, 5, 6) + bytes;
    found |= reinterpret_cast<Four>(follows) & Four{1, 2, 4, 8} << first;
    before = given;
  }
  return active & active << 1 & static_cast<Mask>(found[0] | found[1] | found[2] | found[3]);
}

/// Calls `visit(first, count)` for each run of a lane and its followers.
template <class Visit>
void for_each_run(Mask active, Mask follows, Visit visit) {
  for_each_lane(active & ~follows, [&](unsigned first) {
    visit(first, 1 + static_cast<unsigned>(std::countr_one(U64{follows} >> (first + 1))));
  });
}

/// Where the lanes' accesses lie in shared, local or parameter memory.
struct OwnOffsets {
  /// Each access has `bytes` bytes, which is a power of two, and the memory has `size`.
  OwnOffsets(const Instruction& instruction, Registers registers, Mask active, std::size_t bytes,
             std::size_t size) noexcept {
    const auto added = static_cast<U32>(instruction.immediate);
    const auto add_to = [&](const auto* bases) {
#pragma GCC unroll 8
      for (unsigned lane = 0; lane < kLanes; ++lane) at[lane] = static_cast<U32>(bases[lane]) + added;
    };
    if (instruction.has_narrow_address) {
      add_to(registers.lanes<U32>(instruction.rows[0]));
    } else {
      add_to(registers.lanes<U64>(instruction.rows[0]));
    }
    if (active != kAllLanes) {
      for (unsigned lane = 0; lane < kLanes; ++lane) at[lane] &= 0 - U32{(active & kLaneBits[lane]) != 0};
    }
    U32 highest = 0;
    U32 all_bits = 0;
#pragma GCC unroll 8
    for (const U32 offset : at) {
      highest = std::max(highest, offset);
      all_bits |= offset;
    }
    are_sound = highest + bytes <= size && (all_bits & (bytes - 1)) == 0;
  }

  /// 0 for a lane that is not active.
  alignas(32) U32 at[kLanes];
  /// Whether all are aligned and within bounds.
  bool are_sound;
};

}  // namespace misfire::ptx
