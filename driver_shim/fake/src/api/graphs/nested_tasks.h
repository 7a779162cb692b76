// The tasks of nodes that own graphs. Each has to go into a node of `parent`, since nothing else ends those.
#pragma once

#include "api/request.h"

namespace misfire::fake {

[[nodiscard]] CUresult check_can_be_cloned(Request& request, const Graph& graph);

[[nodiscard]] OrError<Task> child_task(Request& request, Graph& parent,
                                       const CUDA_CHILD_GRAPH_NODE_PARAMS& parameters);
[[nodiscard]] OrError<Task> conditional_task(Request& request, const Graph& parent,
                                             const CUDA_CONDITIONAL_NODE_PARAMS& parameters);

}  // namespace misfire::fake
