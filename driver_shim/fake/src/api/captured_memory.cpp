#include "api/captured_memory.h"

#include <misfire/detail/text.h>

namespace misfire::fake {
namespace {

tl::unexpected<CUresult> refuse_in_child_graph(Request& request) {
  return tl::unexpected{request.fail(CUDA_ERROR_NOT_SUPPORTED, "a child graph cannot be given memory nodes")};
}

void capture_memory_task(Request& request, Stream& stream, Task task) {
  task.fault = std::exchange(request.call.deferred_fault, CUDA_SUCCESS);
  stream.capture->add(request.system.graphs, stream, std::move(task));
}

}  // namespace

OrError<Task> allocation_task(Request& request, const Graph& graph,
                              const CUDA_MEM_ALLOC_NODE_PARAMS& parameters) {
  if (graph.is_child()) return refuse_in_child_graph(request);
  // The driver has addresses for about twice the device's memory.
  const bool may_fit = parameters.bytesize / 2 <= request.system.options.device_memory;
  if (auto allocation = may_fit ? request.system.graph_memory.create(parameters) : nullptr)
    return Task{.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC, .allocation = std::move(allocation)};
  return tl::unexpected{
      request.fail(CUDA_ERROR_OUT_OF_MEMORY,
                   "the device has no addresses for " + text::counted(parameters.bytesize, "byte"))};
}

OrError<Task> free_task(Request& request, const Graph& graph, CUdeviceptr address) {
  if (graph.is_child()) return refuse_in_child_graph(request);
  auto allocation = request.system.graph_memory.find(address);
  if (!allocation) {
    return tl::unexpected{
        request.fail(CUDA_ERROR_INVALID_VALUE, "no allocation node has the address " + text::hex(address))};
  }
  const std::set<CUgraph>& earlier = allocation->freed_in;
  if (earlier.contains(graph.handle) || earlier.contains(allocation->owner) ||
      (graph.handle == allocation->owner && !earlier.empty())) {
    return tl::unexpected{request.fail(CUDA_ERROR_INVALID_VALUE, "a node already frees the allocation")};
  }
  return Task{.type = CU_GRAPH_NODE_TYPE_MEM_FREE, .allocation = std::move(allocation)};
}

CUresult capture_allocation(Request& request, Stream& stream, CUdeviceptr* output, std::size_t bytes,
                            const Pool& pool) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (bytes == 0) return answer(output, CUdeviceptr{0});
  if (pool.place.home() == Home::managed) return request.unmodelled("memory nodes for managed memory");
  if (pool.place.home() == Home::host)
    return request.fail(CUDA_ERROR_NOT_SUPPORTED, "a graph cannot allocate host memory");
  std::vector<CUmemAccessDesc> access;
  for (CUdevice device = 0; request.device(device).has_value(); ++device) {
    if (device != pool.place.device && pool.rights_of(device) != CU_MEM_ACCESS_FLAGS_PROT_NONE)
      access.push_back({{CU_MEM_LOCATION_TYPE_DEVICE, device}, pool.rights_of(device)});
  }
  const CUmemPoolProps properties{.allocType = pool.place.type,
                                  .location = {pool.place.location, pool.place.device}};
  auto task =
      allocation_task(request, *stream.capture->graph, {properties, access.data(), access.size(), bytes});
  if (!task) return task.error();
  *output = task->allocation->parameters.dptr;
  capture_memory_task(request, stream, std::move(*task));
  return CUDA_SUCCESS;
}

CUresult capture_free(Request& request, Stream& stream, CUdeviceptr address) {
  if (address == 0) return CUDA_SUCCESS;
  auto task = free_task(request, *stream.capture->graph, address);
  if (!task) return task.error();
  capture_memory_task(request, stream, std::move(*task));
  return CUDA_SUCCESS;
}

}  // namespace misfire::fake
