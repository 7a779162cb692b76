// Building and inspecting graphs.
#include "steps/families.h"

#include <algorithm>

namespace misfire::sequences {
namespace {

Graph* create_graph_with(Session& session, unsigned flags) {
  const Reply reply = session.call(Entry::cuGraphCreate, {output(), flags});
  return reply ? &session.add(session.graphs, reply.outputs[0]) : nullptr;
}

void create_graph(Session& session) { create_graph_with(session, session.rarely() ? 1 : 0); }

void destroy_graph(Session& session) {
  Graph* graph = session.choose_alive(session.graphs);
  if (graph != nullptr && session.call(Entry::cuGraphDestroy, {graph->handle})) graph->is_alive = false;
}

void clone_graph(Session& session) {
  const Graph* graph = session.choose_alive(session.graphs);
  if (graph == nullptr) return;
  const Reply reply = session.call(Entry::cuGraphClone, {output(), graph->handle});
  if (reply) adopt_graph(session, reply.outputs[0]);
}

/// A node of the graph, or rarely one of another graph. Null if that has none.
const Node* choose_node(Session& session, const Graph& graph) {
  const std::vector<Node>& nodes =
      session.rarely() ? session.choose_alive(session.graphs)->nodes : graph.nodes;
  return nodes.empty() ? nullptr : &nodes[session.choose(nodes.size())];
}

Value list_of(Session& session, const Node& node) {
  return session.declare("CUgraphNode", node.handle.text, node.handle.bits);
}

/// Where a new node goes.
struct Place {
  Graph* graph;
  Value dependencies = nullptr;
  Value count = 0;
};

std::optional<Place> choose_place(Session& session) {
  Graph* graph = some_graph(session);
  if (graph == nullptr) return std::nullopt;
  const unsigned index = session.choose(graph->nodes.size() + 1);
  return index == 0 ? Place{graph} : Place{graph, list_of(session, graph->nodes[index - 1]), 1};
}

bool add_node(Session& session, Entry entry, CUgraphNodeType type, const Place& place,
              const NodeParameters& node) {
  const Value& graph = place.graph->handle;
  const Reply reply =
      node.context.text.empty()
          ? session.call(entry, {output(), graph, place.dependencies, place.count, node.parameters})
          : session.call(entry,
                         {output(), graph, place.dependencies, place.count, node.parameters, node.context});
  if (!reply) return false;
  place.graph->nodes.push_back({reply.outputs[0], type});
  session.ordering.added_node(node.access);
  return true;
}

void add_empty_node(Session& session) {
  const auto place = choose_place(session);
  if (!place) return;
  const Reply reply = session.call(Entry::cuGraphAddEmptyNode,
                                   {output(), place->graph->handle, place->dependencies, place->count});
  if (reply) place->graph->nodes.push_back({reply.outputs[0], CU_GRAPH_NODE_TYPE_EMPTY});
}

void add_kernel_node(Session& session) {
  const auto place = choose_place(session);
  const auto node = some_kernel_parameters(session);
  if (place && node)
    add_node(session, Entry::cuGraphAddKernelNode_v2, CU_GRAPH_NODE_TYPE_KERNEL, *place, *node);
}

void add_fill_node(Session& session) {
  const auto place = choose_place(session);
  const auto node = some_fill_parameters(session);
  if (place && node) add_node(session, Entry::cuGraphAddMemsetNode, CU_GRAPH_NODE_TYPE_MEMSET, *place, *node);
}

void add_copy_node(Session& session) {
  const auto place = choose_place(session);
  const auto node = some_copy_parameters(session);
  if (place && node) add_node(session, Entry::cuGraphAddMemcpyNode, CU_GRAPH_NODE_TYPE_MEMCPY, *place, *node);
}

void add_host_node(Session& session) {
  if (const auto place = choose_place(session)) {
    add_node(session, Entry::cuGraphAddHostNode, CU_GRAPH_NODE_TYPE_HOST, *place, {host_parameters(session)});
  }
}

void add_event_node(Session& session) {
  const auto place = choose_place(session);
  Event* event = some_event(session);
  if (!place || event == nullptr) return;
  const bool records = session.choose(2) == 0;
  event->is_in_graph |= add_node(
      session, records ? Entry::cuGraphAddEventRecordNode : Entry::cuGraphAddEventWaitNode,
      records ? CU_GRAPH_NODE_TYPE_EVENT_RECORD : CU_GRAPH_NODE_TYPE_WAIT_EVENT, *place, {event->handle});
}

void add_child_node(Session& session) {
  const auto place = choose_place(session);
  const Graph* child = session.choose_alive(session.graphs);
  if (!place || child == place->graph) return;
  if (add_node(session, Entry::cuGraphAddChildGraphNode, CU_GRAPH_NODE_TYPE_GRAPH, *place, {child->handle})) {
    session.ordering.rearranged_nodes();
  }
}

void change_edge(Session& session) {
  const Graph* graph = session.choose_alive(session.graphs);
  if (graph == nullptr) return;
  const Node* from = choose_node(session, *graph);
  const Node* to = choose_node(session, *graph);
  if (from == nullptr || to == nullptr) return;
  const Entry entry = session.choose({Entry::cuGraphAddDependencies_v1, Entry::cuGraphRemoveDependencies_v1});
  session.call(entry, {graph->handle, list_of(session, *from), list_of(session, *to), 1});
  if (entry == Entry::cuGraphRemoveDependencies_v1) session.ordering.rearranged_nodes();
}

void destroy_node(Session& session) {
  Graph* graph = session.choose_alive(session.graphs);
  if (graph == nullptr || graph->nodes.empty()) return;
  const auto node = graph->nodes.begin() + session.choose(graph->nodes.size());
  if (session.call(Entry::cuGraphDestroyNode, {node->handle})) graph->nodes.erase(node);
  session.ordering.rearranged_nodes();
}

void count_in_graph(Session& session) {
  const Graph* graph = session.choose_alive(session.graphs);
  if (graph == nullptr) return;
  const Node* node = choose_node(session, *graph);
  if (node == nullptr || session.choose(2) == 0) {
    const Entry entry = session.choose({Entry::cuGraphGetNodes, Entry::cuGraphGetRootNodes});
    session.call(entry, {graph->handle, nullptr, session.output_or_null()});
  } else {
    const Entry entry =
        session.choose({Entry::cuGraphNodeGetDependencies_v1, Entry::cuGraphNodeGetDependentNodes_v1});
    session.call(entry, {node->handle, nullptr, session.output_or_null()});
  }
}

}  // namespace

Graph* some_graph(Session& session) {
  Graph* graph = session.choose_alive(session.graphs);
  return graph != nullptr ? graph : create_graph_with(session, 0);
}

void adopt_graph(Session& session, Value handle) {
  Graph& graph = session.add(session.graphs, std::move(handle));
  session.call(Entry::cuGraphGetEdges_v1, {graph.handle, nullptr, nullptr, output()});
  using Handles = std::array<std::uint64_t, 4>;
  const Value nodes = session.declare("std::array<CUgraphNode, 4>", "", Handles{});
  const std::string name = Session::contents(nodes).text;
  const Value count = session.declare("std::size_t", "4", Handles{}.size());
  if (!session.call(Entry::cuGraphGetNodes, {graph.handle, {nodes.bits, name + ".data()"}, count})) return;
  session.observe(Session::contents(count));
  for (std::size_t index = 0; index < std::min(Session::contents(count).bits, Handles{}.size()); ++index) {
    const Value node{nodes.as<const Handles*>()->at(index), name + "[" + std::to_string(index) + "]"};
    const Reply reply = session.call(Entry::cuGraphNodeGetType, {node, output()});
    if (reply) graph.nodes.push_back({node, static_cast<CUgraphNodeType>(reply.outputs[0].bits)});
  }
}

Family graph_steps() {
  static constexpr StepKind kKinds[] = {
      STEP_KIND(create_graph, 1),   STEP_KIND(destroy_graph, 1),   STEP_KIND(clone_graph, 1),
      STEP_KIND(add_empty_node, 1), STEP_KIND(add_kernel_node, 3), STEP_KIND(add_fill_node, 3),
      STEP_KIND(add_copy_node, 3),  STEP_KIND(add_host_node, 1),   STEP_KIND(add_event_node, 2),
      STEP_KIND(add_child_node, 1), STEP_KIND(change_edge, 3),     STEP_KIND(destroy_node, 1),
      STEP_KIND(count_in_graph, 1)};
  return kKinds;
}

}  // namespace misfire::sequences
