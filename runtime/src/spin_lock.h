#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace misfire::detail {

/// For sections of a few nanoseconds. It costs one atomic operation where a mutex costs two, because the
/// holder wakes nobody. A waiter soon sleeps between its tries, so that a holder of lower priority still gets
/// to run.
class SpinLock {
 public:
  void lock() noexcept {
    if (!try_lock()) wait_for_turn();
  }

  void unlock() noexcept { is_locked_.store(false, std::memory_order_release); }

 private:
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

}  // namespace misfire::detail
