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

ContextCore::ContextCore(Driver driver, ContextOptions options, Ownership ownership, CUdevice device)
    : events{options.host_memory},
      // Not from host_memory: the quarantine can outlive it.
      ledger{std::make_shared<Ledger>()},
      default_stream{std::allocate_shared<Timeline>(std::pmr::polymorphic_allocator<>{options.host_memory})},
      modules{options.host_memory},
      pools{options.host_memory},
      driver_{std::move(driver)},
      options_{std::move(options)},
      ownership_{ownership},
      device_{device} {}

Status ContextCore::open() {
  CUcontext handle = nullptr;
  const CUresult code = is_borrowed() ? driver_.cuDevicePrimaryCtxRetain(&handle, device_)
                                      : driver_.cuCtxCreate(&handle, nullptr, 0, device_);
  const Entry entry = is_borrowed() ? Entry::cuDevicePrimaryCtxRetain : Entry::cuCtxCreate;
  Status opened = check_created(driver_, entry, code, handle != nullptr);
  if (opened) handle_ = handle;
  return opened;
}

ContextCore::~ContextCore() {
  if (handle_ == nullptr) return;
  if (is_borrowed()) {
    give_back();
  } else {
    destroy();
  }
  Ledger::keep_for_good(ledger);
}

bool ContextCore::attempt(Entry entry, FunctionRef<CUresult()> step) const noexcept {
  bool succeeded = false;
  finalize(options_, [&] {
    const CUresult code = step();
    succeeded = code == CUDA_SUCCESS;
    return check(driver_, entry, code);
  });
  return succeeded;
}

// Destroying works even after a device fault, and takes the modules, the events and the quarantine with it.
void ContextCore::destroy() noexcept {
  if (attempt(Entry::cuCtxDestroy, [&] { return driver_.cuCtxDestroy(handle_); })) ledger->clear();
}

// The primary context may live on for its other users, so what is ours has to go piece by piece.
void ContextCore::give_back() noexcept {
  const bool current = !gate.is_poisoned() &&
                       attempt(Entry::cuCtxPushCurrent, [&] { return driver_.cuCtxPushCurrent(handle_); });
  const auto release = [&](Entry entry, FunctionRef<CUresult()> step) {
    if (!current || !attempt(entry, step)) ledger->keep_handle();
  };
  for (const Timing timing : {Timing::off, Timing::on}) {
    while (CUevent event = events.take(timing)) {
      release(Entry::cuEventDestroy, [&] { return driver_.cuEventDestroy(event); });
    }
  }
  for (const LoadedModule& loaded : modules) {
    release(Entry::cuModuleUnload, [&] { return driver_.cuModuleUnload(loaded.handle); });
  }
  CUcontext popped = nullptr;
  if (current) attempt(Entry::cuCtxPopCurrent, [&] { return driver_.cuCtxPopCurrent(&popped); });
  attempt(Entry::cuDevicePrimaryCtxRelease, [&] { return driver_.cuDevicePrimaryCtxRelease(device_); });
}

}  // namespace misfire::detail
