#include "instructions/access.h"

#include "instructions/numbers.h"

#include <atomic>

namespace misfire::ptx {
namespace accesses {
namespace {

/// One load or store of a warp. A load may write to the row that holds its addresses, so each lane's address
/// is read before that lane is served.
template <class T, Access access>
class Transfer {
 public:
  Transfer(const Instruction& instruction, Registers registers, Warp& warp) noexcept
      : instruction_{instruction},
        registers_{registers},
        warp_{warp},
        bases_{registers.lanes<U64>(instruction.rows[0])},
        bytes_{sizeof(T) * instruction.elements} {
    if (access == Access::read && instruction.synchronises) warp.poll();
  }

  /// Shared memory, local memory or parameters.
  void in_own_memory(Mask active) const {
    const auto space = static_cast<Space>(instruction_.options);
    const std::span<std::byte> own = warp_.own_memory(space, access, 0);
    const std::size_t stride = space == Space::local ? warp_.local_stride() : 0;
    const auto size = static_cast<U32>(bytes_);
    const auto last = static_cast<U32>(own.size() - bytes_);
    U32 offsets[kLanes];
    Mask bad = own.size() < bytes_ ? kAllLanes : 0;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      offsets[lane] = static_cast<U32>(bases_[lane]) + static_cast<U32>(instruction_.immediate);
      bad |= kLaneBits[lane] & (0 - (Mask{offsets[lane] > last} | Mask{(offsets[lane] & (size - 1)) != 0}));
    }
    if ((bad & active) != 0) return lane_by_lane(active);
    for (unsigned element = 0; element < instruction_.elements; ++element) {
      Cell<T>* const cells = cells_of(element);
      std::byte* const start = own.data() + element * sizeof(T);
      const auto serve = [&](unsigned lane) { move(cells[lane], start + lane * stride + offsets[lane]); };
      if (active != kAllLanes) {
        for_each_lane(active, serve);
        continue;
      }
#pragma GCC unroll 8
      for (unsigned lane = 0; lane < kLanes; ++lane) serve(lane);
    }
  }

  /// Also for generic addresses: no page holds those of other spaces, so they end up lane by lane.
  void in_global_memory(Mask active) const {
    if (instruction_.synchronises) return lane_by_lane(active);
    U64 breaks = 0;
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < kLanes; ++lane) breaks |= (bases_[lane] - kSteps[lane]) ^ bases_[0];
    if (active == kAllLanes && breaks == 0 && instruction_.elements == 1) {
      const U64 address = bases_[0] + instruction_.immediate;
      std::byte* data =
          address % sizeof(T) == 0 ? warp_.try_global(address, kLanes * sizeof(T), access) : nullptr;
      if (data != nullptr) return move_all(cells_of(0), data);
    }
    run_by_run(active);
  }

 private:
  static constexpr std::array<U64, kLanes> kSteps = [] {
    std::array<U64, kLanes> steps{};
    for (unsigned lane = 0; lane < kLanes; ++lane) steps[lane] = lane * sizeof(T);
    return steps;
  }();

  static void move(Cell<T>& cell, std::byte* data) noexcept {
    T value{};
    if constexpr (access == Access::read) {
      std::memcpy(&value, data, sizeof value);
      cell = value;  // NOLINT(bugprone-signed-char-misuse): extending the sign is the point
    } else {
      value = static_cast<T>(cell);
      std::memcpy(data, &value, sizeof value);
    }
  }

  static void move_all(Cell<T>* __restrict cells, std::byte* __restrict data) noexcept {
    // Blocks go through an image in more strips at once than the processor's own prefetching follows.
    for (const std::uintptr_t ahead : {256U, 320U}) {
      __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(data) + ahead),
                         access == Access::write);
    }
    if constexpr (sizeof(T) < sizeof(Cell<T>)) {
      for (unsigned lane = 0; lane < kLanes; ++lane) move(cells[lane], data + lane * sizeof(T));
    } else if constexpr (access == Access::read) {
      copy_lanes<T>(cells, data);
    } else {
      copy_lanes<T>(data, cells);
    }
  }

  [[nodiscard]] Cell<T>* cells_of(unsigned element) const noexcept {
    return registers_.lanes<Cell<T>>(instruction_.rows[1 + element]);
  }

  void serve_lane(unsigned lane, std::byte* data) const noexcept {
    for (unsigned element = 0; element < instruction_.elements; ++element)
      move(cells_of(element)[lane], data + element * sizeof(T));
  }

  [[nodiscard]] std::byte* try_run(unsigned first, unsigned lanes) const {
    const U64 address = bases_[first] + instruction_.immediate;
    if ((address & (bytes_ - 1)) != 0) return nullptr;
    return warp_.try_global(address, lanes * bytes_, access);
  }

  /// Neighbouring lanes whose accesses follow each other are checked and recorded as one.
  [[gnu::noinline]] void run_by_run(Mask active) const {
    if (space_of(bases_[first_lane(active)] + instruction_.immediate) != Space::global)
      return lane_by_lane(active);
    if (access == Access::read && std::count(bases_, bases_ + kLanes, bases_[0]) == kLanes) {
      if (std::byte* data = try_run(0, 1))
        return for_each_lane(active, [&](unsigned lane) { serve_lane(lane, data); });
    }
    Mask follows = 0;
    for (unsigned lane = 1; lane < kLanes; ++lane)
      follows |= Mask{bases_[lane] == bases_[lane - 1] + bytes_} << lane;
    follows &= active & active << 1;
    for_each_lane(active & ~follows, [&](unsigned first) {
      const unsigned lanes = 1 + static_cast<unsigned>(std::countr_one(U64{follows} >> (first + 1)));
      std::byte* const data = try_run(first, lanes);
      if (data == nullptr) return lane_by_lane(static_cast<Mask>(low_bits(lanes) << first));
      for (unsigned element = 0; element < instruction_.elements; ++element) {
        Cell<T>* const cells = cells_of(element) + first;
        const std::size_t step = bytes_;
        for (unsigned index = 0; index < lanes; ++index)
          move(cells[index], data + index * step + element * sizeof(T));
      }
    });
  }

  [[gnu::noinline]] void lane_by_lane(Mask lanes) const {
    const auto space = static_cast<Space>(instruction_.options);
    for_each_lane(lanes, [&](unsigned lane) {
      std::byte* data = warp_.memory(space, bases_[lane] + instruction_.immediate, bytes_, access, lane);
      instruction_.synchronises&& warp_.grid().memory.is_shared_with_host() ? serve_in_order(lane, data)
                                                                            : serve_lane(lane, data);
    });
  }

  /// For a flag that a thread of the host may be using at this moment.
  void serve_in_order(unsigned lane, std::byte* data) const noexcept {
    for (unsigned element = 0; element < instruction_.elements; ++element) {
      const std::atomic_ref<T> word{reinterpret_cast<T*>(data)[element]};
      if constexpr (access == Access::read) {
        cells_of(element)[lane] = word.load();  // NOLINT(bugprone-signed-char-misuse): as in `move`
      } else {
        word.store(static_cast<T>(cells_of(element)[lane]));
      }
    }
  }

  const Instruction& instruction_;
  Registers registers_;
  Warp& warp_;
  const U64* bases_;
  std::size_t bytes_;
};

template <class T, Access access, bool is_own>
void transfer(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const Transfer<T, access> job{instruction, registers, warp};
  if constexpr (is_own) {
    job.in_own_memory(active);
  } else {
    job.in_global_memory(active);
  }
}

template <class T>
void load_parameter(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  for (unsigned element = 0; element < instruction.elements; ++element) {
    T value = 0;
    std::memcpy(&value, &warp.grid().parameters[instruction.immediate + element * sizeof value],
                sizeof value);
    lanes::fill<Cell<T>>(instruction.rows[1 + element], registers, active, value);
  }
}

template <class T, Access access>
Handler handler_for(Space space) {
  return window_of(space) != 0 ? vectorised<transfer<T, access, true>>()
                               : vectorised<transfer<T, access, false>>();
}

template <Access access>
Handler handler_for(std::size_t bytes, Space space) {
  if (bytes <= 2)
    return bytes == 1 ? handler_for<std::uint8_t, access>(space) : handler_for<U16, access>(space);
  return bytes == 4 ? handler_for<U32, access>(space) : handler_for<U64, access>(space);
}

}  // namespace
}  // namespace accesses

Handler access_handler(Access access, Type type, Space space) noexcept {
  if (access == Access::write) return accesses::handler_for<Access::write>(size_of(type), space);
  if (type == Type::s8) return accesses::handler_for<std::int8_t, Access::read>(space);
  if (type == Type::s16) return accesses::handler_for<S16, Access::read>(space);
  return accesses::handler_for<Access::read>(size_of(type), space);
}

Handler parameter_handler(Type type) noexcept {
  if (type == Type::s8) return accesses::load_parameter<std::int8_t>;
  if (type == Type::s16) return accesses::load_parameter<S16>;
  constexpr Handler kBySize[] = {accesses::load_parameter<std::uint8_t>, accesses::load_parameter<U16>,
                                 accesses::load_parameter<U32>, accesses::load_parameter<U64>};
  return kBySize[std::countr_zero(size_of(type))];
}

}  // namespace misfire::ptx
