#include <dlfcn.h>
#include <misfire/control.h>
#include <misfire/detail/call_stack.h>
#include <misfire/detail/route.h>
#include <misfire/layer.h>
#include <misfire/testing/redirection.h>
#include <misfire/version.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace misfire::detail {

/// misfire::redirect defines it.
[[gnu::weak, gnu::visibility("default")]] const misfire_control& redirected_control();

namespace {

/// A C interface lets no exception through.
class ExceptionBarrier final : public Layer {
 public:
  using Layer::Layer;

  bool wants_runtime_calls() const override { return true; }

  CUresult handle(Call& call) override {
    try {
      return next().invoke(call);
    } catch (...) {
      std::fputs(
          "misfire: a redirected call cannot return, since a mock's action threw or the code loops on a dead "
          "device; misfire::sweep_process reports such a loop as a finding\n",
          stderr);
      std::abort();
    }
  }
};

}  // namespace

Redirection::Redirection(const Driver& driver, int driver_version) {
  if (&redirected_control == nullptr) return;
  // A table that was loaded from the drop-in already leads to the process's calls, and would lead to itself.
  if (driver.hooks().identity() == dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)) return;
  names_every_stack_by_source = true;
  const misfire_control& control = redirected_control();
  const auto capture_site = [](CallSite& site) { (void)capture_stack(site); };
  const auto end = [&control](const Route* route) {
    control.unroute(route);
    delete route;
  };
  route_ = {new Route{Layer::stack(std::make_shared<ExceptionBarrier>(driver)), capture_site, driver_version},
            end};
  if (control.route(route_.get(), MISFIRE_VERSION) == 0)
    throw std::runtime_error{"the kit and the drop-in libcuda.so.1 are of different releases"};
}

}  // namespace misfire::detail
