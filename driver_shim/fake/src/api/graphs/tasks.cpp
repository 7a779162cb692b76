#include "api/graphs/tasks.h"

#include "api/execution/launching.h"
#include "api/memory/copying.h"
#include "base/raw_values.h"

namespace misfire::fake {
namespace {

tl::unexpected<CUresult> refuse_task(Request& request, const char* reason) {
  return tl::unexpected{request.fail(CUDA_ERROR_INVALID_VALUE, reason)};
}

template <class Parameters>
OrError<Task> kernel_task(Request& request, const Parameters& k, CUfunction handle, CUcontext context) {
  const auto function = function_or_kernel(request, handle, context);
  if (!function) return tl::unexpected{function.error()};
  const CUlaunchConfig shape{k.gridDimX,  k.gridDimY,  k.gridDimZ,      k.blockDimX,
                             k.blockDimY, k.blockDimZ, k.sharedMemBytes};
  auto launch = prepare_launch(request, **function, shape, false, k.kernelParams, k.extra);
  if (!launch) return tl::unexpected{launch.error()};
  return Task{CU_GRAPH_NODE_TYPE_KERNEL, std::move(*launch)};
}

/// For the forms that can name a library's kernel and a context in place of a function.
template <class Parameters>
OrError<Task> kernel_task(Request& request, const Parameters& kernel) {
  if (kernel.func != nullptr) return kernel_task(request, kernel, kernel.func, nullptr);
  return kernel_task(request, kernel, reinterpret_cast<CUfunction>(kernel.kern), kernel.ctx);
}

std::string unmodelled_nodes(CUgraphNodeType type) {
  switch (type) {
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE: return "the memory nodes of graphs";
    case CU_GRAPH_NODE_TYPE_CONDITIONAL: return "conditional nodes";
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: return "nodes of batched memory operations";
    default: return "the nodes of external semaphores";
  }
}

}  // namespace

OrError<Task> make_task(Request& request, const CUDA_KERNEL_NODE_PARAMS_v1& kernel) {
  return kernel_task(request, kernel, kernel.func, nullptr);
}

OrError<Task> make_task(Request& request, const CUDA_KERNEL_NODE_PARAMS_v2& kernel) {
  return kernel_task(request, kernel);
}

OrError<Task> make_task(Request& request, const CUDA_MEMCPY3D& copy) {
  if (Shape{copy.WidthInBytes, copy.Height, copy.Depth}.is_empty())
    return refuse_task(request, "the copy is empty");
  auto found = find_copy(request, copy);
  if (!found) return tl::unexpected{found.error()};
  return Task{CU_GRAPH_NODE_TYPE_MEMCPY, std::move(*found)};
}

OrError<Task> make_task(Request& request, const CUDA_MEMSET_NODE_PARAMS& fill) {
  const std::size_t element = fill.elementSize;
  if (element != 1 && element != 2 && element != 4)
    return refuse_task(request, "an element has 1, 2 or 4 bytes");
  const Shape shape{saturated(fill.width, element), fill.height, 1, fill.pitch};
  if (shape.is_empty()) return refuse_task(request, "the fill is empty");
  if (fill.dst % element != 0 ||
      (shape.rows > 1 && (shape.pitch % element != 0 || shape.pitch < shape.width))) {
    return refuse_task(request, "the rows overlap, or are not aligned to their elements");
  }
  auto region = find_region(request, copy_end(fill.dst), shape, Side::destination);
  if (!region) return tl::unexpected{region.error()};
  return Task{CU_GRAPH_NODE_TYPE_MEMSET, Fill{std::move(*region), fill.value, element}};
}

OrError<Task> make_task(Request& request, const CUDA_HOST_NODE_PARAMS& host) {
  if (host.fn == nullptr) return refuse_task(request, "the host function is null");
  return Task{CU_GRAPH_NODE_TYPE_HOST, HostCall{.function = host.fn, .data = host.userData}};
}

OrError<Task> make_event_task(Request& request, CUgraphNodeType type, CUevent handle) {
  const auto event = request.event(handle);
  if (!event) return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  return Task{type, Marker{(*event)->shared_from_this()}};
}

OrError<Task> make_child_task(Request& request, CUgraph handle) {
  const auto graph = request.graph(handle);
  if (!graph) return tl::unexpected{graph.error()};
  Graph& child = request.system.graphs.clone(**graph);
  child.is_child = true;
  return Task{.type = CU_GRAPH_NODE_TYPE_GRAPH, .child = child.handle};
}

OrError<Task> make_task(Request& request, const CUgraphNodeParams& parameters) {
  if (number_in(parameters.type) > CU_GRAPH_NODE_TYPE_CONDITIONAL)
    return refuse_task(request, "the type is unknown");
  switch (parameters.type) {
    case CU_GRAPH_NODE_TYPE_EMPTY: return Task{};
    case CU_GRAPH_NODE_TYPE_KERNEL: return kernel_task(request, parameters.kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY: return make_task(request, parameters.memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET: {
      const auto& fill = parameters.memset;
      return make_task(request, CUDA_MEMSET_NODE_PARAMS{fill.dst, fill.pitch, fill.value, fill.elementSize,
                                                        fill.width, fill.height});
    }
    case CU_GRAPH_NODE_TYPE_HOST:
      return make_task(request, CUDA_HOST_NODE_PARAMS{parameters.host.fn, parameters.host.userData});
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      return make_event_task(request, parameters.type, parameters.eventWait.event);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      return make_event_task(request, parameters.type, parameters.eventRecord.event);
    case CU_GRAPH_NODE_TYPE_GRAPH:
      if (number_in(parameters.graph.ownership) != CU_GRAPH_CHILD_GRAPH_OWNERSHIP_CLONE) {
        return tl::unexpected{request.unmodelled("child graphs that are moved into their node")};
      }
      return make_child_task(request, parameters.graph.graph);
    default: return tl::unexpected{request.unmodelled(unmodelled_nodes(parameters.type))};
  }
}

}  // namespace misfire::fake
