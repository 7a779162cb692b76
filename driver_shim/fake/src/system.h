// All the state of one fake.
#pragma once

#include "memory.h"
#include "objects.h"
#include "registry.h"
#include "scheduler.h"
#include "watcher.h"

#include <misfire/fake_driver.h>

#include <atomic>

namespace misfire::fake {

struct ThreadState {
  /// Why the thread's latest explained failure happened.
  struct Explanation {
    Entry entry;
    CUresult code;
    std::string text;
  };

  std::vector<std::shared_ptr<Context>> stack;
  std::optional<Explanation> explanation;
};

/// `mutex` guards everything that is neither constant nor atomic.
struct System : std::enable_shared_from_this<System> {
  explicit System(FakeOptions chosen);

  [[nodiscard]] ThreadState& thread();

  /// Whether this is a child forked after cuInit, where `mutex` may belong to a thread that is gone.
  [[nodiscard]] bool is_forked() const noexcept;

  /// Keeps a message until the lock can be released, so that `on_message` is free to use the fake.
  void say(std::string message) { outbox_.push_back(std::move(message)); }
  void deliver_messages(Lock& lock) noexcept;

  /// Adds to `findings`, and tells `on_finding` along with the messages.
  void note(Finding finding) { findings.push_back(std::move(finding)); }

  void activate(Context& context, unsigned flags);
  /// Completes the context's work, then frees all that it owns.
  void deactivate(Lock& lock, Context& context);

  const FakeOptions options;
  std::mutex mutex;
  /// The process generation that called cuInit, or 0.
  std::atomic<unsigned> initialised_in{0};

  std::vector<Device> devices;
  Memory memory;
  Scheduler scheduler{*this};
  Watcher watcher{*this};
  Registry<Context, 0xc0> contexts;
  Registry<Stream, 0x50> streams;
  Registry<Event, 0xe0> events;
  Registry<Module, 0xd0> modules;
  Registry<Function, 0xf0> functions;
  std::unordered_map<std::string, std::shared_ptr<const HostKernel>> stand_ins;
  std::size_t active_contexts = 0;
  std::vector<Finding> findings;

 private:
  std::uint64_t last_context_id_ = 0;
  std::unordered_map<ThreadId, ThreadState> threads_;
  /// Calls come in runs from one thread, and a hash look-up would be much of a simple call's cost.
  std::pair<ThreadId, ThreadState*> last_thread_{0, nullptr};
  std::vector<std::string> outbox_;
  std::size_t findings_told_ = 0;
};

}  // namespace misfire::fake
