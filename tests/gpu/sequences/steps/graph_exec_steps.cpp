// Making, changing and launching executable graphs.
#include "steps/families.h"

namespace misfire::sequences {
namespace {

Executable* instantiate_with(Session& session, unsigned flags) {
  Graph* graph = session.choose_alive(session.graphs);
  if (graph == nullptr) return nullptr;
  const Reply reply = session.call(Entry::cuGraphInstantiateWithFlags, {output(), graph->handle, flags});
  if (!reply) return nullptr;
  Executable& executable = session.add(session.executables, reply.outputs[0]);
  executable.source = graph;
  return &executable;
}

Executable* some_executable(Session& session) {
  Executable* executable = session.choose_alive(session.executables);
  return executable != nullptr ? executable : instantiate_with(session, 0);
}

void instantiate(Session& session) {
  instantiate_with(session, session.choose({0U, 0U, 0U, 1U, 8U, 2U, 64U}));
}

void destroy_executable(Session& session) {
  Executable* executable = session.choose_alive(session.executables);
  if (executable != nullptr && session.call(Entry::cuGraphExecDestroy, {executable->handle})) {
    executable->is_alive = false;
  }
}

void launch_graph(Session& session) {
  const Executable* executable = some_executable(session);
  const StreamArgument on = session.choose_stream();
  if (executable == nullptr) return;
  if (!session.call(Entry::cuGraphLaunch, {executable->handle, on.handle}) || on.stream == nullptr) return;
  session.ordering.launched_graph(*on.stream);
}

void upload_graph(Session& session) {
  const Executable* executable = some_executable(session);
  const StreamArgument on = session.choose_stream();
  if (executable == nullptr) return;
  if (session.call(Entry::cuGraphUpload, {executable->handle, on.handle}) && on.stream != nullptr) {
    session.ordering.queued(*on.stream->context);
  }
}

void update_executable(Session& session) {
  const Executable* executable = some_executable(session);
  const Graph* graph = session.choose_alive(session.graphs);
  if (executable == nullptr || graph == nullptr) return;
  const Value info = session.declare("CUgraphExecUpdateResultInfo", "", 0);
  session.call(Entry::cuGraphExecUpdate_v2, {executable->handle, graph->handle, info});
  session.observe(
      {info.as<const CUgraphExecUpdateResultInfo*>()->result, Session::contents(info).text + ".result"});
}

/// A node of the graph that the executable was made from, though perhaps a later one. Null if there is none.
const Node* choose_source_node(Session& session, const Executable* executable) {
  if (executable == nullptr || !executable->source->is_alive || executable->source->nodes.empty())
    return nullptr;
  return &executable->source->nodes[session.choose(executable->source->nodes.size())];
}

void enable_node(Session& session) {
  const Executable* executable = some_executable(session);
  const Node* node = choose_source_node(session, executable);
  if (node == nullptr) return;
  if (session.choose(3) == 2) {
    session.call(Entry::cuGraphNodeGetEnabled, {executable->handle, node->handle, session.output_or_null()});
  } else {
    session.call(Entry::cuGraphNodeSetEnabled, {executable->handle, node->handle, session.choose(2)});
  }
}

void set_executable_node(Session& session) {
  const Executable* executable = some_executable(session);
  const Node* node = choose_source_node(session, executable);
  if (node == nullptr) return;
  const bool is_fill = node->type == CU_GRAPH_NODE_TYPE_MEMSET;
  const bool is_transfer = is_fill || node->type == CU_GRAPH_NODE_TYPE_MEMCPY;
  const auto make_transfer = is_fill ? some_fill_parameters : some_copy_parameters;
  const auto task = is_transfer ? make_transfer(session) : some_kernel_parameters(session);
  if (!task) return;
  const Reply reply = is_transfer
                          ? session.call(is_fill ? Entry::cuGraphExecMemsetNodeSetParams
                                                 : Entry::cuGraphExecMemcpyNodeSetParams,
                                         {executable->handle, node->handle, task->parameters, task->context})
                          : session.call(Entry::cuGraphExecKernelNodeSetParams_v2,
                                         {executable->handle, node->handle, task->parameters});
  if (reply) session.ordering.added_node(task->access);
}

}  // namespace

Family graph_exec_steps() {
  static constexpr StepKind kKinds[] = {STEP_KIND(instantiate, 3),        STEP_KIND(destroy_executable, 1),
                                        STEP_KIND(launch_graph, 6),       STEP_KIND(upload_graph, 1),
                                        STEP_KIND(update_executable, 3),  STEP_KIND(enable_node, 2),
                                        STEP_KIND(set_executable_node, 3)};
  return kKinds;
}

}  // namespace misfire::sequences
