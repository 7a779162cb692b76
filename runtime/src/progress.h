// Which work is known to be complete, from the waits and queries that the runtime has seen succeed.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "timeline.h"

namespace misfire::detail {

/// The work on one stream up to some moment; with no stream, the work of the whole context.
struct Use {
  std::shared_ptr<Timeline> stream;
  Moment until = 0;
};

/// Whoever needs work to be complete reads the clock after that work was submitted. A wait advances the clock
/// before its driver call, and so covers every reading that is no later than the moment it got. Submissions
/// are not counted, since others can make them behind the runtime's back.
///
/// Safe to use from any thread.
class Progress {
 public:
  /// The most streams whose unfinished work one stream remembers following, which bounds the cost of a
  /// `follow`.
  static constexpr std::size_t kMostFollowed = 128;

  explicit Progress(std::pmr::memory_resource* memory) noexcept : memory_{memory} {}

  [[nodiscard]] Moment now() const noexcept { return clock_.load(); }

  /// Comes before the driver call that waits for `stream`, queries it or records an event on it.
  [[nodiscard]] Checkpoint checkpoint(const Timeline& stream) noexcept;
  /// The device has passed the checkpoint.
  void reach(Timeline& stream, const Checkpoint& checkpoint) noexcept;
  /// The driver has agreed that `stream`'s later work comes after `leader`'s checkpoint. With no host memory
  /// this is forgotten, which delays reuse and never hastens it.
  void follow(Timeline& stream, Timeline& leader, const Checkpoint& checkpoint) const noexcept;

  /// While this stays the same, so do the answers of `is_complete`.
  [[nodiscard]] std::uint64_t successful_waits() const noexcept { return waits_.load(); }

  [[nodiscard]] bool is_complete(const Use& use) const noexcept {
    return is_complete(use.stream.get(), use.until);
  }

  /// Stands for all the context's streams at once.
  Timeline whole_context;

 private:
  [[nodiscard]] bool is_complete(const Timeline* stream, Moment until) const noexcept {
    return until <= whole_context.completed.get() || (stream != nullptr && until <= stream->completed.get());
  }
  void add_part(FollowedWork& work, const FollowedWork::Part& part) const;

  std::pmr::memory_resource* const memory_;
  std::atomic<Moment> clock_{1};
  std::atomic<std::uint64_t> waits_{0};
};

}  // namespace misfire::detail
