// Adding nodes to a graph.
#include "api/bind.h"
#include "api/captured_memory.h"
#include "api/graphs/nested_tasks.h"
#include "api/graphs/tasks.h"
#include "api/memory/locations.h"
#include "graphs/edge_data.h"

#include <algorithm>

namespace misfire::fake {
namespace {

/// Where a new node goes.
struct NodePlace {
  CUgraphNode* output;
  CUgraph graph;
  const CUgraphNode* dependencies;
  std::size_t count;
};

/// `make` gets the graph. It is called last, since a task that owns graphs cannot be dropped.
template <class Make>
CUresult add_made_node(Request& request, const NodePlace& place, Make make) {
  const auto graph = request.graph(place.graph);
  if (!graph) return graph.error();
  if (place.output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  Graphs& graphs = request.system.graphs;
  if (!graphs.are_nodes_of(**graph, place.dependencies, place.count))
    return request.fail(CUDA_ERROR_INVALID_VALUE, "a dependency is named twice, or is no node of the graph");
  OrError<Task> task = make(**graph);
  if (!task) return task.error();
  const Node& node =
      graphs.add_node(**graph, std::move(*task), {place.dependencies, place.dependencies + place.count});
  return answer(place.output, node.handle);
}

template <class Parameters>
CUresult add_node_from(Request& request, CUgraphNode* output, CUgraph graph, const CUgraphNode* dependencies,
                       std::size_t count, const Parameters* parameters) {
  return add_made_node(request, {output, graph, dependencies, count},
                       [&](Graph&) { return task_from(request, parameters); });
}

/// Copies and fills name a context, for which the fake has no use.
template <class Parameters>
CUresult add_node_in_context(Request& request, CUgraphNode* output, CUgraph graph,
                             const CUgraphNode* dependencies, std::size_t count, const Parameters* parameters,
                             CUcontext /*context*/) {
  return add_node_from(request, output, graph, dependencies, count, parameters);
}

CUresult add_empty_node(Request& request, CUgraphNode* output, CUgraph graph, const CUgraphNode* dependencies,
                        std::size_t count) {
  return add_made_node(request, {output, graph, dependencies, count}, [](Graph&) { return Task{}; });
}

CUresult add_child_node(Request& request, CUgraphNode* output, CUgraph graph, const CUgraphNode* dependencies,
                        std::size_t count, CUgraph child) {
  return add_made_node(request, {output, graph, dependencies, count},
                       [&](Graph& parent) { return child_task(request, parent, {child}); });
}

template <CUgraphNodeType type>
CUresult add_event_node(Request& request, CUgraphNode* output, CUgraph graph, const CUgraphNode* dependencies,
                        std::size_t count, CUevent event) {
  const EventNode node{type, event};
  return add_node_from(request, output, graph, dependencies, count, &node);
}

CUresult check_allocation_node(Request& request, const CUDA_MEM_ALLOC_NODE_PARAMS& wanted) {
  const CUmemPoolProps& properties = wanted.poolProps;
  if (is_real_host(properties.location) || number_in(properties.handleTypes) != CU_MEM_HANDLE_TYPE_NONE)
    return request.fail(CUDA_ERROR_NOT_SUPPORTED, "a node allocates device memory, which cannot be exported");
  if (number_in(properties.allocType) == CU_MEM_ALLOCATION_TYPE_MANAGED)
    return request.unmodelled("memory nodes for managed memory");
  if (wanted.bytesize == 0 || number_in(properties.allocType) != CU_MEM_ALLOCATION_TYPE_PINNED ||
      !is_real_device(request, properties.location)) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the allocation has no bytes, no type or no device");
  }
  if (wanted.accessDescCount != 0 && wanted.accessDescs == nullptr) return CUDA_ERROR_INVALID_VALUE;
  for (const CUmemAccessDesc& access : std::span{wanted.accessDescs, wanted.accessDescCount}) {
    if (!names_a_device(access.location) || !are_rights(access.flags)) return CUDA_ERROR_INVALID_VALUE;
    if (!is_real_device(request, access.location)) return CUDA_ERROR_INVALID_DEVICE;
    if (access.flags != CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
      return request.fail(CUDA_ERROR_NOT_SUPPORTED, "a node can only give full access to its memory");
  }
  return CUDA_SUCCESS;
}

/// Gives the program the address.
template <class Parameters>
OrError<Task> checked_allocation_task(Request& request, const Graph& graph, Parameters* given) {
  if (given == nullptr) return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  const CUDA_MEM_ALLOC_NODE_PARAMS wanted{given->poolProps, given->accessDescs, given->accessDescCount,
                                          given->bytesize};
  if (const CUresult code = check_allocation_node(request, wanted); code != CUDA_SUCCESS)
    return tl::unexpected{code};
  auto task = allocation_task(request, graph, wanted);
  if (task) given->dptr = task->allocation->parameters.dptr;
  return task;
}

CUresult add_allocation_node(Request& request, CUgraphNode* output, CUgraph graph,
                             const CUgraphNode* dependencies, std::size_t count,
                             CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  return add_made_node(request, {output, graph, dependencies, count},
                       [&](Graph& owner) { return checked_allocation_task(request, owner, parameters); });
}

CUresult add_free_node(Request& request, CUgraphNode* output, CUgraph graph, const CUgraphNode* dependencies,
                       std::size_t count, CUdeviceptr address) {
  return add_made_node(request, {output, graph, dependencies, count},
                       [&](Graph& owner) { return free_task(request, owner, address); });
}

OrError<Task> task_of_any_type(Request& request, Graph& graph, CUgraphNodeParams& parameters) {
  switch (parameters.type) {
    case CU_GRAPH_NODE_TYPE_GRAPH: return child_task(request, graph, parameters.graph);
    case CU_GRAPH_NODE_TYPE_CONDITIONAL: return conditional_task(request, graph, parameters.conditional);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: return checked_allocation_task(request, graph, &parameters.alloc);
    case CU_GRAPH_NODE_TYPE_MEM_FREE: return free_task(request, graph, parameters.free.dptr);
    default: return make_task(request, parameters);
  }
}

bool has_reserved_bits(const CUgraphNodeParams& parameters) {
  const auto is_set = [](auto word) { return word != 0; };
  return std::ranges::any_of(parameters.reserved0, is_set) || parameters.reserved2 != 0 ||
         (parameters.type == CU_GRAPH_NODE_TYPE_EMPTY && std::ranges::any_of(parameters.reserved1, is_set));
}

CUresult add_any_node(Request& request, CUgraphNode* output, CUgraph graph, const CUgraphNode* dependencies,
                      const CUgraphEdgeData* data, std::size_t count, CUgraphNodeParams* parameters) {
  Graphs& graphs = request.system.graphs;
  const auto make = [&](Graph& owner) -> OrError<Task> {
    if (parameters == nullptr || number_in(parameters->type) > CU_GRAPH_NODE_TYPE_CONDITIONAL ||
        has_reserved_bits(*parameters) || !can_lead_to(graphs, dependencies, data, count, parameters->type)) {
      return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
    }
    return task_of_any_type(request, owner, *parameters);
  };
  const CUresult code = add_made_node(request, {output, graph, dependencies, count}, make);
  if (code != CUDA_SUCCESS) return code;
  Node& node = *graphs.nodes.find(*output);
  for (std::size_t index = 0; data != nullptr && index < count; ++index)
    node.set_data_of(node.dependencies[index], data[index]);
  if (node.task.condition) parameters->conditional.phGraph_out = node.task.children.data();
  return CUDA_SUCCESS;
}

CUresult add_any_node_v1(Request& request, CUgraphNode* output, CUgraph graph,
                         const CUgraphNode* dependencies, std::size_t count, CUgraphNodeParams* parameters) {
  return add_any_node(request, output, graph, dependencies, nullptr, count, parameters);
}

CUresult create_condition(Request& request, CUgraphConditionalHandle* output, CUgraph graph_handle,
                          CUcontext context_handle, unsigned initial, unsigned flags) {
  const auto graph = request.graph(graph_handle);
  if (!graph) return graph.error();
  if (output == nullptr || flags > CU_GRAPH_COND_ASSIGN_DEFAULT) return CUDA_ERROR_INVALID_VALUE;
  if (context_handle == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  const auto context = request.context(context_handle);
  if (!context) return context.error();
  Memory& memory = request.system.memory;
  const auto address = memory.allocate(sizeof initial, (*context)->handle, (*context)->device);
  if (!address) return request.fail(CUDA_ERROR_OUT_OF_MEMORY, "the device has no room for a condition");
  (*graph)->conditions[*address] =
      std::make_shared<Condition>(memory, *address, flags != 0 ? std::optional{initial} : std::nullopt);
  request.system.graphs.note_conditions(**graph);
  return answer(output, *address);
}

}  // namespace

void bind_graph_node_calls(Bindings& bindings) {
  bindings.bind<add_node_from<CUDA_KERNEL_NODE_PARAMS_v1>, Entry::cuGraphAddKernelNode_v1>();
  bindings.bind<add_node_from<CUDA_KERNEL_NODE_PARAMS_v2>, Entry::cuGraphAddKernelNode_v2>();
  bindings.bind<add_node_in_context<CUDA_MEMCPY3D>, Entry::cuGraphAddMemcpyNode>();
  bindings.bind<add_node_in_context<CUDA_MEMSET_NODE_PARAMS>, Entry::cuGraphAddMemsetNode>();
  bindings.bind<add_node_from<CUDA_HOST_NODE_PARAMS>, Entry::cuGraphAddHostNode>();
  bindings.bind<add_node_from<CUDA_BATCH_MEM_OP_NODE_PARAMS>, Entry::cuGraphAddBatchMemOpNode>();
  bindings.bind<add_empty_node, Entry::cuGraphAddEmptyNode>();
  bindings.bind<add_child_node, Entry::cuGraphAddChildGraphNode>();
  bindings.bind<add_event_node<CU_GRAPH_NODE_TYPE_EVENT_RECORD>, Entry::cuGraphAddEventRecordNode>();
  bindings.bind<add_event_node<CU_GRAPH_NODE_TYPE_WAIT_EVENT>, Entry::cuGraphAddEventWaitNode>();
  bindings.bind<add_allocation_node, Entry::cuGraphAddMemAllocNode>();
  bindings.bind<add_free_node, Entry::cuGraphAddMemFreeNode>();
  bindings.bind<add_any_node_v1, Entry::cuGraphAddNode_v1>();
  bindings.bind<add_any_node, Entry::cuGraphAddNode_v2>();
  bindings.bind<create_condition, Entry::cuGraphConditionalHandleCreate>();
}

}  // namespace misfire::fake
