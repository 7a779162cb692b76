// Graphs and their shape: creating, cloning, edges and queries.
#include "api/bind.h"
#include "api/graphs/nested_tasks.h"
#include "graphs/edge_data.h"

#include <algorithm>
#include <set>

namespace misfire::fake {
namespace {

CUresult create_graph(Request& request, CUgraph* output, unsigned flags) {
  if (output == nullptr || flags != 0) return CUDA_ERROR_INVALID_VALUE;
  return answer(output, request.system.graphs.create()->handle);
}

CUresult refuse_while_capturing(Request& request) {
  return request.fail(CUDA_ERROR_ILLEGAL_STATE, "a stream is capturing into the graph");
}

CUresult refuse_to_shrink(Request& request) {
  return request.fail(CUDA_ERROR_NOT_SUPPORTED, "a graph with memory nodes cannot lose a node or an edge");
}

CUresult destroy_graph(Request& request, CUgraph handle) {
  const auto graph = request.graph(handle);
  if (!graph) return graph.error();
  if ((*graph)->nesting != Nesting::none)
    return request.fail(CUDA_ERROR_INVALID_VALUE, "a child graph ends with its node");
  if ((*graph)->captures != 0) return refuse_while_capturing(request);
  request.system.graphs.discard(**graph);
  return CUDA_SUCCESS;
}

CUresult destroy_node(Request& request, CUgraphNode handle) {
  const auto node = request.node(handle);
  if (!node) return node.error();
  System& system = request.system;
  const Graph& graph = *system.graphs.find((*node)->graph);
  if (graph.captures != 0) return refuse_while_capturing(request);
  if (graph.memory_nodes != 0) return refuse_to_shrink(request);
  system.graphs.remove_node(**node);
  return CUDA_SUCCESS;
}

CUresult copy_graph(Request& request, CUgraph* output, CUgraph original) {
  const auto graph = request.graph(original);
  if (!graph) return graph.error();
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (const CUresult code = check_can_be_cloned(request, **graph); code != CUDA_SUCCESS) return code;
  return answer(output, request.system.graphs.clone(**graph).handle);
}

CUresult find_in_clone(Request& request, CUgraphNode* output, CUgraphNode original, CUgraph clone) {
  if (const auto node = request.node(original); !node) return node.error();
  const auto graph = request.graph(clone);
  if (!graph) return graph.error();
  const auto found = (*graph)->clones.find(original);
  if (found != (*graph)->clones.end() && request.system.graphs.nodes.find(found->second) != nullptr)
    return answer(output, found->second);
  return request.fail(CUDA_ERROR_INVALID_VALUE, "the graph has no clone of the node");
}

CUresult get_node_type(Request& request, CUgraphNode handle, CUgraphNodeType* output) {
  const auto node = request.node(handle);
  return node ? answer(output, (*node)->task.type) : node.error();
}

CUresult get_child_graph(Request& request, CUgraphNode handle, CUgraph* output) {
  const auto node = request.node(handle);
  if (!node) return node.error();
  const Task& task = (*node)->task;
  return task.type == CU_GRAPH_NODE_TYPE_GRAPH ? answer(output, task.children.front())
                                               : CUDA_ERROR_INVALID_VALUE;
}

/// Without an array this gives the count. An array is filled to its end, with nulls after the last node.
CUresult list_nodes(const std::vector<CUgraphNode>& nodes, CUgraphNode* output, std::size_t* count) {
  if (count == nullptr || (output != nullptr && *count == 0)) return CUDA_ERROR_INVALID_VALUE;
  if (output == nullptr) return answer(count, nodes.size());
  const std::size_t given = std::min(*count, nodes.size());
  std::fill_n(std::copy_n(nodes.begin(), given, output), *count - given, nullptr);
  return answer(count, given);
}

/// As `list_nodes`, for one end of some edges. `data_at` gives the data of each.
template <class DataAt>
CUresult list_edge_ends(const std::vector<CUgraphNode>& nodes, DataAt data_at, CUgraphNode* output,
                        CUgraphEdgeData* data, std::size_t* count) {
  if (output == nullptr) return data == nullptr ? list_nodes(nodes, output, count) : CUDA_ERROR_INVALID_VALUE;
  if (const CUresult code = list_nodes(nodes, output, count); code != CUDA_SUCCESS) return code;
  for (std::size_t index = 0; index < *count; ++index) {
    if (data != nullptr) {
      data[index] = data_at(index);
    } else if (!is_plain(data_at(index))) {
      return CUDA_ERROR_LOSSY_QUERY;
    }
  }
  return CUDA_SUCCESS;
}

template <class Predicate>
std::vector<CUgraphNode> nodes_where(const Graph& graph, Predicate is_wanted) {
  std::vector<CUgraphNode> nodes;
  for (const Node* node : graph.nodes) {
    if (is_wanted(*node)) nodes.push_back(node->handle);
  }
  return nodes;
}

CUresult get_nodes(Request& request, CUgraph handle, CUgraphNode* output, std::size_t* count) {
  const auto graph = request.graph(handle);
  if (!graph) return graph.error();
  return list_nodes(nodes_where(**graph, [](const Node&) { return true; }), output, count);
}

CUresult get_roots(Request& request, CUgraph handle, CUgraphNode* output, std::size_t* count) {
  const auto graph = request.graph(handle);
  if (!graph) return graph.error();
  const auto is_root = [](const Node& node) { return node.dependencies.empty(); };
  return list_nodes(nodes_where(**graph, is_root), output, count);
}

CUresult get_dependencies(Request& request, CUgraphNode handle, CUgraphNode* output, CUgraphEdgeData* data,
                          std::size_t* count) {
  const auto node = request.node(handle);
  if (!node) return node.error();
  const std::vector<CUgraphNode>& earlier = (*node)->dependencies;
  const auto data_at = [&](std::size_t index) { return (*node)->data_of(earlier[index]); };
  return list_edge_ends(earlier, data_at, output, data, count);
}

CUresult get_dependents(Request& request, CUgraphNode handle, CUgraphNode* output, CUgraphEdgeData* data,
                        std::size_t* count) {
  const auto node = request.node(handle);
  if (!node) return node.error();
  const std::vector<CUgraphNode>& later = (*node)->dependents;
  const auto data_at = [&](std::size_t index) {
    return request.system.graphs.nodes.find(later[index])->data_of(handle);
  };
  return list_edge_ends(later, data_at, output, data, count);
}

template <auto get>
CUresult get_neighbours_v1(Request& request, CUgraphNode node, CUgraphNode* output, std::size_t* count) {
  return get(request, node, output, nullptr, count);
}

CUresult get_edges(Request& request, CUgraph handle, CUgraphNode* from, CUgraphNode* to,
                   CUgraphEdgeData* data, std::size_t* count) {
  const auto graph = request.graph(handle);
  if (!graph) return graph.error();
  if (count == nullptr || (from == nullptr) != (to == nullptr)) return CUDA_ERROR_INVALID_VALUE;
  std::vector<CUgraphNode> starts;
  std::vector<CUgraphNode> ends;
  for (const Node* node : (*graph)->nodes) {
    starts.insert(starts.end(), node->dependencies.begin(), node->dependencies.end());
    ends.resize(starts.size(), node->handle);
  }
  const auto data_at = [&](std::size_t index) {
    return request.system.graphs.nodes.find(ends[index])->data_of(starts[index]);
  };
  std::size_t room = *count;
  const CUresult code = list_edge_ends(starts, data_at, from, data, &room);
  return code == CUDA_SUCCESS ? list_nodes(ends, to, count) : code;
}

CUresult get_edges_v1(Request& request, CUgraph graph, CUgraphNode* from, CUgraphNode* to,
                      std::size_t* count) {
  return get_edges(request, graph, from, to, nullptr, count);
}

enum class EdgeChange { add, remove };

template <EdgeChange change>
CUresult change_edges(Request& request, CUgraph handle, const CUgraphNode* from, const CUgraphNode* to,
                      const CUgraphEdgeData* data, std::size_t count) {
  const auto graph = request.graph(handle);
  if (!graph) return graph.error();
  if (count != 0 && (from == nullptr || to == nullptr)) return CUDA_ERROR_INVALID_VALUE;
  if (change == EdgeChange::remove && (*graph)->memory_nodes != 0) return refuse_to_shrink(request);
  Graphs& graphs = request.system.graphs;
  // Nothing changes unless every edge is right.
  std::set<std::pair<CUgraphNode, CUgraphNode>> seen;
  for (std::size_t index = 0; index < count; ++index) {
    const CUgraphNode ends[] = {from[index], to[index]};
    if (!graphs.are_nodes_of(**graph, ends, 2) || !seen.emplace(ends[0], ends[1]).second)
      return CUDA_ERROR_INVALID_VALUE;
    const Node& start = *graphs.nodes.find(ends[0]);
    const Node& end = *graphs.nodes.find(ends[1]);
    const CUgraphEdgeData given = data != nullptr ? data[index] : CUgraphEdgeData{};
    const bool is_right = Graphs::has_edge(start, end)
                              ? change == EdgeChange::remove
                              : change == EdgeChange::add && can_join(given, start.task.type, end.task.type);
    if (!is_right) return CUDA_ERROR_INVALID_VALUE;
  }
  for (std::size_t index = 0; index < count; ++index) {
    Node& start = *graphs.nodes.find(from[index]);
    Node& end = *graphs.nodes.find(to[index]);
    if (change == EdgeChange::remove) {
      graphs.remove_edge(start, end);
    } else {
      Graphs::add_edge(start, end);
      if (data != nullptr) end.set_data_of(start.handle, data[index]);
    }
  }
  return CUDA_SUCCESS;
}

template <EdgeChange change>
CUresult change_edges_v1(Request& request, CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                         std::size_t count) {
  return change_edges<change>(request, graph, from, to, nullptr, count);
}

}  // namespace

void bind_graph_calls(Bindings& bindings) {
  bindings.bind<create_graph, Entry::cuGraphCreate>();
  bindings.bind<destroy_graph, Entry::cuGraphDestroy>();
  bindings.bind<destroy_node, Entry::cuGraphDestroyNode>();
  bindings.bind<copy_graph, Entry::cuGraphClone>();
  bindings.bind<find_in_clone, Entry::cuGraphNodeFindInClone>();
  bindings.bind<get_node_type, Entry::cuGraphNodeGetType>();
  bindings.bind<get_child_graph, Entry::cuGraphChildGraphNodeGetGraph>();
  bindings.bind<get_nodes, Entry::cuGraphGetNodes>();
  bindings.bind<get_roots, Entry::cuGraphGetRootNodes>();
  bindings.bind<get_neighbours_v1<get_dependencies>, Entry::cuGraphNodeGetDependencies_v1>();
  bindings.bind<get_dependencies, Entry::cuGraphNodeGetDependencies_v2>();
  bindings.bind<get_neighbours_v1<get_dependents>, Entry::cuGraphNodeGetDependentNodes_v1>();
  bindings.bind<get_dependents, Entry::cuGraphNodeGetDependentNodes_v2>();
  bindings.bind<get_edges_v1, Entry::cuGraphGetEdges_v1>();
  bindings.bind<get_edges, Entry::cuGraphGetEdges_v2>();
  bindings.bind<change_edges_v1<EdgeChange::add>, Entry::cuGraphAddDependencies_v1>();
  bindings.bind<change_edges<EdgeChange::add>, Entry::cuGraphAddDependencies_v2>();
  bindings.bind<change_edges_v1<EdgeChange::remove>, Entry::cuGraphRemoveDependencies_v1>();
  bindings.bind<change_edges<EdgeChange::remove>, Entry::cuGraphRemoveDependencies_v2>();
}

}  // namespace misfire::fake
