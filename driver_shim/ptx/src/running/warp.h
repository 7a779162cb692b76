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
    return try_page(find_page(address, bytes), address, bytes, access);
  }
  /// Its two steps.
  [[nodiscard]] Page* find_page(std::uint64_t address, std::size_t bytes) {
    return grid_.memory.find(address, bytes, instruction_->line);
  }
  [[nodiscard]] std::byte* try_page(Page* page, std::uint64_t address, std::size_t bytes, Access access) {
    if (page == nullptr || grid_.inspector != nullptr) return nullptr;
    const std::size_t offset = address - page->range.address;
    if (access == Access::write) {
      if (!page->is_writable) return nullptr;
      grid_.spin.has_stored = true;
      return grid_.memory.write(*page, offset, bytes);
    }
    if (page->has_unwritten && instruction_->computed_with != 0 && !grid_.computed_from_unwritten &&
        page->may_be_unwritten(offset, bytes)) {
      return nullptr;
    }
    return grid_.memory.read(*page, offset, bytes);
  }

  /// Reads or writes `bytes.size()` bytes of any space. It is checked as accesses of `unit` bytes would be.
  void transfer(Space space, std::uint64_t address, std::span<std::byte> bytes, std::size_t unit,
                Access access, unsigned lane);

  /// All of the block's shared memory, the kernel's parameters, or the lane's local memory. Shared
  /// memory is empty here while accesses to it have to go through `memory`.
  [[nodiscard]] std::span<std::byte> own_memory(Space space, Access access, unsigned lane) noexcept {
    if (space == Space::shared) return shared_.first(grid_.inspector == nullptr ? shared_.size() : 0);
    if (space == Space::local) return {local_of(lane), frame_->local_end()};
    return access == Access::read ? grid_.parameters : std::span<std::byte>{};
  }
  /// How far apart the local memories of neighbouring lanes are.
  [[nodiscard]] std::size_t local_stride() const noexcept { return local_stride_; }

  /// Names the thread and its line. `what` completes "thread ... of block ...": "executed a trap".
  [[nodiscard]] std::string describe(unsigned lane, const std::string& what) const;
  /// Ends the launch. `what` is as for `describe`.
  [[noreturn]] void fault(KernelFault::Code code, unsigned lane, const std::string& what) const;
  /// As `fault`, for an access out of bounds that has no address in global memory.
  [[noreturn]] void fault_for_overrun(unsigned lane, const std::string& what) const;

  /// The instruction may be waiting for another thread, which should get its turn soon.
  void poll() noexcept {
    patience_ = std::max(patience_ - kPollCost, 0);
    has_polled_ = true;
  }
  /// The instruction is waiting for a thread of the same cluster, which gets its turn at the next loop.
  void wait_within_cluster() noexcept {
    patience_ = 0;
    waits_within_cluster_ = true;
  }
  void arrive_at_cluster_barrier(Mask lanes);

  /// How much of the stack the lane has taken with alloca in this call.
  [[nodiscard]] std::size_t allocated_on_stack(unsigned lane) const noexcept;
  /// Makes it that much, and faults if the stack has no room.
  void allocate_on_stack(unsigned lane, std::size_t bytes);
  /// The local address at which the call's allocations start.
  [[nodiscard]] std::size_t stack_allocations_start() const noexcept {
    return frame_->local_start + frame_->routine->local_bytes;
  }

  [[nodiscard]] const Row* listed_rows(const Instruction& instruction) const noexcept {
    return &frame_->routine->listed_rows[instruction.first_listed];
  }

  /// An atomic has read these bytes of global memory as a flag or a lock is read.
  void note_flag(std::uint64_t address, std::size_t bytes);

  /// In a collective: the lanes that have met, and what each brought. Other lanes have 0. Predicates are
  /// in `votes`.
  [[nodiscard]] Mask met() const noexcept { return met_; }
  [[nodiscard]] const std::array<std::uint64_t, kLanes>& exchange() const noexcept { return exchange_; }
  [[nodiscard]] Mask votes() const noexcept { return votes_; }

  [[nodiscard]] Device& device() const noexcept { return grid_.device; }
  [[nodiscard]] Grid& grid() const noexcept { return grid_; }
  [[nodiscard]] Block& block() const noexcept { return block_; }
  [[nodiscard]] unsigned index() const noexcept { return index_; }
  [[nodiscard]] Extent thread_id(unsigned lane) const noexcept { return grid_.thread_id(index_, lane); }
  [[nodiscard]] const Extent& block_id() const noexcept;

  // These are for the block.

  /// Puts the warp's threads at the start of the kernel.
  void reset() noexcept;
  /// Until it ends, waits or gives way. False if it could not run at all.
  bool run();
  [[nodiscard]] bool has_ended() const noexcept { return alive_ == 0; }
  /// Whether it gave way in a loop that polls, since this was last asked.
  [[nodiscard]] bool take_is_waiting() noexcept { return std::exchange(is_waiting_, false); }
  [[nodiscard]] bool waits_at(unsigned barrier) const noexcept {
    return std::ranges::any_of(paths_, [&](const Path& path) {
      return path.state == Path::State::at_barrier && path.awaited == barrier;
    });
  }
  /// Lets the warp go on if it waits at that barrier.
  void pass_barrier(unsigned barrier) {
    for (Path& path : paths_) {
      if (path.state != Path::State::at_barrier || path.awaited != barrier) continue;
      if (path.next->run != nullptr) run_handler(path);
      ++path.next;
      path.state = Path::State::ready;
    }
  }
  /// As `pass_barrier`. Gives the number of its threads that the next phase waits for.
  [[nodiscard]] unsigned pass_cluster_barrier();
  /// Faults on behalf of a warp that waits for threads which can never come.
  [[noreturn]] void fault_for_deadlock();

 private:
  /// Counted in backward branches.
  static constexpr int kPatience = 1 << 16;
  static constexpr int kPollCost = kPatience / 16;
  /// The number at which a path waits for the cluster.
  static constexpr unsigned kClusterBarrier = ~0U;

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
  /// Gives whether any path could run.
  bool run_split();
  [[nodiscard]] std::optional<Path> take_path();
  void add_path(const Path& path);
  [[nodiscard]] const Instruction* next_join(const Frame& frame) const noexcept;
  void follow(Frame& frame, const Instruction* at, Mask lanes);
  void divert(const Path& path);
  void jump(const Path& path, std::size_t target);
  void end_threads(const Path& path);
  void release(Frame& frame, Mask lanes);
  [[noreturn]] void fault_for_budget(Mask lanes) const;
  [[noreturn]] void fault_for_barrier(const Instruction& instruction, unsigned lane, unsigned barrier,
                                      unsigned expected);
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
  /// What each of those lanes has done so far comes before what the others do next.
  void note_meeting(Mask lanes);
  /// Among the paths of those lanes.
  void look_for_divergence(Mask lanes);
  /// For all live lanes.
  void wait_at_barrier(Frame& frame, const Instruction& instruction);
  void arrive_at_barrier(Registers registers, const Instruction& instruction, unsigned lane, Mask lanes,
                         Mask votes);
  void wait_for_cluster(const Path& path);
  void bring(const Path& path);
  void run_handler(const Path& path);

  // warp_memory.cpp
  void reserve_local(std::size_t bytes);
  [[nodiscard]] std::byte* local_of(unsigned lane) noexcept { return local_.data() + lane * local_stride_; }
  /// For an address past the block's own shared memory.
  [[nodiscard]] std::byte* distant_shared(Range access, Access kind, unsigned lane);
  /// For an access within bounds.
  [[nodiscard]] std::byte* shared_of(Block& owner, Range access, Access kind, unsigned lane);
  void look_for_unwritten(const Page& page, Range access, Access kind, unsigned lane);
  /// The bytes for an access out of bounds that hardware lets pass. It faults for any other.
  [[nodiscard]] std::byte* overrun(Space space, Range access, Access kind, unsigned lane);
  [[nodiscard]] KernelFault fault_for_access(Space space, Range access, Access kind, unsigned lane) const;

  Grid& grid_;
  Block& block_;
  std::span<std::byte> shared_;
  unsigned index_;
  Mask alive_ = 0;
  bool has_started_ = false;
  bool has_polled_ = false;
  bool waits_within_cluster_ = false;
  bool is_waiting_ = false;
  /// The lanes that have arrived at the cluster's barrier in this phase.
  Mask at_cluster_barrier_ = 0;
  int patience_ = kPatience;
  /// All but the one that is running.
  std::vector<Path> paths_;
  Frame* frame_ = nullptr;
  const Instruction* instruction_ = nullptr;
  std::vector<std::byte> local_;
  std::size_t local_stride_ = 0;
  Mask met_ = 0;
  Mask votes_ = 0;
  std::array<std::uint64_t, kLanes> exchange_{};
};

}  // namespace misfire::ptx
