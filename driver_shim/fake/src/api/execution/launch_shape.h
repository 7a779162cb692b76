// Whether a kernel can be run with a grid, a block and clusters of some size.
#pragma once

#include "api/execution/launch_attributes.h"

namespace misfire::fake {

/// Against the limits of the device alone.
[[nodiscard]] CUresult check_device_limits(Request& request, Extent grid, Extent block);

/// Gives the shape that the clusters will have, which is `wanted` or the one that the kernel requires.
[[nodiscard]] OrError<ClusterShape> check_clusters(Request& request, const Resources& resources, Extent grid,
                                                   const ClusterShape& wanted);
/// Refuses a kernel that needs clusters and has no shape for them. A kernel node may still be given one
/// later.
[[nodiscard]] CUresult check_has_clusters(Request& request, const Resources& resources,
                                          const ClusterShape& shape);

/// Against what the kernel allows. The launch is within the limits of the device. `green` is that of
/// its stream. A launch that passes gets its clusters, and learns whether it is cooperative.
[[nodiscard]] CUresult check_kernel_limits(Request& request, Launch& launch,
                                           const LaunchAttributes& attributes, bool is_in_graph,
                                           CUcontext green = nullptr);

}  // namespace misfire::fake
