// Reading and changing the parameters of a graph's nodes.
#include "api/bind.h"
#include "api/graphs/nested_tasks.h"
#include "api/graphs/tasks.h"
#include "base/raw_values.h"

namespace misfire::fake {
namespace {

template <class Parameters>
CUresult set_node(Request& request, CUgraphNode handle, const Parameters* parameters) {
  const auto node = request.node(handle);
  if (!node) return node.error();
  auto task = task_from(request, parameters);
  if (!task) return task.error();
  if (task->type != (*node)->task.type)
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the node has another type");
  const CUresult code = check_with_attributes(request, *task, (*node)->task.attributes);
  if (code == CUDA_SUCCESS) request.system.graphs.replace_task(**node, std::move(*task));
  return code;
}

CUresult set_any_node(Request& request, CUgraphNode handle, const CUgraphNodeParams* parameters) {
  if (parameters == nullptr || number_in(parameters->type) != CU_GRAPH_NODE_TYPE_GRAPH)
    return set_node(request, handle, parameters);
  const auto node = node_of_type(request, handle, CU_GRAPH_NODE_TYPE_GRAPH);
  if (!node) return node.error();
  Graphs& graphs = request.system.graphs;
  if (graphs.find((*node)->task.children.front())->memory_nodes != 0)
    return request.fail(CUDA_ERROR_NOT_SUPPORTED, "a graph cannot lose memory nodes");
  auto task = child_task(request, *graphs.find((*node)->graph), parameters->graph);
  if (!task) return task.error();
  graphs.replace_task(**node, std::move(*task));
  return CUDA_SUCCESS;
}

template <CUgraphNodeType type>
CUresult set_node_event(Request& request, CUgraphNode handle, CUevent event) {
  const EventNode node{type, event};
  return set_node(request, handle, &node);
}

template <class Parameters>
CUresult get_kernel_node(Request& request, CUgraphNode handle, Parameters* output) {
  const auto node = request.node(handle);
  if (!node) return node.error();
  auto* launch = std::get_if<Launch>(&(*node)->task.work);
  if (launch == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const Function& function = *launch->function;
  const auto& declared = function.declaration().parameters;
  std::vector<void*>& pointers = (*node)->parameter_pointers;
  pointers.resize(declared.size());
  for (std::size_t index = 0; index < declared.size(); ++index) {
    pointers[index] = launch->parameters.data() + declared[index].offset;
  }
  const auto [grid, block] = std::pair{launch->grid, launch->block};
  Parameters parameters{function.handle, grid.x,  grid.y,  grid.z,
                        block.x,         block.y, block.z, static_cast<unsigned>(launch->shared_bytes),
                        pointers.data()};
  if constexpr (std::is_same_v<Parameters, CUDA_KERNEL_NODE_PARAMS_v2>) {
    parameters.kern = function.kernel ? function.kernel->handle : nullptr;
    parameters.ctx = function.context;
  }
  return answer(output, parameters);
}

CUresult get_host_node(Request& request, CUgraphNode handle, CUDA_HOST_NODE_PARAMS* output) {
  const auto node = request.node(handle);
  if (!node) return node.error();
  const auto* call = std::get_if<HostCall>(&(*node)->task.work);
  if (call == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return answer(output, CUDA_HOST_NODE_PARAMS{call->function, call->data});
}

CUresult get_copy_node(Request& request, CUgraphNode handle, CUDA_MEMCPY3D* output) {
  const auto node = node_of_type(request, handle, CU_GRAPH_NODE_TYPE_MEMCPY);
  return node ? answer(output, *(*node)->task.description) : node.error();
}

CUresult get_fill_node(Request& request, CUgraphNode handle, CUDA_MEMSET_NODE_PARAMS* output) {
  const auto node = node_of_type(request, handle, CU_GRAPH_NODE_TYPE_MEMSET);
  if (!node) return node.error();
  const auto& [to, value, element] = std::get<Fill>((*node)->task.work);
  return answer(
      output, CUDA_MEMSET_NODE_PARAMS{to.range.address, to.shape.pitch, value, static_cast<unsigned>(element),
                                      to.shape.width / element, to.shape.rows});
}

template <CUgraphNodeType type>
CUresult get_node_event(Request& request, CUgraphNode handle, CUevent* output) {
  const auto node = node_of_type(request, handle, type);
  return node ? answer(output, std::get<Marker>((*node)->task.work).event->handle) : node.error();
}

CUresult get_allocation_node(Request& request, CUgraphNode handle, CUDA_MEM_ALLOC_NODE_PARAMS* output) {
  const auto node = node_of_type(request, handle, CU_GRAPH_NODE_TYPE_MEM_ALLOC);
  return node ? answer(output, (*node)->task.allocation->parameters) : node.error();
}

CUresult get_free_node(Request& request, CUgraphNode handle, CUdeviceptr* output) {
  const auto node = node_of_type(request, handle, CU_GRAPH_NODE_TYPE_MEM_FREE);
  return node ? answer(output, (*node)->task.allocation->parameters.dptr) : node.error();
}

CUresult get_batch_node(Request& request, CUgraphNode handle, CUDA_BATCH_MEM_OP_NODE_PARAMS* output) {
  const auto node = node_of_type(request, handle, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP);
  if (!node) return node.error();
  const Task& task = (*node)->task;
  const auto& operations = std::get<Compound>(task.work).script->operations;
  return answer(output,
                CUDA_BATCH_MEM_OP_NODE_PARAMS{task.batch_context, static_cast<unsigned>(operations.size()),
                                              const_cast<CUstreamBatchMemOpParams*>(operations.data())});
}

}  // namespace

void bind_graph_parameter_calls(Bindings& bindings) {
  constexpr auto kRecord = CU_GRAPH_NODE_TYPE_EVENT_RECORD;
  constexpr auto kWait = CU_GRAPH_NODE_TYPE_WAIT_EVENT;
  bindings.bind<get_kernel_node<CUDA_KERNEL_NODE_PARAMS_v1>, Entry::cuGraphKernelNodeGetParams_v1>();
  bindings.bind<get_kernel_node<CUDA_KERNEL_NODE_PARAMS_v2>, Entry::cuGraphKernelNodeGetParams_v2>();
  bindings.bind<get_host_node, Entry::cuGraphHostNodeGetParams>();
  bindings.bind<get_copy_node, Entry::cuGraphMemcpyNodeGetParams>();
  bindings.bind<get_fill_node, Entry::cuGraphMemsetNodeGetParams>();
  bindings.bind<get_node_event<kRecord>, Entry::cuGraphEventRecordNodeGetEvent>();
  bindings.bind<get_node_event<kWait>, Entry::cuGraphEventWaitNodeGetEvent>();
  bindings.bind<get_allocation_node, Entry::cuGraphMemAllocNodeGetParams>();
  bindings.bind<get_free_node, Entry::cuGraphMemFreeNodeGetParams>();
  bindings.bind<get_batch_node, Entry::cuGraphBatchMemOpNodeGetParams>();
  bindings.bind<set_node<CUDA_KERNEL_NODE_PARAMS_v1>, Entry::cuGraphKernelNodeSetParams_v1>();
  bindings.bind<set_node<CUDA_KERNEL_NODE_PARAMS_v2>, Entry::cuGraphKernelNodeSetParams_v2>();
  bindings.bind<set_node<CUDA_MEMCPY3D>, Entry::cuGraphMemcpyNodeSetParams>();
  bindings.bind<set_node<CUDA_MEMSET_NODE_PARAMS>, Entry::cuGraphMemsetNodeSetParams>();
  bindings.bind<set_node<CUDA_HOST_NODE_PARAMS>, Entry::cuGraphHostNodeSetParams>();
  bindings.bind<set_node<CUDA_BATCH_MEM_OP_NODE_PARAMS>, Entry::cuGraphBatchMemOpNodeSetParams>();
  bindings.bind<set_node_event<kRecord>, Entry::cuGraphEventRecordNodeSetEvent>();
  bindings.bind<set_node_event<kWait>, Entry::cuGraphEventWaitNodeSetEvent>();
  bindings.bind<set_any_node, Entry::cuGraphNodeSetParams>();
}

}  // namespace misfire::fake
