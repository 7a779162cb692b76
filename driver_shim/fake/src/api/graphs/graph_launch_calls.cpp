// Launching an executable graph.
#include "api/bind.h"

#include <algorithm>
#include <unordered_set>

namespace misfire::fake {
namespace {

/// Whether the task still has the kernel and the memory that it was made with.
bool can_still_run(const System& system, const Task& task) {
  if (const auto* launch = std::get_if<Launch>(&task.work))
    return system.functions.find(launch->function->handle) != nullptr;
  if (const auto* fill = std::get_if<Fill>(&task.work); fill != nullptr && fill->has_no_memory())
    return false;
  const auto regions = regions_of(task.work);
  return std::all_of(regions.begin(), regions.end(), [&](const Region* region) {
    return region == nullptr || region->is_pageable() || system.memory.find(region->range.address) != nullptr;
  });
}

Work conditional_work(System& system, const Step& step, CUresult& fault);

/// What a step does in this launch. If the device is to fault in its place, this sets `fault`.
Work work_of(System& system, const Step& step, CUresult& fault) {
  const Task& task = step.task;
  if (!step.is_enabled) return Marker{};
  if (task.fault != CUDA_SUCCESS) fault = task.fault;
  if (task.condition) return conditional_work(system, step, fault);
  if (!can_still_run(system, task)) {
    const char* const what = "a graph was launched after memory or a module that it uses was freed";
    system.outbox.say(what);
    system.findings.report(FindingKind::use_after_free, what,
                           {{"added", task.actor}, {"used", system.callers.current()}});
    fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    return Marker{};
  }
  // As on a stream, pageable memory is read during the call.
  const auto* copy = std::get_if<Copy>(&task.work);
  if (copy == nullptr || !copy->from.is_pageable()) return task.work;
  if (system.checks.early.check_source(copy->from.kept, system.callers.current(), Serving::entrance()) ==
      PageableSource::State::unmapped) {
    fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    return Marker{};
  }
  return copy->to.is_on_device() ? Work{stage(*copy)} : task.work;
}

void append_body(System& system, const Plan& body, std::vector<Work>& sequence, CUresult& fault) {
  for (const std::size_t index : body.order) {
    const Step& step = body.steps[index];
    if (step.task.type == CU_GRAPH_NODE_TYPE_GRAPH) {
      append_body(system, step.children.front(), sequence, fault);
    } else {
      sequence.push_back(work_of(system, step, fault));
    }
  }
}

Work conditional_work(System& system, const Step& step, CUresult& fault) {
  auto script = std::make_shared<Script>();
  for (const Plan& body : step.children) append_body(system, body, script->sequences.emplace_back(), fault);
  script->choose = [condition = step.task.condition, type = step.task.conditional_type,
                    bodies = step.children.size()](std::size_t round) {
    return condition->choose(type, bodies, round);
  };
  return Compound{std::move(script)};
}

Point submit_stage(System& system, const Stage& stage, std::vector<Point> after) {
  Scheduler& scheduler = system.scheduler;
  Operation operation{Marker{}, std::move(after)};
  if (stage.step == nullptr) return scheduler.submit(*stage.lane, std::move(operation));
  const Task& task = stage.step->task;
  operation.actor = task.actor;
  if (task.allocation) operation.fault = task.fault;
  switch (task.type) {
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      operation.after.push_back(std::get<Marker>(task.work).event->point);
      break;
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: {
      const std::shared_ptr<Event>& event = std::get<Marker>(task.work).event;
      operation.work = Marker{event, event->recordings + 1};
      event->record(scheduler.submit(*stage.lane, std::move(operation)));
      return event->point;
    }
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: {
      Point point = scheduler.submit(*stage.lane, std::move(operation));
      auto rest = system.graph_memory.allocate(task.allocation, point.stamp);
      return rest ? scheduler.submit(*stage.lane, {.work = std::move(*rest), .actor = task.actor}) : point;
    }
    case CU_GRAPH_NODE_TYPE_MEM_FREE: operation.work = task.allocation->free(task.actor); break;
    default: operation.work = work_of(system, *stage.step, operation.fault);
  }
  return scheduler.submit(*stage.lane, std::move(operation));
}

/// As on a stream, the call waits for a copy that uses pageable memory in its turn.
bool blocks_launch(const Stage& stage) {
  if (stage.step == nullptr || !stage.step->is_enabled) return false;
  const auto* copy = std::get_if<Copy>(&stage.step->task.work);
  return copy != nullptr && !copy->to.is_on_device() && (copy->to.is_pageable() || copy->from.is_pageable());
}

/// What a launch needs from its start to its end, even if the executable graph is destroyed or updated.
struct LaunchHolds {
  explicit LaunchHolds(const Plan& plan) {
    add(plan);
    Plan::for_each_step(plan, [&](const Step& step) {
      for (const Plan& child : step.children) add(child);
      if (step.task.allocation) allocations.push_back(step.task.allocation);
    });
  }

  void add(const Plan& plan) {
    for (const auto& [handle, condition] : plan.conditions) conditions.push_back(condition);
    for (const auto& [handle, references] : plan.user_objects) user_objects.push_back(references.hold);
  }

  [[nodiscard]] Work first_work() const {
    if (conditions.empty()) return Marker{};
    return work_that_calls([all = conditions] {
      for (const auto& condition : all) condition->begin_launch();
    });
  }

  [[nodiscard]] Work last_work() && {
    if (conditions.empty() && user_objects.empty() && allocations.empty()) return Marker{};
    return work_that_calls([holds = std::optional{std::move(*this)}]() mutable { holds.reset(); });
  }

  std::vector<std::shared_ptr<Condition>> conditions;
  std::vector<UserObjectHold> user_objects;
  std::vector<std::shared_ptr<GraphAllocation>> allocations;
};

/// A graph allocates only what is free, and frees only what is allocated. Gives what has to be freed first.
OrError<std::vector<GraphAllocation*>> check_memory_nodes(Request& request, const Executable& executable) {
  const bool frees_first = (executable.flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) != 0;
  std::vector<GraphAllocation*> unfreed;
  std::unordered_set<const GraphAllocation*> own;
  for (const Stage& stage : executable.stages) {
    GraphAllocation* allocation = stage.step != nullptr ? stage.step->task.allocation.get() : nullptr;
    if (allocation == nullptr) continue;
    if (stage.step->task.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
      own.insert(allocation);
      if (allocation->is_held()) unfreed.push_back(allocation);
    } else if (!allocation->is_held() && !own.contains(allocation)) {
      return tl::unexpected{
          request.fail(CUDA_ERROR_INVALID_VALUE, "the graph frees memory that is not allocated")};
    }
  }
  if (unfreed.empty() || frees_first) return unfreed;
  return tl::unexpected{request.fail(CUDA_ERROR_INVALID_VALUE,
                                     "what an earlier launch of the graph allocated has not been freed")};
}

CUresult reserve_for(Request& request, const Executable& executable) {
  if (request.system.graph_memory.reserve(executable.stages)) return CUDA_SUCCESS;
  return request.fail(CUDA_ERROR_OUT_OF_MEMORY, "the device has no room for the graph's allocations");
}

/// The lanes fork from the stream and join it again. Launches of one executable graph never overlap.
CUresult launch_graph(Request& request, CUgraphExec handle, CUstream stream_handle) {
  const auto found = request.executable(handle);
  if (!found) return found.error();
  const auto stream = request.stream(stream_handle);
  if (!stream) return stream.error();
  System& system = request.system;
  Executable& executable = **found;
  const auto unfreed = check_memory_nodes(request, executable);
  if (!unfreed) return unfreed.error();
  if (const CUresult code = reserve_for(request, executable); code != CUDA_SUCCESS) return code;

  LaunchHolds holds{executable.plan};
  Point fork = request.enqueue(**stream, holds.first_work(), {executable.last_launch});
  for (GraphAllocation* allocation : *unfreed)
    fork = request.enqueue(**stream, allocation->free(system.callers.current()));
  std::vector<Point> ends;
  std::vector<Point> leaves;
  std::vector<Point> awaited;
  ends.reserve(executable.stages.size());
  for (const Stage& stage : executable.stages) {
    std::vector<Point> after;
    after.reserve(stage.after.size() + 1);
    for (const std::size_t index : stage.after) after.push_back(ends[index]);
    if (after.empty()) after.push_back(fork);
    ends.push_back(submit_stage(system, stage, std::move(after)));
    if (stage.is_leaf) leaves.push_back(ends.back());
    if (blocks_launch(stage)) awaited.push_back(ends.back());
  }
  executable.last_launch = request.enqueue(**stream, std::move(holds).last_work(), std::move(leaves));
  for (Point& point : awaited) system.scheduler.wait(request.lock, std::move(point));
  return system.scheduler.fault().code;
}

/// There is nothing to upload, but an upload takes memory, and its place in the order.
CUresult upload_graph(Request& request, CUgraphExec handle, CUstream stream_handle) {
  const auto executable = request.executable(handle);
  if (!executable) return executable.error();
  const auto stream = request.stream(stream_handle);
  if (!stream) return stream.error();
  if (const CUresult code = reserve_for(request, **executable); code != CUDA_SUCCESS) return code;
  (*executable)->last_launch = request.enqueue(**stream, Marker{}, {(*executable)->last_launch});
  return CUDA_SUCCESS;
}

}  // namespace

void bind_graph_launch_calls(Bindings& bindings) {
  bindings.bind<launch_graph, Entry::cuGraphLaunch>();
  bindings.bind<upload_graph, Entry::cuGraphUpload>();
}

}  // namespace misfire::fake
