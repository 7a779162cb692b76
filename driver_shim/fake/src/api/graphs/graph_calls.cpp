// Graphs and their shape: creating, cloning, edges and queries.
#include "api/bind.h"
#include "api/graphs/edge_data.h"

#include <algorithm>

namespace misfire::fake {
namespace {

CUresult create_graph(Request& request, CUgraph* output, unsigned flags) {
  if (output == nullptr || flags != 0) return CUDA_ERROR_INVALID_VALUE;
  return answer(output, request.system.graphs.create()->handle);
}

CUresult refuse_while_capturing(Request& request) {
  return request.fail(CUDA_ERROR_ILLEGAL_STATE, "a stream is capturing into the graph");
}

CUresult destroy_graph(Request& request, CUgraph handle) {
  const auto graph = request.graph(handle);
  if (!graph) return graph.error();
  if ((*graph)->is_child) return request.fail(CUDA_ERROR_INVALID_VALUE, "a child graph ends with its node");
  if (request.system.captures.is_building(**graph)) return refuse_while_capturing(request);
  request.system.graphs.discard(**graph);
  return CUDA_SUCCESS;
}

CUresult destroy_node(Request& request, CUgraphNode handle) {
  const auto node = request.node(handle);
  if (!node) return node.error();
  System& system = request.system;
  if (system.captures.is_building(*system.graphs.find((*node)->graph)))
    return refuse_while_capturing(request);
  system.graphs.remove_node(**node);
  return CUDA_SUCCESS;
}

CUresult copy_graph(Request& request, CUgraph* output, CUgraph original) {
  const auto graph = request.graph(original);
  if (!graph) return graph.error();
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return answer(output, request.system.graphs.clone(**graph).handle);
}

CUresult find_in_clone(Request& request, CUgraphNode* output, CUgraphNode original, CUgraph clone) {
  if (const auto node = request.node(original); !node) return node.error();
  const auto graph = request.graph(clone);
  if (!graph) return graph.error();
  for (const Node* node : (*graph)->nodes) {
    if (node->original == original) return answer(output, node->handle);
  }
  return request.fail(CUDA_ERROR_INVALID_VALUE, "the graph has no clone of the node");
}

CUresult get_node_type(Request& request, CUgraphNode handle, CUgraphNodeType* output) {
  const auto node = request.node(handle);
  return node ? answer(output, (*node)->task.type) : node.error();
}

CUresult get_child_graph(Request& request, CUgraphNode handle, CUgraph* output) {
  const auto node = request.node(handle);
  if (!node) return node.error();
  return (*node)->task.child != nullptr ? answer(output, (*node)->task.child) : CUDA_ERROR_INVALID_VALUE;
}

/// Without an array this gives the count. An array is filled to its end, with nulls after the last node.
CUresult list_nodes(const std::vector<CUgraphNode>& nodes, CUgraphNode* output, CUgraphEdgeData* data,
                    std::size_t* count) {
  if (count == nullptr || (output == nullptr ? data != nullptr : *count == 0))
    return CUDA_ERROR_INVALID_VALUE;
  if (output == nullptr) return answer(count, nodes.size());
  const std::size_t given = std::min(*count, nodes.size());
  std::fill_n(std::copy_n(nodes.begin(), given, output), *count - given, nullptr);
  if (data != nullptr) std::fill_n(data, given, CUgraphEdgeData{});
  return answer(count, given);
}

template <class Predicate>
std::vector<CUgraphNode> nodes_where(const Graph& graph, Predicate is_wanted) {
  std::vector<CUgraphNode> nodes;
  for (const Node* node : graph.nodes) {
    if (is_wanted(*node)) nodes.push_back(node->handle);
  }
  return nodes;
}

bool depends_on(const Node& node, CUgraphNode earlier) {
  return std::find(node.dependencies.begin(), node.dependencies.end(), earlier) != node.dependencies.end();
}

CUresult get_nodes(Request& request, CUgraph handle, CUgraphNode* output, std::size_t* count) {
  const auto graph = request.graph(handle);
  if (!graph) return graph.error();
  return list_nodes(nodes_where(**graph, [](const Node&) { return true; }), output, nullptr, count);
}

CUresult get_roots(Request& request, CUgraph handle, CUgraphNode* output, std::size_t* count) {
  const auto graph = request.graph(handle);
  if (!graph) return graph.error();
  const auto is_root = [](const Node& node) { return node.dependencies.empty(); };
  return list_nodes(nodes_where(**graph, is_root), output, nullptr, count);
}

CUresult get_dependencies(Request& request, CUgraphNode handle, CUgraphNode* output, CUgraphEdgeData* data,
                          std::size_t* count) {
  const auto node = request.node(handle);
  return node ? list_nodes((*node)->dependencies, output, data, count) : node.error();
}

CUresult get_dependents(Request& request, CUgraphNode handle, CUgraphNode* output, CUgraphEdgeData* data,
                        std::size_t* count) {
  const auto node = request.node(handle);
  if (!node) return node.error();
  const auto is_dependent = [&](const Node& other) { return depends_on(other, handle); };
  return list_nodes(nodes_where(*request.system.graphs.find((*node)->graph), is_dependent), output, data,
                    count);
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
  std::size_t room = *count;
  const CUresult code = list_nodes(starts, from, data, &room);
  return code == CUDA_SUCCESS ? list_nodes(ends, to, nullptr, count) : code;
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
  if (const CUresult code = check_edge_data(request, data, count); code != CUDA_SUCCESS) return code;
  // Nothing changes unless every edge is right.
  std::unordered_map<Node*, std::vector<CUgraphNode>> changed;
  for (std::size_t index = 0; index < count; ++index) {
    const CUgraphNode ends[] = {from[index], to[index]};
    if (!request.system.graphs.are_nodes_of(**graph, ends, 2)) return CUDA_ERROR_INVALID_VALUE;
    Node* node = request.system.graphs.nodes.find(to[index]);
    auto& dependencies = changed.try_emplace(node, node->dependencies).first->second;
    const bool existed = std::erase(dependencies, from[index]) != 0;
    if (existed != (change == EdgeChange::remove)) return CUDA_ERROR_INVALID_VALUE;
    if (!existed) dependencies.push_back(from[index]);
  }
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): the order changes nothing
  for (auto& [node, dependencies] : changed) node->dependencies = std::move(dependencies);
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
