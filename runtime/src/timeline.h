// What the runtime knows of one stream.
#pragma once

#include <misfire/runtime/detail/checkpoint.h>

#include <cuda.h>

#include <atomic>
#include <memory>
#include <memory_resource>
#include <optional>
#include <vector>

#include "spin_lock.h"

namespace misfire::detail {

/// A moment that any thread may move, and only forwards.
class Watermark {
 public:
  [[nodiscard]] Moment get() const noexcept { return value_.load(); }

  void raise_to(Moment moment) noexcept {
    Moment seen = value_.load();
    while (seen < moment && !value_.compare_exchange_weak(seen, moment)) {
    }
  }

 private:
  std::atomic<Moment> value_{0};
};

/// The work of other streams that a stream comes after. It never changes once it is shared. Its references
/// are weak, since two streams may follow each other.
struct FollowedWork {
  struct Part {
    std::weak_ptr<Timeline> stream;
    Moment until;
  };

  std::pmr::vector<Part> parts;
};

/// An event that the runtime records for itself, to learn of progress on a stream that is never idle.
struct Marker {
  CUevent event = nullptr;
  /// Set from the event's record until it is seen to be complete.
  std::optional<Checkpoint> pending;
};

/// Its address is the stream's identity: the driver reuses the handle of a destroyed stream, but this lives
/// as long as anything refers to it.
class Timeline : public std::enable_shared_from_this<Timeline> {
 public:
  // These two never change once the timeline is shared.
  CUstream handle = nullptr;
  /// Whether the stream came from `Stream::create`.
  bool is_ours = false;

  Watermark completed;

  mutable SpinLock followed_lock;
  std::shared_ptr<const FollowedWork> followed MISFIRE_GUARDED_BY(followed_lock);

  /// Held while the device is asked about the stream, and to clear `is_open`.
  Mutex query_mutex;
  Marker marker MISFIRE_GUARDED_BY(query_mutex);
  /// False once no Stream vouches that `handle` is valid.
  std::atomic<bool> is_open{true};
};

}  // namespace misfire::detail
