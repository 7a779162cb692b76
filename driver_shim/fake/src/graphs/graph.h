// Graphs of work, as a program builds and edits them.
#pragma once

#include "graphs/executable.h"

#include <tl/expected.hpp>

#include <list>

namespace misfire::fake {

struct Node {
  /// That of the edge from one of its dependencies.
  [[nodiscard]] CUgraphEdgeData data_of(CUgraphNode dependency) const;
  void set_data_of(CUgraphNode dependency, const CUgraphEdgeData& data);

  CUgraphNode handle = nullptr;
  CUgraph graph = nullptr;
  Task task;
  /// Both are in the order in which the edges were made. Only `Graphs` changes them.
  std::vector<CUgraphNode> dependencies;
  std::vector<CUgraphNode> dependents;
  /// For the dependencies whose edges are not plain.
  std::map<CUgraphNode, CUgraphEdgeData> edge_data;
  /// Orders the nodes that nothing depends on by when they last became so.
  std::uint64_t exit_number = 0;
  std::list<Node*>::iterator place;  ///< among its graph's nodes
  /// What cuGraphKernelNodeGetParams has lent to the program.
  std::vector<void*> parameter_pointers;
};

/// How a graph came to belong to a node, if it does.
enum class Nesting { none, cloned, moved, body };

struct Graph {
  [[nodiscard]] bool is_child() const noexcept {
    return nesting == Nesting::cloned || nesting == Nesting::moved;
  }
  /// Whether it has what a clone, or a second executable graph, could not share.
  [[nodiscard]] bool is_exclusive() const noexcept { return memory_nodes != 0 || has_conditions; }

  CUgraph handle = nullptr;
  /// In the order of their creation. `Graphs` owns them.
  std::list<Node*> nodes;
  Nesting nesting = Nesting::none;
  CUgraph parent = nullptr;
  /// Counts those of its child graphs too.
  std::size_t memory_nodes = 0;
  Conditions conditions;
  /// Whether it, or a graph within it, has been given a conditional handle or a conditional node.
  bool has_conditions = false;
  UserObjectReferences user_objects;
  /// If it is a clone, its nodes by those of the original.
  std::unordered_map<CUgraphNode, CUgraphNode> clones;
  /// The executable graph that last took its memory nodes or its conditions, which only one can have.
  CUgraphExec executable = nullptr;
  std::size_t captures = 0;   ///< how many are adding to it
  bool is_discarded = false;  ///< it lasts only until they end
};

/// All graphs, their nodes, and what they own.
class Graphs : public Registry<Graph, 0x60> {
 public:
  Graphs(Callers& callers, ReleasedObjects& released)
      : Registry{callers, released}, nodes{callers, released}, user_objects{callers, released} {}

  /// Whether these are nodes of the graph, each named once.
  [[nodiscard]] bool are_nodes_of(const Graph& graph, const CUgraphNode* handles, std::size_t count) const;

  /// How many graphs it lies within, and how many levels of graphs lie within it.
  [[nodiscard]] std::size_t depth_of(const Graph& graph) const;
  [[nodiscard]] std::size_t height_of(const Graph& graph) const;
  /// The graph that it lies within and that belongs to no node, or else itself.
  [[nodiscard]] Graph& root_of(Graph& graph) const;

  void note_conditions(Graph& graph) const;

  /// The node takes over the task's child graphs.
  Node& add_node(Graph& graph, Task task, std::vector<CUgraphNode> dependencies);
  /// The task has the type of the node's old one, whose child graphs end.
  void replace_task(Node& node, Task task);
  void remove_node(const Node& node);

  [[nodiscard]] static bool has_edge(const Node& from, const Node& to);
  static void add_edge(Node& from, Node& to);
  void remove_edge(Node& from, Node& to);

  /// The original is not exclusive.
  [[nodiscard]] Graph& clone(const Graph& original);
  void discard(Graph& graph);
  void end_capture_of(Graph& graph);

  /// Fails with a node that lies in or behind a cycle.
  [[nodiscard]] tl::expected<Plan, CUgraphNode> plan_of(const Graph& graph) const;

  Registry<Node, 0x61> nodes;
  UserObjects user_objects;

 private:
  void install(Node& node, Task task);
  void discard_children(const Node& node);
  void remove_dependent(Node& from, CUgraphNode dependent);

  std::uint64_t exits_made_ = 0;
};

}  // namespace misfire::fake
