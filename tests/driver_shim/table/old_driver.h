#pragma once

#include <misfire/layer.h>
#include <misfire/loader.h>

#include <functional>

namespace misfire::test {

/// A loaded library that has cuInit, cuDeviceGetCount and cuLaunchKernel, and nothing else.
inline Driver old_driver() { return load_driver({OLD_DRIVER}).value(); }

/// A table that shows every call to `look` and reports success.
inline Driver watching(std::function<void(const Call&)> look) {
  return intercept(old_driver(), [look = std::move(look)](Call& call, const Driver& /*next*/) {
    look(call);
    return CUDA_SUCCESS;
  });
}

}  // namespace misfire::test
