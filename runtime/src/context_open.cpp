// The ways to get a Context.
#include <map>

#include "access.h"
#include "immortal.h"

namespace misfire {
namespace {

using detail::ContextBinding;
using detail::ContextCore;
using detail::Ownership;
using SharedCore = std::shared_ptr<ContextCore>;

Result<SharedCore> open_core(const ContextBinding& binding, Ownership ownership, CUdevice device) {
  auto core = detail::try_make_shared<ContextCore>(binding.options().host_memory, binding.driver(),
                                                   binding.options(), ownership, device);
  if (!core) return core;
  if (const Status opened = (*core)->open(); !opened) return fail(opened.error());
  return core;
}

/// The primary contexts that are on loan, so that a second borrower joins the first.
class Primaries {
 public:
  Result<SharedCore> join(const ContextBinding& binding, CUdevice device) {
    const Key key{binding.driver().hooks().identity(), device};
    // Declared before the lock, since ending a loan takes it.
    std::shared_ptr<Loan> loan;
    const std::scoped_lock lock{mutex_};
    if (const auto found = loans_.find(key); found != loans_.end()) loan = found->second.lock();
    if (!loan) {
      const Status listed = detail::try_allocating([&] {
        loan = std::make_shared<Loan>(*this, key);
        loans_[key] = loan;
      });
      if (!listed) return fail(listed.error());
    }
    if (!loan->core) {
      auto core = open_core(binding, Ownership::borrowed, device);
      if (!core) return core;
      loan->core = std::move(*core);
    }
    return SharedCore{loan, loan->core.get()};
  }

 private:
  using Key = std::pair<const void*, CUdevice>;

  /// Apart from the core, because a weak pointer to that would outlive the user's memory resource.
  struct Loan {
    Loan(Primaries& list, Key listed_as) noexcept : primaries{list}, key{std::move(listed_as)} {}
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
      const std::scoped_lock lock{primaries.mutex_};
      const auto found = primaries.loans_.find(key);
      if (found != primaries.loans_.end() && found->second.expired()) primaries.loans_.erase(found);
    }

    Primaries& primaries;
    Key key;
    SharedCore core;
  };

  std::mutex mutex_;
  std::map<Key, std::weak_ptr<Loan>> loans_;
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
  auto core = ownership == Ownership::owned ? open_core(**binding, ownership, *device)
                                            : detail::immortal<Primaries>().join(**binding, *device);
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
