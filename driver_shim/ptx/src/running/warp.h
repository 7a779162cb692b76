// 32 threads, and the paths that they have split into.
#pragma once

#include <misfire/ptx/execute.h>

#include "running/grid.h"

#include <algorithm>
#include <utility>

namespace misfire::ptx {

class Block;

enum class Access : std::uint8_t { read, write, update };

/// Lanes that are at the same place run together. Of paths that have split, the one that is furthest behind
/// runs first, so that they join again; one that polls or loops for long gives way, so that every thread gets
/// on.
class Warp {
 public:
  Warp(Grid& grid, Block& block, unsigned index) noexcept;

  // These are for handlers.

  /// The host bytes behind one lane's access, of a size that is a power of two. Faults unless the access is
  /// aligned and within bounds, and records it.
  [[nodiscard]] std::byte* memory(Space space, std::uint64_t address, std::size_t bytes, Access access,
                                  unsigned lane);

  /// As `memory`, for the accesses of several lanes that follow each other in global memory. It does not
  /// check their alignment, and gives null where it is not that simple.
  [[nodiscard]] std::byte* try_global(std::uint64_t address, std::size_t bytes, Access access) {
    Page* page = grid_.memory.find(address, bytes, instruction_->line);
    if (page == nullptr) return nullptr;
    const std::size_t offset = address - page->range.address;
    if (access == Access::write) {
      if (!page->is_writable) return nullptr;
      page->writes.add(offset, bytes);
      grid_.spin.has_stored = true;
    } else {
      if (page->has_unwritten && instruction_->computed_with != 0 && !grid_.computed_from_unwritten &&
          page->count_unwritten(offset, bytes) != 0) {
        return nullptr;
      }
      page->reads.add(offset, bytes);
    }
    return page->data + offset;
  }

  /// All of the block's shared memory, the kernel's parameters, or the lane's local memory.
  [[nodiscard]] std::span<std::byte> own_memory(Space space, Access access, unsigned lane) noexcept;
  /// How far apart the local memories of neighbouring lanes are.
  [[nodiscard]] std::size_t local_stride() const noexcept { return local_stride_; }

  /// Ends the launch. `what` completes "thread ... of block ...": "executed a trap".
  [[noreturn]] void fault(KernelFault::Code code, unsigned lane, const std::string& what) const;
  /// As `fault`, for an access out of bounds that has no address in global memory.
  [[noreturn]] void fault_for_overrun(unsigned lane, const std::string& what) const;

  /// The instruction may be waiting for another thread, which should get its turn soon.
  void poll() noexcept {
    patience_ = std::max(patience_ - kPollCost, 0);
    has_polled_ = true;
  }

  /// An atomic has read these bytes of global memory as a flag or a lock is read.
  void note_flag(std::uint64_t address, std::size_t bytes);

  /// In a collective: the lanes that have met, and what each brought. A predicate is 0 or 1.
  [[nodiscard]] Mask met() const noexcept { return met_; }
  [[nodiscard]] const std::array<std::uint64_t, kLanes>& exchange() const noexcept { return exchange_; }

  [[nodiscard]] Device& device() const noexcept { return grid_.device; }
  [[nodiscard]] Grid& grid() const noexcept { return grid_; }
  [[nodiscard]] Block& block() const noexcept { return block_; }
  [[nodiscard]] unsigned index() const noexcept { return index_; }
  [[nodiscard]] Extent thread_id(unsigned lane) const noexcept;
  [[nodiscard]] const Extent& block_id() const noexcept;

  // These are for the block.

  /// Puts the warp's threads at the start of the kernel.
  void reset() noexcept;
  /// Until it ends, waits or gives way. False if it could not run at all.
  bool run();
  [[nodiscard]] bool has_ended() const noexcept { return alive_ == 0; }
  /// Whether it gave way in a loop that polls, since this was last asked.
  [[nodiscard]] bool take_is_waiting() noexcept { return std::exchange(is_waiting_, false); }
  /// Lets the warp go on if it waits at that barrier.
  void pass_barrier(unsigned barrier);
  /// Faults on behalf of a warp that waits for threads which can never come.
  [[noreturn]] void fault_for_deadlock();

 private:
  /// Counted in backward branches.
  static constexpr int kPatience = 1 << 16;
  static constexpr int kPollCost = kPatience / 16;

  struct Path {
    enum class State : std::uint8_t { ready, gave_way, meeting, at_barrier };

    Frame* frame;
    const Instruction* next;
    Mask lanes;
    State state = State::ready;
    /// While meeting, the lanes that it waits for, or 0 for all that can come; at a barrier, its number.
    Mask awaited = 0;
  };

  // warp.cpp
  void start();
  [[nodiscard]] std::optional<Path> take_path();
  void add_path(const Path& path);
  [[nodiscard]] const Instruction* next_join(const Path& path) const noexcept;
  void follow(const Path& path);
  void divert(const Path& path);
  void jump(const Path& path, std::size_t target);
  void end_threads(const Path& path);
  void release(Frame& frame, Mask lanes);
  void spend(std::uint64_t instructions, Mask lanes);
  [[nodiscard]] KernelFault make_fault(KernelFault::Code code, unsigned lane, const std::string& what) const;

  // warp_calls.cpp
  void call(const Path& path);
  void call_builtin(const Path& path, const CallPlan& plan);
  void enter(const Path& path, const CallPlan& plan, const Routine& callee);
  void leave(const Path& path);
  void copy_slots(Mask lanes, const Frame& to, std::span<const Slot> targets, const Frame& from,
                  std::span<const Slot> sources);

  // warp_meetings.cpp
  void meet(Path path);
  void hold_meetings();
  [[nodiscard]] bool hold_open_meeting();
  void hold_meeting(Mask lanes);
  void bring(const Path& path);
  void run_handler(const Path& path);

  // warp_memory.cpp
  void reserve_local(std::size_t bytes);
  [[nodiscard]] std::byte* local_of(unsigned lane) noexcept { return local_.data() + lane * local_stride_; }
  void look_for_unwritten(const Page& page, Range access, Access kind);
  /// The bytes for an access out of bounds that hardware lets pass. It faults for any other.
  [[nodiscard]] std::byte* overrun(Space space, Range access, Access kind, unsigned lane);
  [[nodiscard]] KernelFault fault_for_access(Space space, Range access, Access kind, unsigned lane) const;

  Grid& grid_;
  Block& block_;
  unsigned index_;
  Mask alive_ = 0;
  bool has_started_ = false;
  bool has_polled_ = false;
  bool is_waiting_ = false;
  int patience_ = kPatience;
  /// All but the one that is running.
  std::vector<Path> paths_;
  const Frame* frame_ = nullptr;
  const Instruction* instruction_ = nullptr;
  std::vector<std::byte> local_;
  std::size_t local_stride_ = 0;
  Mask met_ = 0;
  std::array<std::uint64_t, kLanes> exchange_{};
};

}  // namespace misfire::ptx
