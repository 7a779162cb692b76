#include "switchboard.h"

#include <misfire/detail/call_stack.h>
#include <misfire/detail/cudart.h>
#include <misfire/detail/mutex.h>

#include <list>

#include "lookup.h"
#include "process.h"

namespace misfire::dropin {
namespace {

using detail::Route;

std::atomic<bool> has_had_route{false};

class Routes {
 public:
  /// Never destroyed, since exit handlers and other threads may still call.
  static Routes& instance() {
    static auto* const routes = new Routes;
    return *routes;
  }

  [[nodiscard]] static std::shared_ptr<const Route> current() {
    if (!has_had_route) return nullptr;
    Routes& self = instance();
    const detail::MutexLock lock{self.mutex_};
    return self.routes_.empty() ? nullptr : self.routes_.back().second;
  }

  /// Tells the runtime library if its handles now belong to another driver.
  template <class Edit>
  void change(Edit edit) {
    const std::shared_ptr<const Route> before = current();
    has_had_route = true;
    detail::MutexLock lock{mutex_};
    edit(routes_);
    lock.unlock();
    if (identity_of(before) != identity_of(current())) cudart::forget_driver();
  }

 private:
  static const void* identity_of(const std::shared_ptr<const Route>& route) {
    return route ? route->driver.hooks().identity() : nullptr;
  }

  detail::Mutex mutex_;
  std::list<std::pair<const Route*, std::shared_ptr<const Route>>> routes_ MISFIRE_GUARDED_BY(mutex_);
};

CUresult put_through(void* /*state*/, Call& call) {
  const std::shared_ptr<const Route> route = Routes::current();
  return (route ? route->driver : own_driver()).invoke(call);
}

class ForwardedHooks final : public Hooks {
 public:
  void block_taken(const PoolBlock& block) noexcept override { tell(&Hooks::block_taken, block); }
  void block_returned(const PoolBlock& block) noexcept override { tell(&Hooks::block_returned, block); }
  void stale_error_read(const Call& failed, const Call& check) noexcept override {
    tell(&Hooks::stale_error_read, failed, check);
  }

 private:
  static void tell(auto event, const auto&... arguments) noexcept {
    const std::shared_ptr<const Route> route = Routes::current();
    if (const Driver* driver = route ? &route->driver : started_driver.load())
      (driver->hooks().*event)(arguments...);
  }
};

}  // namespace

const Driver& switchboard() {
  static const Driver* const driver = [] {
    auto table = std::make_shared<detail::Table>();
    table->runtime_slot = {put_through, nullptr};
    table->slots.fill(table->runtime_slot);
    table->hooks = std::make_shared<ForwardedHooks>();
    return new Driver{std::move(table)};
  }();
  return *driver;
}

const Driver& entrance() {
  return has_had_route.load(std::memory_order_relaxed) ? switchboard() : own_driver();
}

const Driver* entrance_if_open() noexcept { return has_had_route ? &switchboard() : started_driver.load(); }

void capture_site(CallSite& site) {
  const std::shared_ptr<const Route> route = Routes::current();
  route && route->capture_site != nullptr ? route->capture_site(site) : (void)detail::capture_stack(site);
}

void add_route(const Route& route) {
  // Only the drop-in can give out its own functions.
  auto copy = std::make_shared<const Route>(
      Route{with_fake_lookup(route.driver, route.driver_version), route.capture_site});
  Routes::instance().change([&](auto& routes) { routes.emplace_back(&route, std::move(copy)); });
}

void remove_route(const Route& route) {
  std::shared_ptr<const Route>
      removed;  // it goes outside the lock, since a fake's end waits for its host functions
  Routes::instance().change([&](auto& routes) {
    routes.remove_if([&](const auto& each) { return each.first == &route && (removed = each.second); });
  });
}

}  // namespace misfire::dropin
