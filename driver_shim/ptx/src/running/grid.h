// What all the threads of one launch share.
#pragma once

#include "running/frames.h"
#include "running/global_memory.h"

namespace misfire::ptx {

/// What fresh shared and local memory hold: not zero, so that a kernel does not work by luck.
inline constexpr std::byte kUnsetByte{0xa5};

class Inspector;

struct Grid {
  /// A warp's x, y and z.
  using ThreadIds = std::array<std::array<std::uint32_t, kLanes>, 3>;

  Grid(const Code& kernel, const Launch& how, Device& on);

  [[nodiscard]] std::uint64_t elapsed() const noexcept {
    return instructions / kInstructionsPerNanosecond + waited;
  }

  /// The launch with parameters that last as long as this.
  [[nodiscard]] Launch own_launch() const noexcept;
  /// Of each block.
  [[nodiscard]] std::size_t shared_bytes() const noexcept;
  [[nodiscard]] Extent thread_id(unsigned warp, unsigned lane) const noexcept {
    return {thread_ids[warp][0][lane], thread_ids[warp][1][lane], thread_ids[warp][2][lane]};
  }
  /// Clusters are numbered, and so are the blocks in each, with x first.
  [[nodiscard]] Extent cluster_id(std::uint64_t number) const noexcept;
  [[nodiscard]] Extent block_id(const Extent& cluster, unsigned rank) const noexcept;

  [[nodiscard]] bool has_noted(Mistake::Kind kind) const noexcept;
  void note(Mistake::Kind kind, std::string message);

  /// Reading the clock moves it on by a small part of the time that has been waited so far. A kernel that
  /// spins on it therefore ends soon, however long it means to wait.
  [[nodiscard]] std::uint64_t read_clock();
  void renew_budget() noexcept;
  /// A warp has ended, so the launch is neither stuck nor waiting.
  void note_progress() noexcept {
    renew_budget();
    spin = {instructions};
  }
  /// What a thread is about to do may depend on the order in which blocks run.
  void require_order() {
    if (memory.is_ahead()) throw NeedsItsTurn{};
    depends_on_order = true;
  }

  static constexpr std::uint64_t kInstructionsPerNanosecond = 8;

  const Code& code;
  /// Its parameters are in `parameters`.
  const Launch launch;
  Device& device;
  GlobalMemory memory;
  FramePool frames;
  Extent cluster_shape;
  std::uint64_t clusters;
  unsigned block_threads;
  std::vector<ThreadIds> thread_ids;
  std::vector<std::byte> parameters;

  std::uint64_t instructions = 0;
  /// The count of instructions at which the launch times out. The end of a warp moves it on.
  std::uint64_t deadline;
  std::uint64_t waited = 0;  ///< nanoseconds
  std::optional<Range> computed_from_unwritten;
  std::string unwritten_reader;
  std::optional<KernelFault> overrun;
  std::vector<Mistake> mistakes;
  /// While there is one, every access goes through `Warp::memory`.
  Inspector* inspector = nullptr;
  /// What has been done in global memory since a warp last ended.
  struct Spin {
    std::uint64_t start = 0;
    bool has_read_flag = false;
    bool has_stored = false;
  } spin;
  bool has_signalled_host = false;
  bool depends_on_order = false;
  /// Stands for the bytes past the end of an allocation.
  alignas(32) std::array<std::byte, 32> nowhere{};
};

/// Such as "(3, 0, 0)".
[[nodiscard]] std::string triple(const Extent& id);
/// Such as "thread (3, 0, 0) of block (1, 0, 0)".
[[nodiscard]] std::string thread_name(const Extent& thread, const Extent& block);

}  // namespace misfire::ptx
