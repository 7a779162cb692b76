// Runs the host calls that nothing waits for.
#pragma once

#include "base/shared_state.h"
#include "streams/stream.h"

#include <chrono>
#include <condition_variable>
#include <functional>
#include <thread>

namespace misfire::fake {

/// A program may block outside the driver until its host function has run. This has a thread, only while a
/// host call is queued, which waits for each one after the grace period.
class Watcher {
 public:
  /// Runs the work up to a host call, and that call.
  using Finish = std::function<void(Lock&, Point)>;

  Watcher(SharedState& shared, Finish finish) noexcept : shared_{shared}, finish_{std::move(finish)} {}

  void watch(Point host_call);

  /// Ends a watched call's grace period. False if the thread is taken up with another.
  [[nodiscard]] bool hurry(Point host_call);

  /// To be called when host calls have finished or been dropped.
  void wake() noexcept { changed_.notify_all(); }

  /// Ends the thread, once the scheduler has no work left. Releases the lock.
  void stop(Lock& lock);

 private:
  using Clock = std::chrono::steady_clock;

  struct Watched {
    Point point;
    Clock::time_point due;
  };

  void run();

  SharedState& shared_;
  const Finish finish_;
  std::deque<Watched> watched_;
  std::condition_variable changed_;
  std::thread thread_;
  bool is_running_ = false;
  /// What the thread is waiting for.
  Point current_;
};

}  // namespace misfire::fake
