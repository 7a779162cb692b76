// Adding nodes to a graph, and their parameters, in a graph and in an executable graph.
#include "api/bind.h"
#include "api/graphs/edge_data.h"
#include "api/graphs/tasks.h"

#include <algorithm>

namespace misfire::fake {
namespace {

/// The task is made last, since that of a child graph cannot be dropped.
template <class Make>
CUresult add_made_node(Request& request, CUgraphNode* output, CUgraph handle, const CUgraphNode* dependencies,
                       std::size_t count, Make make) {
  const auto graph = request.graph(handle);
  if (!graph) return graph.error();
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (!request.system.graphs.are_nodes_of(**graph, dependencies, count)) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, "a dependency is named twice, or is no node of the graph");
  }
  OrError<Task> task = make();
  if (!task) return task.error();
  const Node& node =
      request.system.graphs.add_node(**graph, std::move(*task), {dependencies, dependencies + count});
  return answer(output, node.handle);
}

template <class Parameters>
CUresult add_node_from(Request& request, CUgraphNode* output, CUgraph graph, const CUgraphNode* dependencies,
                       std::size_t count, const Parameters* parameters) {
  return add_made_node(request, output, graph, dependencies, count,
                       [&] { return task_from(request, parameters); });
}

/// Copies and fills name a context, for which the fake has no use.
template <class Parameters>
CUresult add_node_in_context(Request& request, CUgraphNode* output, CUgraph graph,
                             const CUgraphNode* dependencies, std::size_t count, const Parameters* parameters,
                             CUcontext /*context*/) {
  return add_node_from(request, output, graph, dependencies, count, parameters);
}

CUresult add_any_node(Request& request, CUgraphNode* output, CUgraph graph, const CUgraphNode* dependencies,
                      const CUgraphEdgeData* data, std::size_t count, const CUgraphNodeParams* parameters) {
  if (const CUresult code = check_edge_data(request, data, count); code != CUDA_SUCCESS) return code;
  return add_node_from(request, output, graph, dependencies, count, parameters);
}

CUresult add_empty_node(Request& request, CUgraphNode* output, CUgraph graph, const CUgraphNode* dependencies,
                        std::size_t count) {
  return add_made_node(request, output, graph, dependencies, count, [] { return Task{}; });
}

CUresult add_child_node(Request& request, CUgraphNode* output, CUgraph graph, const CUgraphNode* dependencies,
                        std::size_t count, CUgraph child) {
  return add_made_node(request, output, graph, dependencies, count,
                       [&] { return make_child_task(request, child); });
}

template <CUgraphNodeType type>
CUresult add_event_node(Request& request, CUgraphNode* output, CUgraph graph, const CUgraphNode* dependencies,
                        std::size_t count, CUevent event) {
  return add_made_node(request, output, graph, dependencies, count,
                       [&] { return make_event_task(request, type, event); });
}

CUresult replace_task(Request& request, Task& task, OrError<Task> replacement) {
  if (!replacement) return replacement.error();
  if (replacement->type != task.type)
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the node has another type");
  task = std::move(*replacement);
  return CUDA_SUCCESS;
}

template <class Parameters>
CUresult set_node(Request& request, CUgraphNode handle, const Parameters* parameters) {
  const auto node = request.node(handle);
  return node ? replace_task(request, (*node)->task, task_from(request, parameters)) : node.error();
}

template <class Parameters>
CUresult set_step(Request& request, CUgraphExec handle, CUgraphNode node_handle,
                  const Parameters* parameters) {
  const auto executable = request.executable(handle);
  if (!executable) return executable.error();
  if (const auto node = request.node(node_handle); !node) return node.error();
  auto& steps = (*executable)->steps;
  const auto step =
      std::find_if(steps.begin(), steps.end(), [&](const Step& other) { return other.node == node_handle; });
  if (step == steps.end()) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the executable graph was not made from this node");
  }
  OrError<Task> task = task_from(request, parameters);
  if (task && task->type == step->task.type && context_of(*task) != context_of(step->task)) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the new kernel belongs to another context");
  }
  return replace_task(request, step->task, std::move(task));
}

template <class Parameters>
CUresult set_step_in_context(Request& request, CUgraphExec executable, CUgraphNode node,
                             const Parameters* parameters, CUcontext /*context*/) {
  return set_step(request, executable, node, parameters);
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

}  // namespace

void bind_graph_node_calls(Bindings& bindings) {
  using OldKernel = CUDA_KERNEL_NODE_PARAMS_v1;
  using NewKernel = CUDA_KERNEL_NODE_PARAMS_v2;
  bindings.bind<add_node_from<OldKernel>, Entry::cuGraphAddKernelNode_v1>();
  bindings.bind<add_node_from<NewKernel>, Entry::cuGraphAddKernelNode_v2>();
  bindings.bind<add_node_in_context<CUDA_MEMCPY3D>, Entry::cuGraphAddMemcpyNode>();
  bindings.bind<add_node_in_context<CUDA_MEMSET_NODE_PARAMS>, Entry::cuGraphAddMemsetNode>();
  bindings.bind<add_node_from<CUDA_HOST_NODE_PARAMS>, Entry::cuGraphAddHostNode>();
  bindings.bind<add_node_from<CUgraphNodeParams>, Entry::cuGraphAddNode_v1>();
  bindings.bind<add_any_node, Entry::cuGraphAddNode_v2>();
  bindings.bind<add_empty_node, Entry::cuGraphAddEmptyNode>();
  bindings.bind<add_child_node, Entry::cuGraphAddChildGraphNode>();
  bindings.bind<add_event_node<CU_GRAPH_NODE_TYPE_EVENT_RECORD>, Entry::cuGraphAddEventRecordNode>();
  bindings.bind<add_event_node<CU_GRAPH_NODE_TYPE_WAIT_EVENT>, Entry::cuGraphAddEventWaitNode>();
  bindings.bind<get_kernel_node<OldKernel>, Entry::cuGraphKernelNodeGetParams_v1>();
  bindings.bind<get_kernel_node<NewKernel>, Entry::cuGraphKernelNodeGetParams_v2>();
  bindings.bind<get_host_node, Entry::cuGraphHostNodeGetParams>();
  bindings.bind<set_node<OldKernel>, Entry::cuGraphKernelNodeSetParams_v1>();
  bindings.bind<set_node<NewKernel>, Entry::cuGraphKernelNodeSetParams_v2>();
  bindings.bind<set_node<CUDA_MEMCPY3D>, Entry::cuGraphMemcpyNodeSetParams>();
  bindings.bind<set_node<CUDA_MEMSET_NODE_PARAMS>, Entry::cuGraphMemsetNodeSetParams>();
  bindings.bind<set_node<CUDA_HOST_NODE_PARAMS>, Entry::cuGraphHostNodeSetParams>();
  bindings.bind<set_step<OldKernel>, Entry::cuGraphExecKernelNodeSetParams_v1>();
  bindings.bind<set_step<NewKernel>, Entry::cuGraphExecKernelNodeSetParams_v2>();
  bindings.bind<set_step_in_context<CUDA_MEMCPY3D>, Entry::cuGraphExecMemcpyNodeSetParams>();
  bindings.bind<set_step_in_context<CUDA_MEMSET_NODE_PARAMS>, Entry::cuGraphExecMemsetNodeSetParams>();
  bindings.bind<set_step<CUDA_HOST_NODE_PARAMS>, Entry::cuGraphExecHostNodeSetParams>();
}

}  // namespace misfire::fake
