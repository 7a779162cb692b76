// Lets a process be forked although its fake has work that nothing waits for.
#pragma once

#include <misfire/fake_driver.h>

namespace misfire::detail {

/// While it lives the fake has no thread of its own, unless one is running work. It may end in a fork that
/// was made without the C library's handlers, and then starts the threads there.
class SuspendedWatchers {
 public:
  explicit SuspendedWatchers(const FakeDriver& fake);
  SuspendedWatchers(const SuspendedWatchers&) = delete;
  SuspendedWatchers& operator=(const SuspendedWatchers&) = delete;
  ~SuspendedWatchers();

 private:
  fake::GuardedSystem& fake_;
};

}  // namespace misfire::detail
