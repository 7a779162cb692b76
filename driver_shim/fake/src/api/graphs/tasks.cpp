#include "api/graphs/tasks.h"

#include "api/execution/launch_shape.h"
#include "api/execution/launching.h"
#include "api/execution/memory_operations.h"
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

template <class Parameters>
OrError<Task> batch_task(Request& request, const Parameters& batch) {
  if (batch.flags != 0 || batch.ctx == nullptr || (batch.count != 0 && batch.paramArray == nullptr))
    return refuse_task(request, "the batch has flags, no context or no array");
  auto work = batch_of(request, {batch.paramArray, batch.count});
  if (!work) return tl::unexpected{work.error()};
  return Task{.type = CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, .work = std::move(*work), .batch_context = batch.ctx};
}

}  // namespace

CUresult check_with_attributes(Request& request, Task& task, const KernelAttributes& attributes) {
  auto* launch = std::get_if<Launch>(&task.work);
  if (launch == nullptr || attributes.empty()) return CUDA_SUCCESS;
  LaunchAttributes limiting;
  for (const auto& [id, value] : attributes) {
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) limiting.is_cooperative = value.cooperative != 0;
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      limiting.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
  }
  return check_kernel_limits(request, *launch, limiting, true);
}

Found<Node> node_of_type(Request& request, CUgraphNode handle, CUgraphNodeType type) {
  const auto node = request.node(handle);
  if (!node || (*node)->task.type == type) return node;
  return refuse_task(request, "the node has another type");
}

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
  return Task{.type = CU_GRAPH_NODE_TYPE_MEMCPY,
              .work = std::move(*found),
              .description = std::make_shared<const CUDA_MEMCPY3D>(copy)};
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

OrError<Task> make_task(Request& request, const CUDA_BATCH_MEM_OP_NODE_PARAMS& batch) {
  return batch_task(request, batch);
}

OrError<Task> make_task(Request& request, const EventNode& node) {
  const auto event = request.event(node.event);
  if (!event) return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  return Task{node.type, Marker{(*event)->shared_from_this()}};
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
      return make_task(request, EventNode{parameters.type, parameters.eventWait.event});
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      return make_task(request, EventNode{parameters.type, parameters.eventRecord.event});
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: return batch_task(request, parameters.memOp);
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
      return tl::unexpected{request.unmodelled("the nodes of external semaphores")};
    default:
      return tl::unexpected{request.fail(CUDA_ERROR_NOT_SUPPORTED, "a node of this type cannot be changed")};
  }
}

}  // namespace misfire::fake
