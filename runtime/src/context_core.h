// What every handle on one CUDA context shares, and the context's teardown.
#pragma once

#include <misfire/runtime/context.h>

#include <list>
#include <mutex>
#include <vector>

#include "event_cache.h"
#include "gate.h"
#include "ledger.h"
#include "progress.h"

namespace misfire::detail {

class PoolState;

enum class Ownership : bool { owned, borrowed };

struct LoadedModule {
  /// A copy of the image, in words because the driver needs a fatbin aligned, and with a NUL after it.
  std::pmr::vector<std::uint64_t> image;
  std::size_t bytes = 0;
  CUmodule handle = nullptr;
};

/// Runs a destructor's work and hands what goes wrong, exceptions included, to the user's sink.
void finalize(const ContextOptions& options, FunctionRef<Status()> work) noexcept;

/// Nothing in here refers back to a Context, so the last user handle ends it whatever is in quarantine.
class ContextCore {
 public:
  /// Throws std::bad_alloc. The first handle's table and options serve for teardown.
  ContextCore(Driver driver, ContextOptions options, Ownership ownership, CUdevice device);
  ContextCore(const ContextCore&) = delete;
  ContextCore& operator=(const ContextCore&) = delete;
  ~ContextCore();

  /// Creates or retains the driver's context. It comes last, so that no host failure can strand it.
  [[nodiscard]] Status open();

  [[nodiscard]] CUcontext handle() const noexcept { return handle_; }
  [[nodiscard]] bool is_borrowed() const noexcept { return ownership_ == Ownership::borrowed; }
  [[nodiscard]] std::pmr::memory_resource* host_memory() const noexcept { return options_.host_memory; }

  Gate gate;
  Progress progress;
  EventCache events;
  const std::shared_ptr<Ledger> ledger;
  const std::shared_ptr<Timeline> default_stream;

  /// Held across a load, so that two threads do not load one image twice.
  std::mutex modules_mutex;
  std::pmr::list<LoadedModule> modules;

  std::mutex pools_mutex;
  std::pmr::vector<std::weak_ptr<PoolState>> pools;

 private:
  void destroy() noexcept;
  void give_back() noexcept;
  /// One step of teardown. A failed step is reported, and never stops the ones after it.
  bool attempt(Entry entry, FunctionRef<CUresult()> step) const noexcept;

  Driver driver_;
  ContextOptions options_;
  Ownership ownership_;
  CUdevice device_;
  CUcontext handle_ = nullptr;
};

}  // namespace misfire::detail
