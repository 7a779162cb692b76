#include "api/bind.h"

namespace misfire::fake {

// One for each *_calls.cpp of this folder.
void bind_batch_calls(Bindings& bindings);
void bind_copy_calls(Bindings& bindings);
void bind_export_calls(Bindings& bindings);
void bind_host_memory_calls(Bindings& bindings);
void bind_ipc_calls(Bindings& bindings);
void bind_managed_calls(Bindings& bindings);
void bind_memory_calls(Bindings& bindings);
void bind_pointer_calls(Bindings& bindings);
void bind_pool_calls(Bindings& bindings);
void bind_virtual_calls(Bindings& bindings);

void bind_memory_families(Bindings& bindings) {
  bind_batch_calls(bindings);
  bind_copy_calls(bindings);
  bind_export_calls(bindings);
  bind_host_memory_calls(bindings);
  bind_ipc_calls(bindings);
  bind_managed_calls(bindings);
  bind_memory_calls(bindings);
  bind_pointer_calls(bindings);
  bind_pool_calls(bindings);
  bind_virtual_calls(bindings);
}

}  // namespace misfire::fake
