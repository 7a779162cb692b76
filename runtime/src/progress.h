// Which submissions are known to be complete, from the waits that the runtime has seen succeed.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace misfire::detail {

/// A reading of the context's logical clock. Zero is before everything.
using Moment = std::uint64_t;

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

/// One stream's progress. Its address is the stream's identity: the driver reuses the handle of a destroyed
/// stream, but this lives as long as anything refers to it.
struct Timeline {
  Watermark submitted;
  Watermark completed;
};

/// The work on one stream up to some moment; with no stream, the work of the whole context.
struct Use {
  std::shared_ptr<Timeline> stream;
  Moment until = 0;
};

/// A submission reads the clock after its driver call. A wait advances it before its own, and so covers
/// every submission whose reading is no later than the moment it got.
class Progress {
 public:
  [[nodiscard]] Moment now() const noexcept { return clock_.load(); }
  [[nodiscard]] Moment begin_wait() noexcept { return clock_.fetch_add(1); }

  /// A wait for `stream`, or for the whole context if that is null, has succeeded.
  void end_wait(Timeline* stream, Moment begun) noexcept {
    (stream == nullptr ? completed_ : stream->completed).raise_to(begun);
    waits_.fetch_add(1);
  }

  /// While this stays the same, so do the answers of `is_complete`.
  [[nodiscard]] std::uint64_t successful_waits() const noexcept { return waits_.load(); }

  [[nodiscard]] bool is_complete(const Use& use) const noexcept {
    return use.until <= completed_.get() || (use.stream && use.until <= use.stream->completed.get());
  }

  /// Widens `use` to take in everything submitted to `stream` so far.
  void extend(Use& use, const std::shared_ptr<Timeline>& stream) const noexcept {
    // Only a context-wide wait covers unfinished work on two streams.
    use.stream = use.stream == stream || is_complete(use) ? stream : nullptr;
    use.until = std::max(use.until, stream->submitted.get());
  }

 private:
  std::atomic<Moment> clock_{1};
  Watermark completed_;
  std::atomic<std::uint64_t> waits_{0};
};

}  // namespace misfire::detail
