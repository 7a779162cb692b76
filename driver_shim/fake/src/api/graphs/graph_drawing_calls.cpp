// A graph as text in Graphviz's DOT language.
#include "api/bind.h"

#include <misfire/detail/text.h>

#include <fstream>

namespace misfire::fake {
namespace {

std::string dot_label(const Task& task) {
  constexpr const char* kTypes[] = {"KERNEL",         "MEMCPY",       "MEMSET",     "HOST",
                                    "GRAPH",          "EMPTY",        "EVENT_WAIT", "EVENT_RECORD",
                                    "EXT_SEM_SIGNAL", "EXT_SEM_WAIT", "MEM_ALLOC",  "MEM_FREE",
                                    "BATCH_MEM_OP",   "CONDITIONAL"};
  std::string label = kTypes[task.type];
  if (task.type == CU_GRAPH_NODE_TYPE_KERNEL) label += "\\n" + std::string{kernel_of(task.work)};
  if (const Region* to = regions_of(task.work).front())
    label += "\\n" + text::counted(to->shape.bytes(), "byte");
  if (task.allocation) label += "\\n" + text::counted(task.allocation->parameters.bytesize, "byte");
  return label;
}

std::string dot_name(const void* handle) { return '"' + text::hex(address_of(handle)) + '"'; }

/// The graphs that a node owns are boxes beside it, labelled with its name.
void draw_graph(std::ostream& file, const Graphs& graphs, const Graph& graph) {
  for (const Node* node : graph.nodes) {
    const std::string name = text::hex(address_of(node->handle));
    file << dot_name(node->handle) << " [label=\"" << dot_label(node->task) << "\\n" << name << "\"];\n";
    for (CUgraphNode earlier : node->dependencies)
      file << dot_name(earlier) << " -> " << dot_name(node->handle) << ";\n";
    for (std::size_t index = 0; CUgraph child : node->task.children) {
      file << "subgraph cluster_" << text::hex(address_of(child)) << " {\nlabel=\"graph " << index++ << " of "
           << name << "\";\n";
      draw_graph(file, graphs, *graphs.find(child));
      file << "}\n";
    }
  }
}

CUresult print_graph(Request& request, CUgraph handle, const char* path, unsigned /*flags*/) {
  const auto graph = request.graph(handle);
  if (!graph) return graph.error();
  if (path == nullptr) return CUDA_ERROR_INVALID_VALUE;
  std::ofstream file{path};
  file << "digraph dot {\n";
  draw_graph(file, request.system.graphs, **graph);
  file << "}\n" << std::flush;
  return file ? CUDA_SUCCESS : request.fail(CUDA_ERROR_OPERATING_SYSTEM, std::string{"cannot write "} + path);
}

}  // namespace

void bind_graph_drawing_calls(Bindings& bindings) {
  bindings.bind<print_graph, Entry::cuGraphDebugDotPrint>();
}

}  // namespace misfire::fake
