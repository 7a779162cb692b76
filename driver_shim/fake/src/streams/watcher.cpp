#include "streams/watcher.h"

namespace misfire::fake {

void Watcher::watch(Point host_call) {
  if (!is_running_) {
    if (thread_.joinable()) thread_.join();
    // The thread shares ownership, since a host function may drop the last copy of the fake.
    thread_ = std::thread{[this, fake = shared_.shared_from_this()] { run(); }};
    is_running_ = true;
  }
  watched_.push_back({std::move(host_call), Clock::now() + shared_.options.host_function_grace});
}

bool Watcher::hurry(Point host_call) {
  if (!current_.reached()) return false;
  watched_.push_front({std::move(host_call), Clock::now()});
  wake();
  return true;
}

void Watcher::run() {
  detail::MutexLock lock{shared_.mutex};
  while (!watched_.empty() && !shared_.is_shut_down) {
    const Clock::time_point due = watched_.front().due;
    if (watched_.front().point.reached()) {
      watched_.pop_front();
    } else if (Clock::now() < due) {
      changed_.wait_until(lock, due);
    } else {
      current_ = watched_.front().point;
      finish_(lock, current_);
    }
  }
  is_running_ = false;
}

void Watcher::stop(Lock& lock) {
  std::thread thread = std::move(thread_);
  lock.unlock();
  if (!thread.joinable()) return;
  // From inside a host function, joining would wait for that very function.
  if (thread.get_id() == std::this_thread::get_id() || InsideWork::of(shared_)) {
    thread.detach();
  } else {
    thread.join();
  }
}

}  // namespace misfire::fake
