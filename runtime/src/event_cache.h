#pragma once

#include <misfire/detail/mutex.h>
#include <misfire/runtime/event.h>

#include <array>
#include <memory_resource>
#include <vector>

#include "status.h"

namespace misfire::detail {

/// A context's idle events. Safe to use from any thread.
class EventCache {
 public:
  explicit EventCache(std::pmr::memory_resource* memory) noexcept
      : shelves_{Shelf{std::pmr::vector<CUevent>{memory}}, Shelf{std::pmr::vector<CUevent>{memory}}} {}

  /// An idle event, or null.
  [[nodiscard]] CUevent take(Timing timing) noexcept {
    const MutexLock lock{mutex_};
    std::pmr::vector<CUevent>& idle = shelf(timing).idle;
    if (idle.empty()) return nullptr;
    CUevent event = idle.back();
    idle.pop_back();
    ++hits_;
    return event;
  }

  /// Makes room for one more event now, so that giving it back cannot fail.
  [[nodiscard]] Status enrol(Timing timing) {
    const MutexLock lock{mutex_};
    return try_allocating([&, &chosen = shelf(timing)] {
      chosen.idle.reserve(chosen.enrolled + 1);
      ++chosen.enrolled;
    });
  }

  void give_back(CUevent event, Timing timing) noexcept {
    const MutexLock lock{mutex_};
    shelf(timing).idle.push_back(event);
  }

  [[nodiscard]] EventCacheStats stats() const {
    const MutexLock lock{mutex_};
    const auto& [untimed, timed] = shelves_;
    return {untimed.enrolled + timed.enrolled, untimed.idle.size() + timed.idle.size(), hits_};
  }

 private:
  struct Shelf {
    std::pmr::vector<CUevent> idle;
    std::size_t enrolled = 0;
  };

  Shelf& shelf(Timing timing) noexcept MISFIRE_REQUIRES(mutex_) {
    return shelves_[static_cast<std::size_t>(timing)];
  }

  mutable Mutex mutex_;
  std::array<Shelf, 2> shelves_ MISFIRE_GUARDED_BY(mutex_);
  std::size_t hits_ MISFIRE_GUARDED_BY(mutex_) = 0;
};

/// An event from the context's cache, or a new one for which the cache has room. The caller must give it
/// back.
[[nodiscard]] Result<CUevent> take_event(const ContextBinding& binding, Timing timing);

}  // namespace misfire::detail
