// Which failures of the job count, for the properties on the fake and on a GPU.
#pragma once

#include <misfire/runtime/error.h>
#include <misfire/trace.h>

namespace wavelet {

/// The driver ends a kernel's parameters with this code, so it is an answer and no failure.
inline bool ends_parameters(const misfire::TraceRecord& call) {
  return call.entry == misfire::Entry::cuFuncGetParamInfo && call.result == CUDA_ERROR_INVALID_VALUE;
}

/// Whether a fault caused the error. Injecting that code ends the parameters early, and the launch is
/// refused.
inline bool comes_from_a_fault(const misfire::Error& error) {
  return error.root().code() != CUDA_SUCCESS ||
         error.root().message().starts_with("InvalidArgument(the kernel takes");
}

}  // namespace wavelet
