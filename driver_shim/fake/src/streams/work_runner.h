// What the scheduler needs of the device whose work it orders.
#pragma once

#include "base/shared_state.h"
#include "streams/stream.h"

namespace misfire::fake {

/// How a slice of work has ended.
enum class Progress {
  done,
  paused,
  /// It may be waiting for other work, or for the host.
  polling,
  /// As `polling`, and it does nothing else meanwhile.
  idle
};

/// Why work is being run.
enum class Attention {
  /// A wait covers it, so the host will hear of its end.
  awaited,
  /// For a query, or while other work waits.
  incidental,
  /// Its grace period is over.
  none
};

class WorkRunner {
 public:
  /// The operation is about to be queued, and its call will return before it has run.
  virtual void before_queueing(Operation& operation) = 0;
  /// Does a slice of any work but a host call, and moves the virtual clock on. It may release the lock, and
  /// may fault the device.
  [[nodiscard]] virtual Progress run(Lock& lock, Operation& operation, Attention attention,
                                     std::uint64_t& clock) = 0;

  /// The operation is a copy that polls, and other work is about to be run for it.
  virtual void before_polling(const Operation& operation) = 0;
  /// The scheduler runs a host call itself, between these two and without the lock.
  virtual void before_host_call() = 0;
  virtual void after_host_call() noexcept = 0;

 protected:
  ~WorkRunner() = default;
};

}  // namespace misfire::fake
