#include "api/graphs/nested_tasks.h"

#include "base/raw_values.h"

namespace misfire::fake {
namespace {

/// Much of the work on a graph recurses into those within it.
constexpr std::size_t kDeepestNesting = 128;
constexpr unsigned kMostBodies = 1 << 16;

CUresult check_nesting(Request& request, const Graph& parent, std::size_t height) {
  if (request.system.graphs.depth_of(parent) + height < kDeepestNesting) return CUDA_SUCCESS;
  return request.unmodelled("graphs that are nested more than " + std::to_string(kDeepestNesting) + " deep");
}

CUresult check_can_be_moved(Request& request, Graph& parent, const Graph& child) {
  if (child.has_conditions || child.nesting != Nesting::none)
    return request.fail(CUDA_ERROR_NOT_SUPPORTED, "the graph has conditional nodes, or belongs to a node");
  if (&request.system.graphs.root_of(parent) != &child) return CUDA_SUCCESS;
  return request.fail(CUDA_ERROR_INVALID_VALUE, "the graph would lie within itself");
}

std::shared_ptr<Condition> condition_for(const Graphs& graphs, const Graph& start,
                                         CUgraphConditionalHandle handle) {
  for (const Graph* graph = &start; graph != nullptr; graph = graphs.find(graph->parent)) {
    if (const auto found = graph->conditions.find(handle); found != graph->conditions.end())
      return found->second;
  }
  return nullptr;
}

bool can_have_bodies(const CUDA_CONDITIONAL_NODE_PARAMS& parameters) {
  switch (number_in(parameters.type)) {
    case CU_GRAPH_COND_TYPE_IF: return parameters.size == 1 || parameters.size == 2;
    case CU_GRAPH_COND_TYPE_WHILE: return parameters.size == 1;
    case CU_GRAPH_COND_TYPE_SWITCH: return parameters.size != 0;
    default: return false;
  }
}

}  // namespace

CUresult check_can_be_cloned(Request& request, const Graph& graph) {
  if (!graph.is_exclusive() && graph.nesting != Nesting::body) return CUDA_SUCCESS;
  return request.fail(CUDA_ERROR_NOT_SUPPORTED,
                      "a graph with memory nodes or conditional nodes cannot be cloned");
}

OrError<Task> child_task(Request& request, Graph& parent, const CUDA_CHILD_GRAPH_NODE_PARAMS& parameters) {
  const auto given = request.graph(parameters.graph);
  if (!given) return tl::unexpected{given.error()};
  if ((*given)->nesting == Nesting::moved)
    return tl::unexpected{request.fail(CUDA_ERROR_NOT_SUPPORTED, "the graph has been moved into a node")};
  Graphs& graphs = request.system.graphs;
  const bool is_moved = number_in(parameters.ownership) == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE;
  CUresult code =
      is_moved ? check_can_be_moved(request, parent, **given) : check_can_be_cloned(request, **given);
  if (code == CUDA_SUCCESS) code = check_nesting(request, parent, graphs.height_of(**given));
  if (code != CUDA_SUCCESS) return tl::unexpected{code};
  Graph& child = is_moved ? **given : graphs.clone(**given);
  child.nesting = is_moved ? Nesting::moved : Nesting::cloned;
  return Task{.type = CU_GRAPH_NODE_TYPE_GRAPH, .children = {child.handle}};
}

OrError<Task> conditional_task(Request& request, const Graph& parent,
                               const CUDA_CONDITIONAL_NODE_PARAMS& parameters) {
  const auto refuse = [&](const char* reason) {
    return tl::unexpected{request.fail(CUDA_ERROR_INVALID_VALUE, reason)};
  };
  if (parameters.ctx == nullptr) return tl::unexpected{CUDA_ERROR_INVALID_CONTEXT};
  Graphs& graphs = request.system.graphs;
  auto condition = condition_for(graphs, parent, parameters.handle);
  if (!condition) return refuse("the conditional handle is not one of this graph, or of one around it");
  if (condition->node != nullptr) return refuse("the conditional handle already steers a node");
  if (condition->context() != parameters.ctx)
    return refuse("the conditional handle belongs to another context");
  if (!can_have_bodies(parameters))
    return refuse("no conditional node has this type and this number of bodies");
  if (parameters.size > kMostBodies)
    return tl::unexpected{
        request.unmodelled("a switch with more than " + std::to_string(kMostBodies) + " bodies")};
  if (const CUresult code = check_nesting(request, parent, 0); code != CUDA_SUCCESS)
    return tl::unexpected{code};
  Task task{.type = CU_GRAPH_NODE_TYPE_CONDITIONAL,
            .condition = std::move(condition),
            .conditional_type = parameters.type};
  while (task.children.size() < parameters.size) {
    Graph& body = *graphs.create();
    body.nesting = Nesting::body;
    task.children.push_back(body.handle);
  }
  return task;
}

}  // namespace misfire::fake
