// Turns the parameters of a graph node into its task.
#pragma once

#include "api/modules/loading.h"

namespace misfire::fake {

struct EventNode {
  CUgraphNodeType type;  ///< says whether the node records the event or waits for it
  CUevent event;
};

[[nodiscard]] OrError<Task> make_task(Request& request, const CUDA_KERNEL_NODE_PARAMS_v1& kernel);
[[nodiscard]] OrError<Task> make_task(Request& request, const CUDA_KERNEL_NODE_PARAMS_v2& kernel);
[[nodiscard]] OrError<Task> make_task(Request& request, const CUDA_MEMCPY3D& copy);
[[nodiscard]] OrError<Task> make_task(Request& request, const CUDA_MEMSET_NODE_PARAMS& fill);
[[nodiscard]] OrError<Task> make_task(Request& request, const CUDA_HOST_NODE_PARAMS& host);
[[nodiscard]] OrError<Task> make_task(Request& request, const CUDA_BATCH_MEM_OP_NODE_PARAMS& batch);
[[nodiscard]] OrError<Task> make_task(Request& request, const EventNode& node);
/// Any of the above. It refuses the types of node that own memory or graphs.
[[nodiscard]] OrError<Task> make_task(Request& request, const CUgraphNodeParams& parameters);

/// Whether the task, if it is a kernel's, can be launched with these attributes. If so, its launch follows
/// them.
[[nodiscard]] CUresult check_with_attributes(Request& request, Task& task,
                                             const KernelAttributes& attributes);

/// Fails for a node of another type.
[[nodiscard]] Found<Node> node_of_type(Request& request, CUgraphNode handle, CUgraphNodeType type);

/// As `make_task`, for the pointer that a call is given.
template <class Parameters>
[[nodiscard]] OrError<Task> task_from(Request& request, const Parameters* parameters) {
  if (parameters == nullptr) return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  return make_task(request, *parameters);
}

}  // namespace misfire::fake
