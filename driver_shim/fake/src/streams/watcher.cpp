#include "streams/watcher.h"

#include <algorithm>

namespace misfire::fake {
namespace {

using namespace std::chrono_literals;

constexpr int kTicksInGrace = 8;
/// A period is divided by this when it runs out.
constexpr int kShortening = 16;
/// One that is shorter counts as none.
constexpr auto kShortestGrace = 1ms;
constexpr std::chrono::milliseconds kLongestGrace = 24h * 365;
/// Between two looks at work that waits for the host.
constexpr auto kHeldUpPause = 200us;

}  // namespace

Watcher::Watcher(SharedState& shared, std::optional<std::chrono::milliseconds> grace,
                 Advance advance) noexcept
    : shared_{shared},
      grace_{grace ? std::optional{std::min(*grace, kLongestGrace)} : std::nullopt},
      advance_{std::move(advance)} {}

void Watcher::watch(const Point& point, Actor actor) {
  if (!grace_) return;
  if (!is_running_) start();
  Watched& watched = watched_[point.stream.get()];
  if (watched.latest.stream && watched.latest.reached() && !watched.is_due) shortened_.erase(watched.actor);
  if (watched.latest.reached() || watched.is_due) watched = {.grace = *grace_};

  const auto shortened = shortened_.find(actor);
  const Clock::duration grace = shortened != shortened_.end() ? shortened->second : *grace_;
  watched.latest = {point.stream, point.sequence};
  watched.thread = this_thread();
  if (grace <= watched.grace) {
    watched.actor = actor;
    watched.grace = grace;
  }
  if (grace < kShortestGrace) {
    make_due(watched);
    changed_.notify_all();
  } else if (grace / kTicksInGrace < tick_) {
    tick_ = grace / kTicksInGrace;
    next_tick_ = Clock::now() + tick_;
    changed_.notify_all();
  }
}

void Watcher::make_due(Watched& watched) {
  // A stream's later point covers its earlier ones.
  if (!due_.empty() && due_.back().stream == watched.latest.stream) {
    due_.back() = watched.latest;
  } else {
    due_.push_back(watched.latest);
  }
  shortened_[watched.actor] = watched.grace / kShortening;
  watched.is_due = true;
}

bool Watcher::hurry(Point point) {
  if (!current_.reached()) return false;
  due_.push_front(std::move(point));
  changed_.notify_all();
  return true;
}

void Watcher::record(Slowdown slowdown) {
  const ThreadId thread = this_thread();
  if (slowdown == Slowdown::running) in_slice_ = thread;
  const auto known = std::ranges::find(slowdowns_, thread, &std::pair<ThreadId, Slowdown>::first);
  if (known == slowdowns_.end()) {
    slowdowns_.emplace_back(thread, slowdown);
  } else {
    known->second = std::max(known->second, slowdown);
  }
}

void Watcher::start() {
  if (thread_.joinable()) thread_.join();
  // The thread shares ownership, since a host function may drop the last copy of the fake.
  thread_ = std::thread{[this, fake = shared_.shared_from_this()] { run(); }};
  is_running_ = true;
  tick_ = std::max<Clock::duration>(*grace_, kShortestGrace) / kTicksInGrace;
  next_tick_ = Clock::now() + tick_;
}

void Watcher::run() {
  detail::MutexLock lock{shared_.mutex};
  while (!is_ending_ && !shared_.is_shut_down) {
    if (Clock::now() >= next_tick_) {
      if (watched_.empty() && due_.empty()) break;
      tick();
    }
    if (due_.empty()) {
      changed_.wait_until(lock, Clock::time_point{next_tick_});
    } else if (!run_due(lock)) {
      changed_.wait_for(lock, kHeldUpPause);
    }
  }
  is_running_ = false;
}

void Watcher::tick() {
  Clock::duration shortest = *grace_;
  for (auto item = watched_.begin(); item != watched_.end();) {
    Watched& watched = item->second;
    if (watched.is_due || watched.latest.reached()) {
      if (!watched.is_due) shortened_.erase(watched.actor);
      item = watched_.erase(item);
      continue;
    }
    Slowdown slowdown = watched.thread == in_slice_ ? Slowdown::running : Slowdown::none;
    for (const auto& [thread, noted] : slowdowns_) {
      if (thread == watched.thread) slowdown = std::max(slowdown, noted);
    }
    // If the stream has moved on, something is waiting for it.
    const std::uint64_t completed = watched.latest.stream->completed;
    const bool starts_anew = std::exchange(watched.completed, completed) != completed || !watched.age;
    watched.age = starts_anew ? Clock::duration{} : *watched.age + tick_ / static_cast<int>(slowdown);
    if (*watched.age >= watched.grace) make_due(watched);
    shortest = std::min(shortest, watched.grace);
    ++item;
  }
  slowdowns_.clear();
  tick_ = std::max<Clock::duration>(shortest, kShortestGrace) / kTicksInGrace;
  next_tick_ = Clock::now() + tick_;
}

bool Watcher::run_due(Lock& lock) {
  bool has_moved = false;
  is_advancing_ = true;
  for (std::size_t left = due_.size(); left > 0 && !due_.empty() && !shared_.is_shut_down; --left) {
    current_ = std::move(due_.front());
    due_.pop_front();
    has_moved |= advance_(lock, current_);
    if (!current_.reached()) due_.push_back(current_);
  }
  is_advancing_ = false;
  current_ = {};
  return has_moved;
}

void Watcher::suspend(Lock& lock) {
  if (is_advancing_) return;
  stop(lock);
  is_ending_ = false;
}

void Watcher::resume() {
  if (!is_running_ && !(watched_.empty() && due_.empty())) start();
}

void Watcher::stop(Lock& lock) {
  is_ending_ = true;
  changed_.notify_all();
  std::thread thread = std::move(thread_);
  if (!thread.joinable()) return;
  // From inside a host function, joining would wait for that very function.
  if (thread.get_id() == std::this_thread::get_id() || InsideWork::of(shared_)) return thread.detach();
  const Unlocked unlocked{lock};
  thread.join();
}

}  // namespace misfire::fake
