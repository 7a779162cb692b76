#pragma once

#include <misfire/runtime/event.h>

#include <array>
#include <memory_resource>
#include <mutex>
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
    const std::scoped_lock lock{mutex_};
    std::pmr::vector<CUevent>& idle = shelf(timing).idle;
    if (idle.empty()) return nullptr;
    CUevent event = idle.back();
    idle.pop_back();
    return event;
  }

  /// Makes room for one more event now, so that giving it back cannot fail.
  [[nodiscard]] Status enrol(Timing timing) {
    const std::scoped_lock lock{mutex_};
    return try_allocating([&, &chosen = shelf(timing)] {
      chosen.idle.reserve(chosen.enrolled + 1);
      ++chosen.enrolled;
    });
  }

  void give_back(CUevent event, Timing timing) noexcept {
    const std::scoped_lock lock{mutex_};
    shelf(timing).idle.push_back(event);
  }

 private:
  struct Shelf {
    std::pmr::vector<CUevent> idle;
    std::size_t enrolled = 0;
  };

  Shelf& shelf(Timing timing) noexcept { return shelves_[static_cast<std::size_t>(timing)]; }

  std::mutex mutex_;
  std::array<Shelf, 2> shelves_;
};

}  // namespace misfire::detail
