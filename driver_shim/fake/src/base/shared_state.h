// The fake's one lock, and the little that a thread may use without it.
#pragma once

#include "base/threads.h"

#include <misfire/detail/mutex.h>
#include <misfire/fake_driver.h>

#include <atomic>

namespace misfire::fake {

/// A function that takes one may release the fake's lock for a while, so any object that its caller does not
/// own may be gone afterwards.
using Lock = std::unique_lock<std::mutex>;

/// Releases the lock for a scope.
class Unlocked {
 public:
  explicit Unlocked(Lock& lock) : lock_{lock} { lock_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock_.lock(); }

 private:
  Lock& lock_;
};

/// Sharing its ownership keeps the whole fake alive.
struct SharedState : std::enable_shared_from_this<SharedState> {
  explicit SharedState(FakeOptions chosen) : options{std::move(chosen)} {}

  /// Whether this is a child forked after cuInit, where `mutex` may belong to a thread that is gone.
  [[nodiscard]] bool is_forked() const noexcept {
    const unsigned generation = initialised_in.load(std::memory_order_relaxed);
    return generation != 0 && generation != process_generation();
  }

  const FakeOptions options;
  detail::Mutex mutex;
  /// The process generation that called cuInit, or 0.
  std::atomic<unsigned> initialised_in{0};
  std::atomic<bool> is_shut_down{false};
  /// The process generation that has been told of its calls after a fork.
  std::atomic<unsigned> fork_reported_in{0};
  /// Written under the lock. Only a forked child reads them without.
  CallSite init_site;
  std::string_view init_call;
};

}  // namespace misfire::fake
