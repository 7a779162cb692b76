// Graphs of work, and the form in which one is launched.
#pragma once

#include "base/registry.h"
#include "streams/stream.h"

namespace misfire::fake {

/// What a node does.
struct Task {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  /// A node that records or waits for an event has it in a `Marker`.
  Work work;
  CUresult fault = CUDA_SUCCESS;  ///< as `Operation::fault`
  CUgraph child = nullptr;        ///< which the node owns
  hazards::Actor actor{};         ///< the call that made the node
};

struct Node {
  CUgraphNode handle = nullptr;
  CUgraph graph = nullptr;
  Task task;
  std::vector<CUgraphNode> dependencies;
  CUgraphNode original = nullptr;  ///< if the graph is a clone
  /// What cuGraphKernelNodeGetParams has lent to the program.
  std::vector<void*> parameter_pointers;
};

struct Graph {
  CUgraph handle = nullptr;
  /// In the order of their creation. `Graphs` owns them.
  std::vector<Node*> nodes;
  bool is_child = false;
};

/// A node of an executable graph. The nodes of a child graph lie between two steps that do nothing.
struct Step {
  Task task;
  CUgraphNode node = nullptr;
  std::vector<std::size_t> after;  ///< earlier steps
  /// The stream that runs it. Steps share one only if the graph orders them.
  std::shared_ptr<Stream> lane;
  bool is_leaf = true;
};

struct Executable {
  CUgraphExec handle = nullptr;
  CUcontext context = nullptr;
  cuuint64_t flags = 0;
  std::vector<Step> steps;
  Point last_launch;
};

/// The steps of a graph in an order that they can run in, without lanes.
struct Flattened {
  std::vector<Step> steps;
  CUgraphNode stuck = nullptr;  ///< set if there is no such order: a node in or behind a cycle
};

/// All graphs, and their nodes.
class Graphs : public Registry<Graph, 0x60> {
 public:
  Graphs(Callers& callers, ReleasedObjects& released) noexcept
      : Registry{callers, released}, nodes{callers, released} {}

  /// Whether these are nodes of the graph, each named once.
  [[nodiscard]] bool are_nodes_of(const Graph& graph, const CUgraphNode* handles, std::size_t count) const;

  Node& add_node(Graph& graph, Task task, std::vector<CUgraphNode> dependencies);
  void remove_node(const Node& node);
  [[nodiscard]] Graph& clone(const Graph& original);
  void discard(const Graph& graph);

  [[nodiscard]] Flattened flatten(const Graph& graph) const;

  Registry<Node, 0x61> nodes;

 private:
  void discard_node(const Node& node);
};

/// The context that a task has to run in, or null if any will do.
[[nodiscard]] CUcontext context_of(const Task& task) noexcept;

}  // namespace misfire::fake
