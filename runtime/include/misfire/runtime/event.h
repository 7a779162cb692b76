#pragma once

#include <misfire/runtime/context.h>
#include <misfire/runtime/detail/checkpoint.h>

#include <chrono>
#include <memory>

namespace misfire {

/// Whether an event, or a stage, measures time. Events without timing are cheaper.
enum class Timing : bool { off, on };

/// An event from its context's cache, to which it returns. Record it with `Stream::record`.
///
/// The driver calls an event complete if it was never recorded, or answers for an earlier record if the
/// latest one failed. Here both are InvalidArgument. Const members are safe to use from any thread.
class Event {
 public:
  /// Takes an idle event from the cache, or has the driver make one. If that fails, the context is poisoned.
  [[nodiscard]] static Result<Event> create(const Context& context, Timing timing = Timing::off);

  Event(Event&& other) noexcept;
  Event& operator=(Event other) noexcept;
  ~Event();

  /// Waits for the work before the record. After a driver error the gate has recovered or poisoned.
  [[nodiscard]] Status synchronize() const;

  /// Whether that work is complete. A failed query is an error, never an answer.
  [[nodiscard]] Result<bool> is_complete() const;

  /// The device time since `start`, rounded up and at least 1. Fails with InvalidArgument
  /// unless both events are timed, complete and of one context.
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
  detail::Checkpoint recorded_at_;
};

}  // namespace misfire
