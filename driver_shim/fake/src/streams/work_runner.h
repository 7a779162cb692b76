// What the scheduler needs of the device whose work it orders.
#pragma once

#include "streams/stream.h"

namespace misfire::fake {

class WorkRunner {
 public:
  /// The operation is about to be queued, and its call will return before it has run.
  virtual void before_queueing(Operation& operation) = 0;
  /// Does any work but a host call, and moves the virtual clock on. It may fault the device.
  virtual void run(const Operation& operation, std::uint64_t& clock) = 0;

  /// The scheduler runs a host call itself, between these two and without the lock.
  virtual void before_host_call() = 0;
  virtual void after_host_call() noexcept = 0;

 protected:
  ~WorkRunner() = default;
};

}  // namespace misfire::fake
