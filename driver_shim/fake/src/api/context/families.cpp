#include "api/bind.h"

namespace misfire::fake {

// One for each *_calls.cpp of this folder.
void bind_context_calls(Bindings& bindings);
void bind_device_calls(Bindings& bindings);
void bind_device_resource_calls(Bindings& bindings);
void bind_green_calls(Bindings& bindings);
void bind_limit_calls(Bindings& bindings);
void bind_peer_calls(Bindings& bindings);

void bind_context_families(Bindings& bindings) {
  bind_context_calls(bindings);
  bind_device_calls(bindings);
  bind_device_resource_calls(bindings);
  bind_green_calls(bindings);
  bind_limit_calls(bindings);
  bind_peer_calls(bindings);
}

}  // namespace misfire::fake
