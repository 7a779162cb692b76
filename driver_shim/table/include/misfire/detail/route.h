// What `misfire_control::route` takes. The caller and the drop-in must come from one build.
#pragma once

#include <misfire/driver.h>

namespace misfire::detail {

struct Route {
  Driver driver;
  /// Each copy of Misfire in a process keeps call stacks of its own. Null for the drop-in's.
  void (*capture_site)(CallSite& site) = nullptr;
  int driver_version = CUDA_VERSION;
};

}  // namespace misfire::detail
