// Runs the work that nothing waits for.
#pragma once

#include "base/shared_state.h"
#include "streams/stream.h"

#include <chrono>
#include <condition_variable>
#include <thread>
#include <unordered_map>

namespace misfire::fake {

/// A program may block outside the driver until its host function has run, or until a kernel has set a flag.
/// This has a thread, only while such work is queued, which runs it after a grace period.
///
/// The period is counted in ticks, so that a machine which stalls uses up little of it. It passes more slowly
/// while the thread that queued the work is making calls, since that thread is then not blocked. Each time
/// that it runs out, it becomes shorter for the line that queued the work, so that a loop pays it only once.
class Watcher {
 public:
  /// Runs some of the work up to the point. False if that is held up for now.
  using Advance = std::function<bool(Lock&, const Point&)>;
  /// By how much a thread's doings slow the periods of its work.
  enum class Slowdown : unsigned { none = 1, queueing = 4, running = 32 };

  /// With no grace period, it watches nothing.
  Watcher(SharedState& shared, std::optional<std::chrono::milliseconds> grace, Advance advance) noexcept;

  void watch(const Point& point, Actor actor);
  /// Ends the grace period of the watched work up to the point. False if the thread is taken up.
  [[nodiscard]] bool hurry(Point point);

  /// What the calling thread is doing. `Slowdown::running` holds until `note_slice_end`.
  void note(Slowdown slowdown) {
    if (is_running_) record(slowdown);
  }
  void note_slice_end() noexcept { in_slice_ = 0; }

  [[nodiscard]] bool is_own_thread() const noexcept { return thread_.get_id() == std::this_thread::get_id(); }
  /// Ends the thread until `resume`, unless it is running work.
  void suspend(Lock& lock);
  void resume();
  /// Ends the thread for good, once the scheduler has no work left.
  void stop(Lock& lock);

 private:
  using Clock = std::chrono::steady_clock;

  /// One stream's work.
  struct Watched {
    Point latest;
    ThreadId thread = 0;
    /// The line with the shortest period, and that period.
    Actor actor{};
    Clock::duration grace{};
    /// Nothing until its first tick.
    std::optional<Clock::duration> age;
    std::uint64_t completed = 0;
    bool is_due = false;
  };

  void record(Slowdown slowdown);
  void start();
  void run();
  void tick();
  void make_due(Watched& watched);
  /// False if all that is due is held up.
  [[nodiscard]] bool run_due(Lock& lock);

  SharedState& shared_;
  const std::optional<Clock::duration> grace_;
  const Advance advance_;
  std::unordered_map<const Stream*, Watched> watched_;
  std::deque<Point> due_;
  std::unordered_map<Actor, Clock::duration> shortened_;
  /// Since the last tick.
  std::vector<std::pair<ThreadId, Slowdown>> slowdowns_;
  ThreadId in_slice_ = 0;
  Clock::duration tick_{};
  Clock::time_point next_tick_;
  std::condition_variable changed_;
  std::thread thread_;
  bool is_running_ = false;
  bool is_advancing_ = false;
  bool is_ending_ = false;
  /// What the thread was last told to reach.
  Point current_;
};

}  // namespace misfire::fake
