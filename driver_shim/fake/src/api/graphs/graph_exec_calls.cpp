// Executable graphs: making and destroying them.
#include "api/bind.h"
#include "api/capture_rules.h"

#include <algorithm>

namespace misfire::fake {
namespace {

/// Why a plan cannot be instantiated.
struct PlanFlaw {
  CUgraphInstantiateResult result;
  CUgraphNode node;
  const char* reason;
};

std::optional<PlanFlaw> flaw_in_body(const Step& step, CUcontext context) {
  const Task& task = step.task;
  switch (task.type) {
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_GRAPH:
    case CU_GRAPH_NODE_TYPE_MEMSET: return std::nullopt;
    case CU_GRAPH_NODE_TYPE_KERNEL:
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
      if (context_of(task) == context) return std::nullopt;
      break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      if (std::ranges::none_of(regions_of(task.work), &Region::is_pageable)) return std::nullopt;
      break;
    default:
      return PlanFlaw{CUDA_GRAPH_INSTANTIATE_NODE_OPERATION_NOT_SUPPORTED, step.node,
                      "the body of a conditional node cannot have a node of this type"};
  }
  return PlanFlaw{CUDA_GRAPH_INSTANTIATE_MULTIPLE_CTXS_NOT_SUPPORTED, step.node,
                  "the body of a conditional node cannot use another context, or pageable memory"};
}

/// `body_context` is that of the conditional node which the plan lies within, if there is one.
std::optional<PlanFlaw> flaw_of(const Plan& plan, CUcontext body_context) {
  for (const auto& [handle, condition] : plan.conditions) {
    if (condition->node == nullptr) {
      return PlanFlaw{CUDA_GRAPH_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED, nullptr,
                      "a conditional handle of the graph steers no node"};
    }
  }
  for (const Step& step : plan.steps) {
    if (const auto* fill = std::get_if<Fill>(&step.task.work); fill != nullptr && fill->has_no_memory())
      return PlanFlaw{CUDA_GRAPH_INSTANTIATE_ERROR, nullptr, "a captured fill is not within one allocation"};
    if (const auto flaw = body_context != nullptr ? flaw_in_body(step, body_context) : std::nullopt)
      return flaw;
    for (const Plan& child : step.children) {
      if (const auto flaw = flaw_of(child, step.task.condition ? context_of(step.task) : body_context))
        return flaw;
    }
  }
  return std::nullopt;
}

CUresult refuse_plan(Request& request, const PlanFlaw& flaw, CUDA_GRAPH_INSTANTIATE_PARAMS& parameters) {
  parameters.hErrNode_out = flaw.node;
  parameters.result_out = flaw.result;
  return request.fail(CUDA_ERROR_INVALID_VALUE, flaw.reason);
}

CUresult check_can_be_instantiated(Request& request, const Graph& graph) {
  if (graph.nesting != Nesting::none)
    return request.fail(CUDA_ERROR_NOT_SUPPORTED, "the graph belongs to a node of another");
  if (request.system.executables.find(graph.executable) == nullptr) return CUDA_SUCCESS;
  return request.fail(
      CUDA_ERROR_NOT_SUPPORTED,
      "a graph with memory nodes or conditional nodes can have one executable graph at a time");
}

CUresult instantiate_graph(Request& request, CUgraphExec* output, CUgraph handle,
                           CUDA_GRAPH_INSTANTIATE_PARAMS& parameters) {
  constexpr cuuint64_t kKnownFlags = 2 * CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY - 1;
  parameters.hErrNode_out = nullptr;
  parameters.result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
  if ((parameters.flags & ~kKnownFlags) != 0) return CUDA_ERROR_INVALID_VALUE;
  const auto current = request.context();
  if (!current) return current.error();
  if (const CUresult code = check_unsafe_call(request); code != CUDA_SUCCESS) return code;
  const auto graph = request.graph(handle);
  if (!graph) return graph.error();
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if ((parameters.flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0) {
    return request.unmodelled("graphs that a kernel launches");
  }
  if ((parameters.flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) != 0) {
    if (const auto stream = request.stream(parameters.hUploadStream); !stream) return stream.error();
  }
  auto plan = request.system.graphs.plan_of(**graph);
  if (!plan) {
    return refuse_plan(request,
                       {CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE, plan.error(), "the graph has a cycle"},
                       parameters);
  }
  if (const auto flaw = flaw_of(*plan, nullptr)) return refuse_plan(request, *flaw, parameters);
  if (const CUresult code = check_can_be_instantiated(request, **graph); code != CUDA_SUCCESS) return code;
  Executable& executable = *request.system.executables.create();
  executable.context = (*current)->handle;
  executable.flags = parameters.flags;
  executable.plan = std::move(*plan);
  executable.stages = schedule_of(executable.plan, (*current)->handle);
  Plan::for_each_step(executable.plan, [&](Step& step) { executable.steps.emplace(step.node, &step); });
  if ((*graph)->is_exclusive()) (*graph)->executable = executable.handle;
  if ((*graph)->memory_nodes != 0) executable.memory_source = handle;
  parameters.result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
  return answer(output, executable.handle);
}

CUresult instantiate_with_parameters(Request& request, CUgraphExec* output, CUgraph graph,
                                     CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  if (parameters == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return instantiate_graph(request, output, graph, *parameters);
}

CUresult instantiate_with_flags(Request& request, CUgraphExec* output, CUgraph graph,
                                unsigned long long flags) {
  if ((flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) != 0) return CUDA_ERROR_INVALID_VALUE;
  CUDA_GRAPH_INSTANTIATE_PARAMS parameters{.flags = flags};
  return instantiate_graph(request, output, graph, parameters);
}

CUresult instantiate_with_log(Request& request, CUgraphExec* output, CUgraph graph, CUgraphNode* error_node,
                              char* log, std::size_t log_bytes) {
  if (error_node != nullptr) *error_node = nullptr;
  if (log != nullptr && log_bytes != 0) *log = '\0';
  return instantiate_with_flags(request, output, graph, 0);
}

CUresult destroy_executable(Request& request, CUgraphExec handle) {
  if (const auto executable = request.executable(handle); !executable) return executable.error();
  request.system.executables.erase(handle);
  return CUDA_SUCCESS;
}

CUresult get_executable_flags(Request& request, CUgraphExec handle, cuuint64_t* output) {
  const auto executable = request.executable(handle);
  return executable ? answer(output, (*executable)->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)
                    : executable.error();
}

}  // namespace

void bind_graph_exec_calls(Bindings& bindings) {
  bindings.bind<instantiate_with_log, Entry::cuGraphInstantiate_v1, Entry::cuGraphInstantiate_v2>();
  bindings.bind<instantiate_with_flags, Entry::cuGraphInstantiateWithFlags>();
  bindings.bind<instantiate_with_parameters, Entry::cuGraphInstantiateWithParams>();
  bindings.bind<destroy_executable, Entry::cuGraphExecDestroy>();
  bindings.bind<get_executable_flags, Entry::cuGraphExecGetFlags>();
}

}  // namespace misfire::fake
