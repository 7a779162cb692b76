// Executable graphs: making, updating and launching them.
#include "api/bind.h"

#include <algorithm>

namespace misfire::fake {
namespace {

/// A step goes on the lane of a dependency that is still the last there, and otherwise opens a lane.
void assign_lanes(std::vector<Step>& steps, CUcontext usual_context) {
  std::vector<bool> is_continued(steps.size());
  for (Step& step : steps) {
    CUcontext context = context_of(step.task) != nullptr ? context_of(step.task) : usual_context;
    const auto before = std::find_if(step.after.begin(), step.after.end(), [&](std::size_t index) {
      return !is_continued[index] && steps[index].lane->context == context;
    });
    if (before != step.after.end()) {
      is_continued[*before] = true;
      step.lane = steps[*before].lane;
    } else {
      step.lane = std::make_shared<Stream>();
      step.lane->context = context;
    }
  }
}

CUresult instantiate_graph(Request& request, const Context& current, CUgraphExec* output, CUgraph handle,
                           CUDA_GRAPH_INSTANTIATE_PARAMS& parameters) {
  constexpr cuuint64_t kKnownFlags = 2 * CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY - 1;
  parameters.hErrNode_out = nullptr;
  parameters.result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
  const auto graph = request.graph(handle);
  if (!graph) return graph.error();
  if (output == nullptr || (parameters.flags & ~kKnownFlags) != 0) return CUDA_ERROR_INVALID_VALUE;
  if ((parameters.flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0) {
    return request.unmodelled("graphs that a kernel launches");
  }
  if ((parameters.flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) != 0) {
    if (const auto stream = request.stream(parameters.hUploadStream); !stream) return stream.error();
  }
  Flattened flattened = request.system.graphs.flatten(**graph);
  if (flattened.stuck != nullptr) {
    parameters.hErrNode_out = flattened.stuck;
    parameters.result_out = CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE;
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the graph has a cycle");
  }
  assign_lanes(flattened.steps, current.handle);
  Executable& executable = *request.system.executables.create();
  executable.context = current.handle;
  executable.flags = parameters.flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
  executable.steps = std::move(flattened.steps);
  parameters.result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
  return answer(output, executable.handle);
}

CUresult instantiate_with_parameters(Request& request, Context& current, CUgraphExec* output, CUgraph graph,
                                     CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  if (parameters == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return instantiate_graph(request, current, output, graph, *parameters);
}

CUresult instantiate_with_flags(Request& request, Context& current, CUgraphExec* output, CUgraph graph,
                                unsigned long long flags) {
  if ((flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) != 0) return CUDA_ERROR_INVALID_VALUE;
  CUDA_GRAPH_INSTANTIATE_PARAMS parameters{.flags = flags};
  return instantiate_graph(request, current, output, graph, parameters);
}

CUresult instantiate_with_log(Request& request, Context& current, CUgraphExec* output, CUgraph graph,
                              CUgraphNode* error_node, char* log, std::size_t log_bytes) {
  if (error_node != nullptr) *error_node = nullptr;
  if (log != nullptr && log_bytes != 0) *log = '\0';
  return instantiate_with_flags(request, current, output, graph, 0);
}

CUresult destroy_executable(Request& request, CUgraphExec handle) {
  if (const auto executable = request.executable(handle); !executable) return executable.error();
  request.system.executables.erase(handle);
  return CUDA_SUCCESS;
}

CUresult get_executable_flags(Request& request, CUgraphExec handle, cuuint64_t* output) {
  const auto executable = request.executable(handle);
  return executable ? answer(output, (*executable)->flags) : executable.error();
}

CUgraphExecUpdateResultInfo compare_steps(const std::vector<Step>& old, const Flattened& next) {
  const auto is_placed_alike = [](const Step& a, const Step& b) { return a.after == b.after; };
  if (next.stuck != nullptr ||
      !std::equal(old.begin(), old.end(), next.steps.begin(), next.steps.end(), is_placed_alike)) {
    return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED};
  }
  for (std::size_t index = 0; const Step& step : next.steps) {
    const Task& before = old[index++].task;
    if (step.task.type != before.type) return {CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, step.node};
    if (context_of(step.task) != context_of(before)) {
      return {CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE, step.node};
    }
  }
  return {CU_GRAPH_EXEC_UPDATE_SUCCESS};
}

CUresult update_executable(Request& request, CUgraphExec handle, CUgraph graph_handle,
                           CUgraphExecUpdateResultInfo* output) {
  const auto executable = request.executable(handle);
  if (!executable) return executable.error();
  const auto graph = request.graph(graph_handle);
  if (!graph) return graph.error();
  Flattened next = request.system.graphs.flatten(**graph);
  const CUgraphExecUpdateResultInfo verdict = compare_steps((*executable)->steps, next);
  if (output != nullptr) *output = verdict;
  if (verdict.result != CU_GRAPH_EXEC_UPDATE_SUCCESS) return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
  for (std::size_t index = 0; Step & step : (*executable)->steps)
    step.task = std::move(next.steps[index++].task);
  return CUDA_SUCCESS;
}

CUresult update_executable_v1(Request& request, CUgraphExec executable, CUgraph graph,
                              CUgraphNode* error_node, CUgraphExecUpdateResult* result) {
  CUgraphExecUpdateResultInfo verdict{CU_GRAPH_EXEC_UPDATE_ERROR};
  const CUresult code = update_executable(request, executable, graph, &verdict);
  if (error_node != nullptr) *error_node = verdict.errorNode;
  if (result != nullptr) *result = verdict.result;
  return code;
}

/// Whether the task still has the kernel and the memory that it was made with.
bool can_still_run(const System& system, const Task& task) {
  const auto is_there = [&](const Region& region) {
    return region.is_pageable() || system.memory.find(region.range.address) != nullptr;
  };
  if (const auto* launch = std::get_if<Launch>(&task.work)) {
    return system.functions.find(launch->function->handle) != nullptr;
  }
  if (const auto* copy = std::get_if<Copy>(&task.work)) return is_there(copy->to) && is_there(copy->from);
  if (const auto* write = std::get_if<StagedCopy>(&task.work)) return is_there(write->to);
  const auto* fill = std::get_if<Fill>(&task.work);
  return fill == nullptr || is_there(fill->to);
}

Point submit_step(System& system, const Step& step, std::vector<Point> after) {
  Operation operation{step.task.work, std::move(after), step.task.fault, step.task.actor};
  if (!can_still_run(system, step.task)) {
    const char* const what = "a graph was launched after memory or a module that it uses was freed";
    system.outbox.say(what);
    system.findings.report(FindingKind::use_after_free, what,
                           {{"added", step.task.actor}, {"used", system.callers.current()}});
    operation.work = Marker{};
    operation.fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  }
  // As on a stream, pageable memory is read during the call.
  if (auto* copy = std::get_if<Copy>(&operation.work);
      copy && copy->from.is_pageable() && copy->to.is_on_device()) {
    operation.work = stage(std::move(*copy));
  }
  auto* marker = std::get_if<Marker>(&operation.work);
  if (marker == nullptr || !marker->event) return system.scheduler.submit(*step.lane, std::move(operation));

  Event& event = *marker->event;
  if (step.task.type == CU_GRAPH_NODE_TYPE_WAIT_EVENT) {
    operation.after.push_back(event.point);
    operation.work = Marker{};
    return system.scheduler.submit(*step.lane, std::move(operation));
  }
  marker->recording = event.recordings + 1;
  event.record(system.scheduler.submit(*step.lane, std::move(operation)));
  return event.point;
}

/// As on a stream, the call waits for a copy that uses pageable memory in its turn.
bool blocks_launch(const Task& task) {
  const auto* copy = std::get_if<Copy>(&task.work);
  return copy != nullptr && !copy->to.is_on_device() && (copy->to.is_pageable() || copy->from.is_pageable());
}

/// The lanes fork from the stream and join it again. Launches of one executable graph never overlap.
CUresult launch_graph(Request& request, CUgraphExec handle, CUstream stream_handle) {
  const auto found = request.executable(handle);
  if (!found) return found.error();
  const auto stream = request.stream(stream_handle);
  if (!stream) return stream.error();
  Executable& executable = **found;
  const Point fork = request.enqueue(**stream, Marker{}, {executable.last_launch});
  std::vector<Point> ends;
  std::vector<Point> leaves;
  std::vector<Point> awaited;
  for (const Step& step : executable.steps) {
    std::vector<Point> after;
    after.reserve(step.after.size() + 1);
    for (const std::size_t index : step.after) after.push_back(ends[index]);
    if (after.empty()) after.push_back(fork);
    ends.push_back(submit_step(request.system, step, std::move(after)));
    if (step.is_leaf) leaves.push_back(ends.back());
    if (blocks_launch(step.task)) awaited.push_back(ends.back());
  }
  executable.last_launch = request.enqueue(**stream, Marker{}, std::move(leaves));
  Scheduler& scheduler = request.system.scheduler;
  for (Point& point : awaited) scheduler.wait(request.lock, std::move(point));
  return scheduler.fault().code;
}

/// There is nothing to upload, but an upload takes its place in the order.
CUresult upload_graph(Request& request, CUgraphExec handle, CUstream stream_handle) {
  const auto executable = request.executable(handle);
  if (!executable) return executable.error();
  const auto stream = request.stream(stream_handle);
  if (!stream) return stream.error();
  (*executable)->last_launch = request.enqueue(**stream, Marker{}, {(*executable)->last_launch});
  return CUDA_SUCCESS;
}

}  // namespace

void bind_graph_exec_calls(Bindings& bindings) {
  bindings.bind<instantiate_with_log, Entry::cuGraphInstantiate_v1, Entry::cuGraphInstantiate_v2>();
  bindings.bind<instantiate_with_flags, Entry::cuGraphInstantiateWithFlags>();
  bindings.bind<instantiate_with_parameters, Entry::cuGraphInstantiateWithParams>();
  bindings.bind<destroy_executable, Entry::cuGraphExecDestroy>();
  bindings.bind<get_executable_flags, Entry::cuGraphExecGetFlags>();
  bindings.bind<update_executable_v1, Entry::cuGraphExecUpdate_v1>();
  bindings.bind<update_executable, Entry::cuGraphExecUpdate_v2>();
  bindings.bind<launch_graph, Entry::cuGraphLaunch>();
  bindings.bind<upload_graph, Entry::cuGraphUpload>();
}

}  // namespace misfire::fake
