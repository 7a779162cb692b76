#include "graphs/graph.h"

#include "graphs/graph_memory.h"

#include <algorithm>
#include <unordered_set>

namespace misfire::fake {
namespace {

void erase_handle(std::vector<CUgraphNode>& handles, CUgraphNode handle) {
  handles.erase(std::find(handles.begin(), handles.end(), handle));
}

}  // namespace

CUgraphEdgeData Node::data_of(CUgraphNode dependency) const {
  const auto found = edge_data.find(dependency);
  return found != edge_data.end() ? found->second : CUgraphEdgeData{};
}

void Node::set_data_of(CUgraphNode dependency, const CUgraphEdgeData& data) {
  if (data.from_port != 0 || data.type != 0) edge_data[dependency] = data;
}

bool Graphs::are_nodes_of(const Graph& graph, const CUgraphNode* handles, std::size_t count) const {
  if (count == 0) return true;
  std::unordered_set<CUgraphNode> seen;
  return handles != nullptr && std::all_of(handles, handles + count, [&](CUgraphNode handle) {
           const Node* node = nodes.find(handle);
           return node != nullptr && node->graph == graph.handle && seen.insert(handle).second;
         });
}

std::size_t Graphs::depth_of(const Graph& graph) const {
  return graph.parent != nullptr ? depth_of(*find(graph.parent)) + 1 : 0;
}

std::size_t Graphs::height_of(const Graph& graph) const {
  std::size_t height = 0;
  for (const Node* node : graph.nodes) {
    for (CUgraph child : node->task.children) height = std::max(height, height_of(*find(child)) + 1);
  }
  return height;
}

Graph& Graphs::root_of(Graph& graph) const {
  return graph.parent != nullptr ? root_of(*find(graph.parent)) : graph;
}

void Graphs::note_conditions(Graph& graph) const {
  for (Graph* each = &graph; each != nullptr; each = find(each->parent)) each->has_conditions = true;
}

void Graphs::install(Node& node, Task task) {
  node.task = std::move(task);
  if (node.task.actor == Actor::unknown) node.task.actor = callers_.current(kernel_of(node.task.work));
  std::size_t memory_nodes = node.task.allocation ? 1 : 0;
  for (CUgraph handle : node.task.children) {
    Graph& child = *find(handle);
    child.parent = node.graph;
    memory_nodes += child.memory_nodes;
  }
  for (Graph* graph = find(node.graph); graph != nullptr; graph = find(graph->parent))
    graph->memory_nodes += memory_nodes;
  if (node.task.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) node.task.allocation->owner = node.graph;
  if (node.task.type == CU_GRAPH_NODE_TYPE_MEM_FREE) node.task.allocation->freed_in.insert(node.graph);
  if (!node.task.condition) return;
  node.task.condition->node = node.handle;
  note_conditions(*find(node.graph));
}

Node& Graphs::add_node(Graph& graph, Task task, std::vector<CUgraphNode> dependencies) {
  Node& node = *nodes.create();
  node.graph = graph.handle;
  node.place = graph.nodes.insert(graph.nodes.end(), &node);
  node.exit_number = ++exits_made_;
  node.dependencies = std::move(dependencies);
  for (CUgraphNode dependency : node.dependencies) nodes.find(dependency)->dependents.push_back(node.handle);
  install(node, std::move(task));
  return node;
}

void Graphs::replace_task(Node& node, Task task) {
  discard_children(node);
  task.attributes = std::move(node.task.attributes);
  install(node, std::move(task));
}

void Graphs::discard_children(const Node& node) {
  for (CUgraph child : node.task.children) discard(*find(child));
}

void Graphs::remove_dependent(Node& from, CUgraphNode dependent) {
  erase_handle(from.dependents, dependent);
  if (from.dependents.empty()) from.exit_number = ++exits_made_;
}

void Graphs::remove_node(const Node& node) {
  for (CUgraphNode earlier : node.dependencies) remove_dependent(*nodes.find(earlier), node.handle);
  for (CUgraphNode handle : node.dependents) {
    Node& later = *nodes.find(handle);
    erase_handle(later.dependencies, node.handle);
    later.edge_data.erase(node.handle);
  }
  if (node.task.condition) node.task.condition->node = nullptr;
  find(node.graph)->nodes.erase(node.place);
  discard_children(node);
  nodes.erase(node.handle);
}

bool Graphs::has_edge(const Node& from, const Node& to) {
  // The shorter list is searched, since a fork or a join can have any number of edges.
  return from.dependents.size() < to.dependencies.size()
             ? std::count(from.dependents.begin(), from.dependents.end(), to.handle) != 0
             : std::count(to.dependencies.begin(), to.dependencies.end(), from.handle) != 0;
}

void Graphs::add_edge(Node& from, Node& to) {
  from.dependents.push_back(to.handle);
  to.dependencies.push_back(from.handle);
}

void Graphs::remove_edge(Node& from, Node& to) {
  remove_dependent(from, to.handle);
  erase_handle(to.dependencies, from.handle);
  to.edge_data.erase(from.handle);
}

Graph& Graphs::clone(const Graph& original) {
  Graph& cloned = *create();
  cloned.user_objects = original.user_objects;
  for (const Node* node : original.nodes) {
    Task task = node->task;
    for (CUgraph& handle : task.children) {
      Graph& child = clone(*find(handle));
      child.nesting = Nesting::cloned;
      handle = child.handle;
    }
    cloned.clones.emplace(node->handle, add_node(cloned, std::move(task), {}).handle);
  }
  for (const Node* node : original.nodes) {
    Node& copy = *nodes.find(cloned.clones.at(node->handle));
    copy.exit_number = node->exit_number;
    for (CUgraphNode earlier : node->dependencies) copy.dependencies.push_back(cloned.clones.at(earlier));
    for (CUgraphNode later : node->dependents) copy.dependents.push_back(cloned.clones.at(later));
    for (const auto& [earlier, data] : node->edge_data) copy.set_data_of(cloned.clones.at(earlier), data);
  }
  return cloned;
}

void Graphs::discard(Graph& graph) {
  graph.is_discarded = true;
  graph.parent = nullptr;
  if (graph.captures != 0) return;
  for (const Node* node : graph.nodes) {
    discard_children(*node);
    nodes.erase(node->handle);
  }
  erase(graph.handle);
}

void Graphs::end_capture_of(Graph& graph) {
  if (--graph.captures == 0 && graph.is_discarded) discard(graph);
}

tl::expected<Plan, CUgraphNode> Graphs::plan_of(const Graph& graph) const {
  Plan plan{.conditions = graph.conditions, .user_objects = graph.user_objects};
  std::unordered_map<CUgraphNode, std::size_t> indices;
  for (const Node* node : graph.nodes) indices.emplace(node->handle, indices.size());
  std::vector<std::vector<std::size_t>> dependents(indices.size());
  plan.steps.reserve(indices.size());
  for (const Node* node : graph.nodes) {
    const std::size_t index = plan.steps.size();
    Step& step = plan.steps.emplace_back(Step{node->task, node->handle});
    for (CUgraphNode earlier : node->dependencies) {
      dependents[step.after.emplace_back(indices.at(earlier))].push_back(index);
      step.edge_data.push_back(node->data_of(earlier));
    }
    if (step.after.empty()) plan.order.push_back(index);
    if (node->dependents.empty()) plan.exits.push_back(index);
    for (CUgraph handle : node->task.children) {
      auto child = plan_of(*find(handle));
      if (!child) return child;
      step.children.push_back(std::move(*child));
    }
  }
  std::ranges::sort(plan.exits, {},
                    [&](std::size_t index) { return nodes.find(plan.steps[index].node)->exit_number; });
  std::vector<std::size_t> met(plan.steps.size());
  for (std::size_t done = 0; done < plan.order.size(); ++done) {
    for (const std::size_t next : dependents[plan.order[done]]) {
      if (++met[next] == plan.steps[next].after.size()) plan.order.push_back(next);
    }
  }
  for (std::size_t index = 0; index < met.size(); ++index) {
    if (met[index] != plan.steps[index].after.size()) return tl::unexpected{plan.steps[index].node};
  }
  return plan;
}

}  // namespace misfire::fake
