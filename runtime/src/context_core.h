// What every handle on one CUDA context shares, and the context's teardown.
#pragma once

#include <misfire/runtime/context.h>

#include <list>
#include <vector>

#include "event_cache.h"
#include "gate.h"
#include "ledger.h"
#include "progress.h"
#include "stream_registry.h"

namespace misfire::detail {

class PoolState;

enum class Ownership : bool { owned, borrowed };

struct LoadedModule {
  /// A copy of the image, in words because the driver needs a fatbin aligned, and with a NUL after it.
  std::pmr::vector<std::uint64_t> image;
  std::size_t bytes = 0;
  CUmodule handle = nullptr;
};

struct KernelSignature {
  /// Keeps the module from being unloaded.
  std::shared_ptr<const LoadedModule> module;
  /// Empty if the driver is too old to tell.
  std::optional<std::pmr::vector<std::size_t>> parameter_bytes;
};

/// Runs a destructor's work and hands what goes wrong, exceptions included, to the user's sink.
void finalize(const ContextOptions& options, FunctionRef<Status()> work) noexcept;

/// Nothing in here refers back to a Context, so the last user handle ends it whatever is in quarantine. Nor
/// does it keep a table or a sink: the handles on a primary context each have their own, and any may go
/// first.
class ContextCore {
 public:
  /// Throws std::bad_alloc. The core starts with one user.
  ContextCore(std::pmr::memory_resource* memory, Ownership ownership, CUdevice device);

  /// Creates or retains the driver's context. It comes last, so that no host failure can strand it.
  [[nodiscard]] Status open(const Driver& driver);
  /// Adds a user, unless the last one has left.
  [[nodiscard]] bool try_join() noexcept;
  /// Takes a user away. The last one's table and sink serve for teardown.
  void leave(const Driver& driver, const ContextOptions& options) noexcept;

  [[nodiscard]] CUcontext handle() const noexcept { return handle_; }
  [[nodiscard]] bool is_borrowed() const noexcept { return ownership_ == Ownership::borrowed; }
  /// For whatever the core refers to, however weakly.
  [[nodiscard]] std::pmr::memory_resource* host_memory() const noexcept { return memory_; }

  Gate gate;
  Progress progress;
  EventCache events;
  StreamRegistry streams;
  const std::shared_ptr<Ledger> ledger;
  const std::shared_ptr<Timeline> default_stream;

  /// Held across a load and an unload, so that two threads do not load one image twice.
  Mutex modules_mutex;
  std::pmr::list<std::shared_ptr<LoadedModule>> modules MISFIRE_GUARDED_BY(modules_mutex);

  Mutex pools_mutex;
  std::pmr::vector<std::weak_ptr<PoolState>> pools MISFIRE_GUARDED_BY(pools_mutex);

 private:
  void give_back(const Driver& driver, const ContextOptions& options) noexcept;

  std::pmr::memory_resource* const memory_;
  const Ownership ownership_;
  const CUdevice device_;
  CUcontext handle_ = nullptr;
  std::atomic<std::size_t> users_{1};
};

}  // namespace misfire::detail
