// The registers of the calls in progress.
#pragma once

#include <memory>

#include "running/code.h"

namespace misfire::ptx {

/// One call, for the lanes that made it together.
struct Frame {
  struct alignas(Registers::kAlignment) Line {
    std::byte bytes[Registers::kAlignment];
  };

  [[nodiscard]] Registers registers() noexcept { return Registers{storage.front().bytes}; }
  [[nodiscard]] std::size_t local_end() const noexcept {
    return local_start + routine->local_bytes + grown_bytes;
  }

  const Routine* routine = nullptr;
  std::vector<Line> storage;
  Frame* caller = nullptr;
  const Instruction* call = nullptr;
  unsigned depth = 0;
  std::size_t local_start = 0;
  /// What each lane has taken with alloca, and the most of those. The list is empty until one has.
  std::vector<std::size_t> allocated;
  std::size_t grown_bytes = 0;
  /// The least that this call and its callers would take of a stack on hardware.
  std::size_t stack_bytes = 0;
  /// Those that have neither returned nor exited.
  Mask lanes = 0;
};

/// Hands out the most recently used frame, which is still in the cache and still has its constants.
class FramePool {
 public:
  explicit FramePool(const Code& code) : idle_(code.routines.size()) {}

  /// Null once the frames of one launch would take more memory than is reasonable.
  [[nodiscard]] Frame* take(const Routine& routine, Warp& warp);
  void give_back(Frame& frame) { idle_[frame.routine->index].push_back(&frame); }

  [[nodiscard]] bool has_room_to_spare() const noexcept { return bytes_ < kMaxBytes / 2; }

 private:
  static constexpr std::size_t kMaxBytes = std::size_t{1} << 30;

  std::vector<std::unique_ptr<Frame>> all_;
  std::vector<std::vector<Frame*>> idle_;
  std::size_t bytes_ = 0;
};

}  // namespace misfire::ptx
