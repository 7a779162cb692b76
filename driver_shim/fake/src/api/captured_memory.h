// Memory nodes, as a program adds them and as stream-ordered allocation makes them on a capturing stream.
#pragma once

#include "api/request.h"

namespace misfire::fake {

/// The parameters are valid.
[[nodiscard]] OrError<Task> allocation_task(Request& request, const Graph& graph,
                                            const CUDA_MEM_ALLOC_NODE_PARAMS& parameters);
[[nodiscard]] OrError<Task> free_task(Request& request, const Graph& graph, CUdeviceptr address);

/// The pool only says where the memory lies, and which devices may use it.
[[nodiscard]] CUresult capture_allocation(Request& request, Stream& stream, CUdeviceptr* output,
                                          std::size_t bytes, const Pool& pool);
[[nodiscard]] CUresult capture_free(Request& request, Stream& stream, CUdeviceptr address);

}  // namespace misfire::fake
