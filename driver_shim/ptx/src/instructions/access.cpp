#include "instructions/access.h"

#include "instructions/addresses.h"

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
        bytes_{sizeof(T) * instruction.elements} {}

  /// Shared memory, local memory or parameters.
  void in_own_memory(Mask active) const { serve_own(static_cast<Space>(instruction_.options), active); }

  /// Also for generic addresses.
  void in_global_memory(Mask active) const {
    const bool is_one_run = active == kAllLanes && !instruction_.synchronises && rise_by(bases_, bytes_);
    if (std::byte* data = is_one_run ? try_run(0, kLanes) : nullptr) {
      // Blocks go through an image in more strips at once than the processor's own prefetching follows.
      for (std::size_t line = 0; line < kLanes * bytes_; line += 64)
        prefetch<access>(data, bytes_ * 2 * kLanes + line);
      return move_all(data);
    }
    vectorised<run_by_run>()(instruction_, registers_, active, warp_);
  }

 private:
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

  static void move_eight(Cell<T>* __restrict cells, std::byte* __restrict data) noexcept {
    for (unsigned lane = 0; lane < 8; ++lane) move(cells[lane], data + lane * sizeof(T));
  }

  void serve_own(Space space, Mask active) const {
    const std::span<std::byte> own = warp_.own_memory(space, access, 0);
    OwnOffsets offsets{instruction_, registers_, active, bytes_, own.size()};
    if (!offsets.are_sound) return lane_by_lane(active);
    if (space != Space::local && active == kAllLanes) {
      if (rise_by(offsets.at, static_cast<U32>(bytes_))) return move_all(&own[offsets.at[0]]);
      if (access == Access::read && rise_by(offsets.at, 0U)) return broadcast(&own[offsets.at[0]], active);
    } else if (space == Space::local) {
      for (U32 lane = 0; lane < kLanes; ++lane)
        offsets.at[lane] += lane * static_cast<U32>(warp_.local_stride());
    }
    if (active == kAllLanes && instruction_.elements == 1) {
      Cell<T>* __restrict const cells = cells_of(0);
#pragma GCC unroll 8
      for (unsigned lane = 0; lane < kLanes; ++lane) move(cells[lane], &own[offsets.at[lane]]);
      return;
    }
    with_elements([&]<unsigned count>(const std::array<Cell<T>*, count> cells) {
      for_each_lane(active, [&](unsigned lane) { move_lane(cells, lane, &own[offsets.at[lane]]); });
    });
  }

  /// Calls `serve(cells)` with the cells of each element.
  template <class Serve>
  void with_elements(Serve serve) const {
    if (instruction_.elements == 1) return serve.template operator()<1>({cells_of(0)});
    if (instruction_.elements == 2) return serve.template operator()<2>({cells_of(0), cells_of(1)});
    serve.template operator()<4>({cells_of(0), cells_of(1), cells_of(2), cells_of(3)});
  }

  template <std::size_t count>
  static void move_lane(const std::array<Cell<T>*, count>& cells, unsigned lane, std::byte* data) noexcept {
#pragma GCC unroll 4
    for (unsigned element = 0; element < count; ++element)
      move(cells[element][lane], data + element * sizeof(T));
  }

  /// Through a copy, since rows may be the same.
  template <unsigned count>
  void move_vectors(std::byte* data) const noexcept {
    Cell<T> cells[count][kLanes];
    for (unsigned element = 0; access == Access::write && element < count; ++element)
      copy_lanes<Cell<T>>(cells[element], cells_of(element));
    for (unsigned lane = 0; lane < kLanes; ++lane) {
#pragma GCC unroll 4
      for (unsigned element = 0; element < count; ++element)
        move(cells[element][lane], data + (lane * count + element) * sizeof(T));
    }
    for (unsigned element = 0; access == Access::read && element < count; ++element)
      copy_lanes<Cell<T>>(cells_of(element), cells[element]);
  }

  /// For all lanes, whose accesses follow each other.
  void move_all(std::byte* data) const noexcept {
    if (instruction_.elements != 1)
      return instruction_.elements == 2 ? move_vectors<2>(data) : move_vectors<4>(data);
    if constexpr (sizeof(T) < sizeof(Cell<T>)) {
      move_vectors<1>(data);
    } else if constexpr (access == Access::read) {
      copy_lanes<T>(cells_of(0), data);
    } else {
      copy_lanes<T>(data, cells_of(0));
    }
  }

  void broadcast(std::byte* data, Mask active) const noexcept {
    for (unsigned element = 0; element < instruction_.elements; ++element) {
      Cell<T> value{};
      move(value, data + element * sizeof(T));
      lanes::fill(instruction_.rows[1 + element], registers_, active, value);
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

  static void run_by_run(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
    const Transfer job{instruction, registers, warp};
    const bool is_generic = static_cast<Space>(instruction.options) == Space::generic;
    const Space space = is_generic ? common_space(instruction, registers, active) : Space::global;
    if (window_of(space) != 0) return job.serve_own(space, active);
    space == Space::global && !instruction.synchronises ? job.serve_runs(active) : job.lane_by_lane(active);
  }

  /// Neighbouring lanes whose accesses follow each other are checked and recorded as one.
  void serve_runs(Mask active) const {
    if (const unsigned first = first_lane(active);
        access == Access::read && (active & ~lanes_with(bases_, bases_[first])) == 0) {
      if (std::byte* data = try_run(first, 1)) return broadcast(data, active);
    }
    with_elements([&]<unsigned count>(const std::array<Cell<T>*, count> cells) {
      constexpr std::size_t kBytes = count * sizeof(T);
      const Mask follows = followers(bases_, kBytes, active);
      if (follows == 0) return serve_apart(cells, active);
      for_each_run(active, follows, [&](unsigned first, unsigned lanes) {
        std::byte* data = try_run(first, lanes);
        if (data == nullptr) return lane_by_lane(static_cast<Mask>(low_bits(lanes) << first));
        for (; count == 1 && lanes >= 8; first += 8, lanes -= 8, data += 8 * sizeof(T))
          move_eight(cells[0] + first, data);
        for (unsigned index = 0; index < lanes; ++index)
          move_lane(cells, first + index, data + index * kBytes);
      });
    });
  }

  template <std::size_t count>
  void serve_apart(const std::array<Cell<T>*, count>& cells, Mask active) const {
    constexpr std::size_t kBytes = count * sizeof(T);
    const U64 added = instruction_.immediate;
    Page* page = nullptr;
    for_each_lane(active, [&, bases = bases_, &warp = warp_](unsigned lane) {
      const U64 address = bases[lane] + added;
      if (page == nullptr || !page->holds(address, kBytes)) page = warp.find_page(address, kBytes);
      std::byte* const data = address % kBytes == 0 ? warp.try_page(page, address, kBytes, access) : nullptr;
      data != nullptr ? move_lane(cells, lane, data) : lane_by_lane(kLaneBits[lane]);
    });
  }

  [[gnu::noinline]] void lane_by_lane(Mask lanes) const {
    const auto space = static_cast<Space>(instruction_.options);
    for_each_lane(lanes, [&](unsigned lane) {
      std::byte* data =
          warp_.memory(space, address_of_lane(instruction_, registers_, lane), bytes_, access, lane);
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
  if (access == Access::read && instruction.synchronises) warp.poll();
  if constexpr (is_own) {
    job.in_own_memory(active);
  } else {
    job.in_global_memory(active);
  }
}

/// For all lanes, where the words of each four follow each other, as in a scan or a padded tile. False if it
/// is not so.
template <Access access>
bool move_fours(U32* cells, const U32* bases, U32 added, std::span<std::byte> shared) {
  using Eight [[gnu::vector_size(32)]] = U32;
  constexpr std::size_t kBytes = 4 * sizeof(U32);
  if (shared.size() < kBytes) return false;
  Eight faults{};
#pragma GCC unroll 4
  for (unsigned lane = 0; lane < kLanes; lane += 8) {
    const Eight at = *reinterpret_cast<const Eight*>(bases + lane) + added;
    const Eight firsts = __builtin_shufflevector(at, at, 0, 0, 0, 0, 4, 4, 4, 4);
    faults |= (at ^ (firsts + Eight{0, 4, 8, 12, 0, 4, 8, 12})) | (at & 3) |
              reinterpret_cast<Eight>(firsts > static_cast<U32>(shared.size() - kBytes));
  }
  const auto words = std::bit_cast<std::array<U64, 4>>(faults);
  if ((words[0] | words[1] | words[2] | words[3]) != 0) return false;
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kLanes; lane += 4) {
    void* const place = &shared[bases[lane] + added];
    access == Access::read ? std::memcpy(cells + lane, place, kBytes)
                           : std::memcpy(place, cells + lane, kBytes);
  }
  return true;
}

/// Kernels spend much of their time on these, so the usual patterns have a handler with little else in it.
template <Access access>
void transfer_shared_word(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const U32* const bases = registers.lanes<U32>(instruction.rows[0]);
  U32* const cells = registers.lanes<U32>(instruction.rows[1]);
  const auto added = static_cast<U32>(instruction.immediate);
  const U32 first = bases[0] + added;
  const std::span<std::byte> shared = warp.own_memory(Space::shared, access, 0);
  if (active == kAllLanes && first % sizeof(U32) == 0 && first + sizeof(U32) <= shared.size()) {
    if (access == Access::read && instruction.synchronises) warp.poll();
    if (first + kLanes * sizeof(U32) <= shared.size() && rise_by(bases, U32{sizeof(U32)}))
      return access == Access::read ? copy_lanes<U32>(cells, &shared[first])
                                    : copy_lanes<U32>(&shared[first], cells);
    if (access == Access::read && rise_by(bases, 0U)) {
      const U32 word = *reinterpret_cast<const U32*>(&shared[first]);
#pragma GCC unroll 8
      for (unsigned lane = 0; lane < kLanes; ++lane) cells[lane] = word;
      return;
    }
    if (move_fours<access>(cells, bases, added, shared)) return;
  }
  vectorised<transfer<U32, access, true>>()(instruction, registers, active, warp);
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

Handler shared_word_handler(Access access) noexcept {
  return access == Access::read ? vectorised<accesses::transfer_shared_word<Access::read>>()
                                : vectorised<accesses::transfer_shared_word<Access::write>>();
}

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
