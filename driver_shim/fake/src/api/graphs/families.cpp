#include "api/bind.h"

namespace misfire::fake {

// One for each *_calls.cpp of this folder.
void bind_capture_calls(Bindings& bindings);
void bind_graph_calls(Bindings& bindings);
void bind_graph_attribute_calls(Bindings& bindings);
void bind_graph_drawing_calls(Bindings& bindings);
void bind_graph_exec_calls(Bindings& bindings);
void bind_graph_launch_calls(Bindings& bindings);
void bind_graph_memory_calls(Bindings& bindings);
void bind_graph_node_calls(Bindings& bindings);
void bind_graph_parameter_calls(Bindings& bindings);
void bind_graph_update_calls(Bindings& bindings);
void bind_user_object_calls(Bindings& bindings);

void bind_graphs_families(Bindings& bindings) {
  bind_capture_calls(bindings);
  bind_graph_calls(bindings);
  bind_graph_attribute_calls(bindings);
  bind_graph_drawing_calls(bindings);
  bind_graph_exec_calls(bindings);
  bind_graph_launch_calls(bindings);
  bind_graph_memory_calls(bindings);
  bind_graph_node_calls(bindings);
  bind_graph_parameter_calls(bindings);
  bind_graph_update_calls(bindings);
  bind_user_object_calls(bindings);
}

}  // namespace misfire::fake
