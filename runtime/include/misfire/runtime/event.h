#pragma once

#include <misfire/runtime/context.h>

#include <chrono>
#include <cstdint>
#include <memory>

namespace misfire {

namespace detail {
struct Timeline;
}

enum class Timing : bool { off, on };

/// An event from its context's cache, to which it returns. Record it with `Stream::record`.
///
/// The driver calls an event complete if it was never recorded, or answers for an earlier record if the
/// latest one failed. Here both are InvalidArgument. Const members are safe to use from any thread.
class Event {
 public:
  [[nodiscard]] static Result<Event> create(const Context& context, Timing timing = Timing::off);

  Event(Event&& other) noexcept;
  Event& operator=(Event other) noexcept;
  ~Event();

  /// Waits for the work before the record. After a driver error the gate has recovered or poisoned.
  [[nodiscard]] Status synchronize() const;

  /// Whether that work is complete. A failed query is an error, never an answer.
  [[nodiscard]] Result<bool> is_complete() const;

  /// The device time since `start`, rounded up and at least 1. Both must be timed and complete.
  [[nodiscard]] Result<std::chrono::microseconds> elapsed_since(const Event& start) const;

 private:
  friend class Stream;

  Event(Context context, CUevent handle, Timing timing) noexcept;
  [[nodiscard]] Status check_recorded() const noexcept;

  Context context_;
  CUevent handle_;
  Timing timing_;
  /// Null until a record has succeeded.
  std::shared_ptr<detail::Timeline> recorded_on_;
  std::uint64_t recorded_at_ = 0;
};

}  // namespace misfire
