// Gives a plan's settings to the fake, which this library does not know.
#pragma once

#include <misfire/plan.h>

namespace misfire::detail {

template <class FakeOptions>
void apply_settings(const Plan& plan, FakeOptions& options) {
  options.seed = plan.seed.value_or(options.seed);
  options.devices = plan.devices.value_or(options.devices);
  options.device_memory = plan.device_memory.value_or(options.device_memory);
  options.driver_version = plan.driver_version.value_or(options.driver_version);
}

}  // namespace misfire::detail
