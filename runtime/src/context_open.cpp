// The ways to get a Context.
#include <misfire/runtime/try.h>

#include <map>

#include "access.h"
#include "immortal.h"

namespace misfire {
namespace {

using detail::ContextBinding;
using detail::ContextCore;
using detail::Ownership;
using SharedCore = std::shared_ptr<ContextCore>;

Result<SharedCore> open_core(const Driver& driver, std::pmr::memory_resource* memory, Ownership ownership,
                             CUdevice device) {
  SharedCore core = MISFIRE_TRY(detail::try_make_shared<ContextCore>(memory, memory, ownership, device));
  MISFIRE_TRY(core->open(driver));
  return core;
}

/// The primary contexts that are on loan, so that a second borrower joins the first.
class Primaries {
 public:
  Result<SharedCore> join(const Driver& driver, CUdevice device) {
    const detail::MutexLock lock{mutex_};
    std::erase_if(loans_, [](const auto& loan) { return loan.second.expired(); });
    std::weak_ptr<ContextCore>* loan = nullptr;
    MISFIRE_TRY(detail::try_allocating([&]() MISFIRE_UNDER_CALLERS_LOCK {
      loan = &loans_[{driver.hooks().identity(), device}];
    }));
    if (SharedCore core = loan->lock(); core && core->try_join()) return core;

    // Not from the borrower's memory, which may end before another borrower does.
    SharedCore core =
        MISFIRE_TRY(open_core(driver, std::pmr::new_delete_resource(), Ownership::borrowed, device));
    *loan = core;
    return core;
  }

 private:
  detail::Mutex mutex_;
  std::map<std::pair<const void*, CUdevice>, std::weak_ptr<ContextCore>> loans_ MISFIRE_GUARDED_BY(mutex_);
};

Result<CUdevice> find_device(const Driver& driver, int ordinal) {
  if (const Status started = detail::check(driver, Entry::cuInit, driver.cuInit(0)); !started) {
    return fail(started.error());
  }
  CUdevice device = 0;
  if (const Status found = detail::check(driver, Entry::cuDeviceGet, driver.cuDeviceGet(&device, ordinal));
      !found) {
    return fail(found.error());
  }
  return device;
}

Result<Context> open_context(Driver&& driver, ContextOptions&& options, Ownership ownership) {
  std::pmr::memory_resource* memory = options.host_memory;
  if (memory == nullptr) return fail(Error::invalid_argument("ContextOptions::host_memory is null"));
  const Result<CUdevice> device = find_device(driver, options.device);
  if (!device) return fail(device.error());

  auto binding = detail::try_make_shared<ContextBinding>(memory, std::move(driver), std::move(options));
  if (!binding) return fail(binding.error());
  auto core = ownership == Ownership::owned
                  ? open_core((*binding)->driver(), memory, ownership, *device)
                  : detail::immortal<Primaries>().join((*binding)->driver(), *device);
  if (!core) return fail(core.error());
  (*binding)->attach(std::move(*core));
  return detail::Access::context(std::move(*binding));
}

}  // namespace

Result<Driver> open_driver(const LoadOptions& options) {
  auto driver = load_driver(options);
  if (!driver) return fail(Error::unavailable(driver.error().message));
  return std::move(*driver);
}

Result<Context> Context::create(Driver driver, ContextOptions options) {
  return open_context(std::move(driver), std::move(options), Ownership::owned);
}

Result<Context> Context::borrow_primary(Driver driver, ContextOptions options) {
  return open_context(std::move(driver), std::move(options), Ownership::borrowed);
}

}  // namespace misfire
