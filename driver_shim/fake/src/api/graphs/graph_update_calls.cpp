// Changing an executable graph, as a whole or one node at a time.
#include "api/bind.h"
#include "api/graphs/nested_tasks.h"
#include "api/graphs/tasks.h"
#include "base/raw_values.h"
#include "graphs/update.h"

namespace misfire::fake {
namespace {

UpdateVerdict update_from(const Graphs& graphs, const Executable& executable, Plan& old, const Graph& graph) {
  auto plan = graphs.plan_of(graph);
  if (plan) return update_plan(executable, old, std::move(*plan));
  return {{CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED}, "the graph has a cycle"};
}

CUresult update_executable(Request& request, CUgraphExec handle, CUgraph graph_handle,
                           CUgraphExecUpdateResultInfo* output) {
  if (output != nullptr) *output = {};
  const auto executable = request.executable(handle);
  if (!executable) return executable.error();
  const auto graph = request.graph(graph_handle);
  if (!graph) return graph.error();
  System& system = request.system;
  if ((*graph)->nesting != Nesting::none)
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the graph belongs to a node of another");
  if ((*graph)->memory_nodes != 0 && (*graph)->executable != handle &&
      system.executables.find((*graph)->executable) != nullptr)
    return request.fail(CUDA_ERROR_NOT_SUPPORTED, "another executable graph has the graph's memory nodes");
  const UpdateVerdict verdict = update_from(system.graphs, **executable, (*executable)->plan, **graph);
  if (output != nullptr) *output = verdict.info;
  if (!verdict.is_allowed()) return request.fail(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, verdict.reason);
  if ((*graph)->memory_nodes != 0) {
    Graph* earlier = system.graphs.find(std::exchange((*executable)->memory_source, graph_handle));
    if (earlier != nullptr && !earlier->has_conditions) earlier->executable = nullptr;
    (*graph)->executable = handle;
  }
  return CUDA_SUCCESS;
}

CUresult update_executable_v1(Request& request, CUgraphExec executable, CUgraph graph,
                              CUgraphNode* error_node, CUgraphExecUpdateResult* result) {
  CUgraphExecUpdateResultInfo verdict{};
  const CUresult code = update_executable(request, executable, graph, &verdict);
  if (error_node != nullptr) *error_node = verdict.errorNode;
  if (result != nullptr) *result = verdict.result;
  return code;
}

Found<Step> step_of(Request& request, CUgraphExec handle, CUgraphNode node_handle) {
  const auto executable = request.executable(handle);
  if (!executable) return tl::unexpected{executable.error()};
  if (const auto node = request.node(node_handle); !node) return tl::unexpected{node.error()};
  const auto found = (*executable)->steps.find(node_handle);
  if (found != (*executable)->steps.end()) return found->second;
  return tl::unexpected{
      request.fail(CUDA_ERROR_INVALID_VALUE, "the executable graph was not made from this node")};
}

template <class Parameters>
CUresult set_step(Request& request, CUgraphExec executable, CUgraphNode node, const Parameters* parameters) {
  const auto step = step_of(request, executable, node);
  if (!step) return step.error();
  OrError<Task> task = task_from(request, parameters);
  if (!task) return task.error();
  Task& old = (*step)->task;
  if (const UpdateVerdict verdict = judge_change(old, *task); !verdict.is_allowed())
    return request.fail(CUDA_ERROR_INVALID_VALUE, verdict.reason);
  if (const CUresult code = check_with_attributes(request, *task, old.attributes); code != CUDA_SUCCESS)
    return code;
  task->actor = request.system.callers.current(kernel_of(task->work));
  task->attributes = std::move(old.attributes);
  old = std::move(*task);
  return CUDA_SUCCESS;
}

template <class Parameters>
CUresult set_step_in_context(Request& request, CUgraphExec executable, CUgraphNode node,
                             const Parameters* parameters, CUcontext /*context*/) {
  return set_step(request, executable, node, parameters);
}

template <CUgraphNodeType type>
CUresult set_step_event(Request& request, CUgraphExec executable, CUgraphNode handle, CUevent event) {
  const EventNode node{type, event};
  return set_step(request, executable, handle, &node);
}

CUresult set_child_steps(Request& request, CUgraphExec executable, CUgraphNode node, CUgraph graph_handle) {
  const auto step = step_of(request, executable, node);
  if (!step) return step.error();
  if ((*step)->task.type != CU_GRAPH_NODE_TYPE_GRAPH)
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the node has another type");
  const auto graph = request.graph(graph_handle);
  if (!graph) return graph.error();
  if (const CUresult code = check_can_be_cloned(request, **graph); code != CUDA_SUCCESS) return code;
  const System& system = request.system;
  const UpdateVerdict verdict =
      update_from(system.graphs, *system.executables.find(executable), (*step)->children.front(), **graph);
  return verdict.is_allowed() ? CUDA_SUCCESS
                              : request.fail(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, verdict.reason);
}

CUresult set_any_step(Request& request, CUgraphExec executable, CUgraphNode node,
                      const CUgraphNodeParams* parameters) {
  if (parameters != nullptr && number_in(parameters->type) == CU_GRAPH_NODE_TYPE_GRAPH)
    return set_child_steps(request, executable, node, parameters->graph.graph);
  return set_step(request, executable, node, parameters);
}

Found<Step> step_with_switch(Request& request, CUgraphExec executable, CUgraphNode node) {
  const auto step = step_of(request, executable, node);
  if (!step || (*step)->task.type <= CU_GRAPH_NODE_TYPE_MEMSET) return step;
  return tl::unexpected{
      request.fail(CUDA_ERROR_INVALID_VALUE, "only kernels, copies and fills can be disabled")};
}

CUresult set_step_enabled(Request& request, CUgraphExec executable, CUgraphNode node, unsigned is_enabled) {
  const auto step = step_with_switch(request, executable, node);
  return step ? answer(&(*step)->is_enabled, is_enabled != 0) : step.error();
}

CUresult get_step_enabled(Request& request, CUgraphExec executable, CUgraphNode node, unsigned* output) {
  const auto step = step_with_switch(request, executable, node);
  return step ? answer(output, (*step)->is_enabled ? 1U : 0U) : step.error();
}

}  // namespace

void bind_graph_update_calls(Bindings& bindings) {
  bindings.bind<update_executable_v1, Entry::cuGraphExecUpdate_v1>();
  bindings.bind<update_executable, Entry::cuGraphExecUpdate_v2>();
  bindings.bind<set_step<CUDA_KERNEL_NODE_PARAMS_v1>, Entry::cuGraphExecKernelNodeSetParams_v1>();
  bindings.bind<set_step<CUDA_KERNEL_NODE_PARAMS_v2>, Entry::cuGraphExecKernelNodeSetParams_v2>();
  bindings.bind<set_step_in_context<CUDA_MEMCPY3D>, Entry::cuGraphExecMemcpyNodeSetParams>();
  bindings.bind<set_step_in_context<CUDA_MEMSET_NODE_PARAMS>, Entry::cuGraphExecMemsetNodeSetParams>();
  bindings.bind<set_step<CUDA_HOST_NODE_PARAMS>, Entry::cuGraphExecHostNodeSetParams>();
  bindings.bind<set_step<CUDA_BATCH_MEM_OP_NODE_PARAMS>, Entry::cuGraphExecBatchMemOpNodeSetParams>();
  bindings.bind<set_step_event<CU_GRAPH_NODE_TYPE_EVENT_RECORD>, Entry::cuGraphExecEventRecordNodeSetEvent>();
  bindings.bind<set_step_event<CU_GRAPH_NODE_TYPE_WAIT_EVENT>, Entry::cuGraphExecEventWaitNodeSetEvent>();
  bindings.bind<set_child_steps, Entry::cuGraphExecChildGraphNodeSetParams>();
  bindings.bind<set_any_step, Entry::cuGraphExecNodeSetParams>();
  bindings.bind<set_step_enabled, Entry::cuGraphNodeSetEnabled>();
  bindings.bind<get_step_enabled, Entry::cuGraphNodeGetEnabled>();
}

}  // namespace misfire::fake
