#include "context_core.h"

#include <cstdio>

namespace misfire::detail {

[[gnu::noinline]] void finalize(const ContextOptions& options, FunctionRef<Status()> work) noexcept {
  Status status;
  try {
    status = work();
  } catch (...) {
    status = fail(Error::internal_invariant("an exception was thrown during clean-up"));
  }
  if (status) return;
  try {
    if (options.on_destructor_error) {
      options.on_destructor_error(status.error());
    } else {
      std::fprintf(stderr, "misfire: error in a destructor: %s\n", status.error().message().c_str());
    }
  } catch (...) {
    std::fputs("misfire: an error in a destructor could not be reported\n", stderr);
  }
}

namespace {

/// One step of teardown. A failed step is reported, and never stops the ones after it.
bool attempt(const Driver& driver, const ContextOptions& options, Entry entry,
             FunctionRef<CUresult()> step) noexcept {
  bool succeeded = false;
  finalize(options, [&] {
    const CUresult code = step();
    succeeded = code == CUDA_SUCCESS;
    return check(driver, entry, code);
  });
  return succeeded;
}

}  // namespace

ContextCore::ContextCore(std::pmr::memory_resource* memory, Ownership ownership, CUdevice device)
    : progress{memory},
      events{memory},
      streams{events, memory},
      // Not from `memory`: the quarantine can outlive it.
      ledger{std::make_shared<Ledger>()},
      default_stream{std::allocate_shared<Timeline>(std::pmr::polymorphic_allocator<>{memory})},
      modules{memory},
      pools{memory},
      memory_{memory},
      ownership_{ownership},
      device_{device} {}

Status ContextCore::open(const Driver& driver) {
  const CUresult code = is_borrowed() ? driver.cuDevicePrimaryCtxRetain(&handle_, device_)
                                      : driver.cuCtxCreate(&handle_, nullptr, 0, device_);
  const Entry entry = is_borrowed() ? Entry::cuDevicePrimaryCtxRetain : Entry::cuCtxCreate;
  return check_created(driver, entry, code, handle_ != nullptr);
}

bool ContextCore::try_join() noexcept {
  std::size_t users = users_.load();
  while (users != 0 && !users_.compare_exchange_weak(users, users + 1)) {
  }
  return users != 0;
}

void ContextCore::leave(const Driver& driver, const ContextOptions& options) noexcept {
  if (users_.fetch_sub(1) != 1) return;
  if (is_borrowed()) {
    give_back(driver, options);
  } else if (attempt(driver, options, Entry::cuCtxDestroy, [&] { return driver.cuCtxDestroy(handle_); })) {
    // That works even after a device fault, and takes the modules, the events and the quarantine with it.
    ledger->clear();
  }
  Ledger::keep_for_good(ledger);
}

// The primary context may live on for its other users, so what is ours has to go piece by piece.
void ContextCore::give_back(const Driver& driver, const ContextOptions& options) noexcept {
  const auto step = [&](Entry entry, FunctionRef<CUresult()> call) {
    return attempt(driver, options, entry, call);
  };
  const bool current =
      !gate.is_poisoned() && step(Entry::cuCtxPushCurrent, [&] { return driver.cuCtxPushCurrent(handle_); });
  const auto release = [&](Entry entry, FunctionRef<CUresult()> call) {
    if (!current || !step(entry, call)) ledger->keep_handle();
  };
  close_timeline(*default_stream, events);
  close_timeline(progress.whole_context, events);
  for (const Timing timing : {Timing::off, Timing::on}) {
    while (CUevent event = events.take(timing)) {
      release(Entry::cuEventDestroy, [&] { return driver.cuEventDestroy(event); });
    }
  }
  const MutexLock lock{modules_mutex};
  for (const auto& loaded : modules) {
    release(Entry::cuModuleUnload, [&] { return driver.cuModuleUnload(loaded->handle); });
  }
  CUcontext popped = nullptr;
  if (current) step(Entry::cuCtxPopCurrent, [&] { return driver.cuCtxPopCurrent(&popped); });
  step(Entry::cuDevicePrimaryCtxRelease, [&] { return driver.cuDevicePrimaryCtxRelease(device_); });
}

}  // namespace misfire::detail
