#include "api/bind.h"

namespace misfire::fake {

// One for each *_calls.cpp of this folder.
void bind_event_calls(Bindings& bindings);
void bind_launch_calls(Bindings& bindings);
void bind_occupancy_calls(Bindings& bindings);
void bind_old_launch_calls(Bindings& bindings);
void bind_stream_attribute_calls(Bindings& bindings);
void bind_stream_calls(Bindings& bindings);
void bind_value_calls(Bindings& bindings);

void bind_execution_families(Bindings& bindings) {
  bind_event_calls(bindings);
  bind_launch_calls(bindings);
  bind_occupancy_calls(bindings);
  bind_old_launch_calls(bindings);
  bind_stream_attribute_calls(bindings);
  bind_stream_calls(bindings);
  bind_value_calls(bindings);
}

}  // namespace misfire::fake
