#pragma once

#include <misfire/detail/mutex.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace misfire::detail {

/// For sections of a few nanoseconds. It costs one atomic operation where a mutex costs two, because the
/// holder wakes nobody. A waiter soon sleeps between its tries, so that a holder of lower priority still gets
/// to run.
class MISFIRE_THREAD_SAFETY(capability("mutex")) SpinLock {
  friend class SpinGuard;

  void lock() noexcept {
    if (!try_lock()) wait_for_turn();
  }

  void unlock() noexcept { is_locked_.store(false, std::memory_order_release); }

  [[nodiscard]] bool try_lock() noexcept { return !is_locked_.exchange(true, std::memory_order_acquire); }

  [[gnu::noinline]] void wait_for_turn() noexcept {
    constexpr unsigned kYields = 64;
    for (unsigned tries = 0; is_locked_.load(std::memory_order_relaxed) || !try_lock(); ++tries) {
      if (tries < kYields) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(std::chrono::microseconds{20});
      }
    }
  }

  std::atomic<bool> is_locked_{false};
};

/// Holds a `SpinLock` for a scope.
class MISFIRE_THREAD_SAFETY(scoped_lockable) SpinGuard {
 public:
  explicit SpinGuard(SpinLock& lock) noexcept MISFIRE_THREAD_SAFETY(acquire_capability(lock)) : lock_{lock} {
    lock_.lock();
  }
  SpinGuard(const SpinGuard&) = delete;
  SpinGuard& operator=(const SpinGuard&) = delete;
  ~SpinGuard() MISFIRE_THREAD_SAFETY(release_capability()) { lock_.unlock(); }

 private:
  SpinLock& lock_;
};

}  // namespace misfire::detail
