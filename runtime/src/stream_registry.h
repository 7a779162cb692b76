#pragma once

#include <map>

#include "event_cache.h"
#include "timeline.h"

namespace misfire::detail {

/// The streams that have a live Stream, so that all handles on one stream share its timeline. Safe to use
/// from any thread.
class StreamRegistry {
  struct Registered {
    std::shared_ptr<Timeline> timeline;
    std::size_t users = 0;
  };
  using Streams = std::pmr::map<CUstream, Registered>;

 public:
  using Reservation = Streams::node_type;

  StreamRegistry(EventCache& events, std::pmr::memory_resource* memory) noexcept
      : events_{events}, streams_{memory}, memory_{memory} {}

  /// Takes the host memory for one `join`, so that nothing can fail once the driver has made a stream.
  [[nodiscard]] Result<Reservation> reserve() const;

  /// Adds a user of the stream. One that `is_ours` has just been created, whatever had its handle before.
  [[nodiscard]] std::shared_ptr<Timeline> join(Reservation reserved, CUstream handle, bool is_ours) noexcept;

  /// Takes a user away. After the last one, or the one that is about to destroy the stream, the runtime makes
  /// no call with its handle.
  void leave(Timeline& stream, bool will_destroy) noexcept;

 private:
  EventCache& events_;
  Mutex mutex_;
  Streams streams_ MISFIRE_GUARDED_BY(mutex_);
  std::pmr::memory_resource* const memory_;
};

/// Ends all queries of the timeline, and gives its marker back.
void close_timeline(Timeline& stream, EventCache& events) noexcept;

}  // namespace misfire::detail
