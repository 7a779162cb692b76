// How the kit gets the calls of code that knows nothing of Misfire.
#pragma once

#include <misfire/driver.h>

#include <memory>

namespace misfire::detail {

struct Route;

/// While it is the latest one alive, the process's own `cu*` and `cuda*` calls go to the table. It does
/// nothing in a program that does not link misfire::redirect.
class Redirection {
 public:
  explicit Redirection(const Driver& driver, int driver_version = CUDA_VERSION);

 private:
  std::shared_ptr<const Route> route_;
};

}  // namespace misfire::detail
