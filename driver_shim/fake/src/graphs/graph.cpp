#include "graphs/graph.h"

#include "code/module.h"

#include <algorithm>
#include <unordered_set>

namespace misfire::fake {
namespace {

/// Each node comes after its dependencies. Those in or behind a cycle are left out.
std::vector<const Node*> in_running_order(const Graph& graph) {
  std::vector<const Node*> order;
  std::unordered_map<CUgraphNode, std::vector<const Node*>> dependents;
  std::unordered_map<CUgraphNode, std::size_t> met;
  for (const Node* node : graph.nodes) {
    if (node->dependencies.empty()) order.push_back(node);
    for (CUgraphNode dependency : node->dependencies) dependents[dependency].push_back(node);
  }
  for (std::size_t index = 0; index < order.size(); ++index) {
    for (const Node* next : dependents[order[index]->handle]) {
      if (++met[next->handle] == next->dependencies.size()) order.push_back(next);
    }
  }
  return order;
}

std::size_t append_step(std::vector<Step>& steps, Step step) {
  for (const std::size_t earlier : step.after) steps[earlier].is_leaf = false;
  steps.push_back(std::move(step));
  return steps.size() - 1;
}

/// The graph's roots come after the steps in `entry`.
void append_graph(const Graphs& graphs, const Graph& graph, const std::vector<std::size_t>& entry,
                  Flattened& result) {
  std::unordered_map<CUgraphNode, std::size_t> last_steps;
  for (const Node* node : in_running_order(graph)) {
    Step step{.task = node->task, .node = node->handle};
    for (CUgraphNode dependency : node->dependencies) step.after.push_back(last_steps.at(dependency));
    if (step.after.empty()) step.after = entry;
    std::size_t last = append_step(result.steps, std::move(step));
    if (node->task.child != nullptr) {
      append_graph(graphs, *graphs.find(node->task.child), {last}, result);
      Step exit;
      for (; last < result.steps.size(); ++last) {
        if (result.steps[last].is_leaf) exit.after.push_back(last);
      }
      last = append_step(result.steps, std::move(exit));
    }
    last_steps.emplace(node->handle, last);
  }
  for (const Node* node : graph.nodes) {
    if (result.stuck == nullptr && !last_steps.contains(node->handle)) result.stuck = node->handle;
  }
}

}  // namespace

void Graphs::discard_node(const Node& node) {
  if (node.task.child != nullptr) discard(*find(node.task.child));
  nodes.erase(node.handle);
}

bool Graphs::are_nodes_of(const Graph& graph, const CUgraphNode* handles, std::size_t count) const {
  if (count == 0) return true;
  std::unordered_set<CUgraphNode> seen;
  return handles != nullptr && std::all_of(handles, handles + count, [&](CUgraphNode handle) {
           const Node* node = nodes.find(handle);
           return node != nullptr && node->graph == graph.handle && seen.insert(handle).second;
         });
}

Node& Graphs::add_node(Graph& graph, Task task, std::vector<CUgraphNode> dependencies) {
  Node& node = *nodes.create();
  node.graph = graph.handle;
  node.task = std::move(task);
  if (node.task.actor == Actor::unknown) node.task.actor = callers_.current(kernel_of(node.task.work));
  node.dependencies = std::move(dependencies);
  graph.nodes.push_back(&node);
  return node;
}

void Graphs::remove_node(const Node& node) {
  Graph& graph = *find(node.graph);
  std::erase(graph.nodes, &node);
  for (Node* other : graph.nodes) std::erase(other->dependencies, node.handle);
  discard_node(node);
}

Graph& Graphs::clone(const Graph& original) {
  Graph& cloned = *create();
  std::unordered_map<CUgraphNode, CUgraphNode> copies;
  for (const Node* node : original.nodes) {
    Task task = node->task;
    if (task.child != nullptr) {
      Graph& child = clone(*find(task.child));
      child.is_child = true;
      task.child = child.handle;
    }
    Node& copy = add_node(cloned, std::move(task), node->dependencies);
    copy.original = node->handle;
    copies.emplace(node->handle, copy.handle);
  }
  for (Node* copy : cloned.nodes) {
    for (CUgraphNode& dependency : copy->dependencies) dependency = copies.at(dependency);
  }
  return cloned;
}

void Graphs::discard(const Graph& graph) {
  for (const Node* node : graph.nodes) discard_node(*node);
  erase(graph.handle);
}

Flattened Graphs::flatten(const Graph& graph) const {
  Flattened result;
  append_graph(*this, graph, {}, result);
  return result;
}

CUcontext context_of(const Task& task) noexcept {
  const auto* launch = std::get_if<Launch>(&task.work);
  return launch != nullptr ? launch->function->context : nullptr;
}

}  // namespace misfire::fake
