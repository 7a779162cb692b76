// Two of the workloads in OpenCL, for PoCL, which compiles kernels to machine code and checks nothing.
#pragma once

#include "workloads.h"

#include <optional>

namespace misfire::workloads {

/// The best time of a few runs on one core, for "stencil" or "product". It fills `images.out`. Nothing if
/// PoCL is not installed; any other failure throws.
[[nodiscard]] std::optional<double> seconds_on_pocl(const char* kernel, Images images);

}  // namespace misfire::workloads
