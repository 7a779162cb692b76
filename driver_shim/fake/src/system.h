// All the state of one fake.
#pragma once

#include "capture.h"
#include "memory.h"
#include "objects.h"
#include "registry.h"
#include "scheduler.h"
#include "textures.h"
#include "watcher.h"
#include "work_checks.h"

#include <misfire/fake_driver.h>

#include <atomic>
#include <set>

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

/// `mutex` guards everything that is neither constant nor atomic.
struct System : std::enable_shared_from_this<System> {
  explicit System(FakeOptions chosen);

  [[nodiscard]] ThreadState& thread();
  /// Drops the state and the default streams of threads that have ended. Their queued work stays.
  void forget_ended_threads();

  /// Whether this is a child forked after cuInit, where `mutex` may belong to a thread that is gone.
  [[nodiscard]] bool is_forked() const noexcept;

  /// Keeps a message until the lock can be released, so that `on_message` is free to use the fake.
  void say(std::string message);
  /// The same for a call of any other listener. An exception from it is dropped.
  void when_unlocked(std::function<void()> tell) { outbox_.push_back(std::move(tell)); }
  /// Also turns the chronicle's incidents into `findings`.
  void deliver_messages(Lock& lock) noexcept {
    if (chronicle.has_incidents() || !outbox_.empty()) deliver_all(lock);
  }

  void activate(Context& context, unsigned flags);
  /// Completes the context's work, then frees all that it owns.
  void deactivate(Lock& lock, Context& context);

  const FakeOptions options;
  std::mutex mutex;
  /// The process generation that called cuInit, or 0.
  std::atomic<unsigned> initialised_in{0};
  std::atomic<bool> is_shut_down{false};

  /// The process generation that has been told of its calls after a fork.
  std::atomic<unsigned> fork_reported_in{0};
  CallSite init_site;

  // These two come first, since all that follows refers to them to its end.
  Chronicle chronicle;
  hazards::Order order;
  WorkChecks checks{*this};
  std::vector<Device> devices;
  Memory memory;
  Scheduler scheduler{*this, options.seed};
  Watcher watcher{*this};
  Registry<Context, 0xc0> contexts{chronicle};
  Registry<Stream, 0x50> streams{chronicle};
  Registry<Event, 0xe0> events{chronicle};
  Registry<Graph, 0x60> graphs{chronicle};
  Registry<Node, 0x61> nodes{chronicle};
  Registry<Executable, 0x62> executables{chronicle};
  Captures captures{*this};
  std::uint64_t last_stream_id = 0;
  Registry<Array, 0xa0> arrays{chronicle};
  Textures textures;
  Registry<Module, 0xd0> modules{chronicle};
  Registry<Function, 0xf0> functions{chronicle};
  Registry<Library, 0xd1> libraries{chronicle};
  Registry<Kernel, 0xf1> kernels{chronicle};
  Registry<Link, 0xd2> links{chronicle};
  std::unordered_map<std::string, std::shared_ptr<const HostKernel>> stand_ins;
  std::set<std::string> skipped_kernels;
  std::uint64_t grids = 0;  ///< how many have run
  std::size_t active_contexts = 0;
  std::vector<Finding> findings;

 private:
  void deliver_all(Lock& lock) noexcept;

  std::uint64_t last_context_id_ = 0;
  std::unordered_map<ThreadId, ThreadState> threads_;
  /// Calls come in runs from one thread, and a hash look-up would be much of a simple call's cost.
  std::pair<ThreadId, ThreadState*> last_thread_{0, nullptr};
  std::uint64_t ended_threads_seen_ = 0;
  std::vector<std::function<void()>> outbox_;
};

}  // namespace misfire::fake
