// What the driver keeps for each thread that calls it.
#pragma once

#include "streams/context.h"

#include <misfire/entry.h>

#include <utility>

namespace misfire::fake {

struct ThreadState {
  /// Why the thread's latest explained failure happened.
  struct Explanation {
    Entry entry;
    CUresult code;
    std::string text;
  };

  /// An explicit push whose pop has not been attempted.
  struct Push {
    CUcontext context;
    Actor actor;
    bool hides_another;
    bool is_repeat;  ///< the context was on the stack already
  };

  std::vector<std::shared_ptr<Context>> stack;
  std::vector<Push> pushes;
  Actor last_pop{};
  std::optional<Explanation> explanation;
  CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  /// Where the thread has a default stream of its own.
  std::vector<std::weak_ptr<Context>> stream_contexts;
  ThreadLife life = this_thread_life();
};

class ThreadStates {
 public:
  /// The calling thread's.
  [[nodiscard]] ThreadState& current() {
    const ThreadId id = this_thread();
    if (latest_.first != id) latest_ = {id, &states_[id]};
    return *latest_.second;
  }

  /// Calls `visit(id, state)` for each thread that has ended, and drops its state.
  template <class Visit>
  void forget_ended(Visit visit) {
    const std::uint64_t ended = ended_threads();
    if (std::exchange(ended_seen_, ended) == ended) return;
    latest_ = {};
    std::erase_if(states_, [&](const auto& item) {
      if (!item.second.life.expired()) return false;
      visit(item.first, item.second);
      return true;
    });
  }

 private:
  std::unordered_map<ThreadId, ThreadState> states_;
  /// Calls come in runs from one thread, and a hash look-up would be much of a simple call's cost.
  std::pair<ThreadId, ThreadState*> latest_{0, nullptr};
  std::uint64_t ended_seen_ = 0;
};

}  // namespace misfire::fake
