// Turns the parameters of a graph node into its task.
#pragma once

#include "api/modules/loading.h"

namespace misfire::fake {

[[nodiscard]] OrError<Task> make_task(Request& request, const CUDA_KERNEL_NODE_PARAMS_v1& kernel);
[[nodiscard]] OrError<Task> make_task(Request& request, const CUDA_KERNEL_NODE_PARAMS_v2& kernel);
[[nodiscard]] OrError<Task> make_task(Request& request, const CUDA_MEMCPY3D& copy);
[[nodiscard]] OrError<Task> make_task(Request& request, const CUDA_MEMSET_NODE_PARAMS& fill);
[[nodiscard]] OrError<Task> make_task(Request& request, const CUDA_HOST_NODE_PARAMS& host);

/// `type` says whether the node records the event or waits for it.
[[nodiscard]] OrError<Task> make_event_task(Request& request, CUgraphNodeType type, CUevent handle);
/// Clones the graph. The task has to go into a node, which will own the clone.
[[nodiscard]] OrError<Task> make_child_task(Request& request, CUgraph handle);
/// Any of the above.
[[nodiscard]] OrError<Task> make_task(Request& request, const CUgraphNodeParams& parameters);

/// As `make_task`, for the pointer that a call is given.
template <class Parameters>
[[nodiscard]] OrError<Task> task_from(Request& request, const Parameters* parameters) {
  if (parameters == nullptr) return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  return make_task(request, *parameters);
}

}  // namespace misfire::fake
