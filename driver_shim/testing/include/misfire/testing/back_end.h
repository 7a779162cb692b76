// What the kit's layers stand on.
#pragma once

#include <misfire/fake_driver.h>
#include <misfire/plan.h>

#include <functional>
#include <optional>

namespace misfire {

/// By default a new fake for each testbed, and for each run of a sweep.
struct BackEnd {
  /// A plan's settings take precedence. Messages are dropped unless `on_message` is set.
  FakeOptions fake;
  /// Called on each new fake, such as to register stand-ins for kernels.
  std::function<void(const FakeDriver&)> prepare;
  /// A table to use in place of a fake, such as the real driver or a mock.
  std::optional<Driver> driver;
};

namespace detail {

/// Nothing if the back end has a table of its own.
[[nodiscard]] std::optional<FakeDriver> make_fake(BackEnd back_end, const Plan& plan);

}  // namespace detail
}  // namespace misfire
