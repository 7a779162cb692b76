#include "api/bind.h"

namespace misfire::fake {

// One for each *_calls.cpp of this folder.
void bind_function_calls(Bindings& bindings);
void bind_library_calls(Bindings& bindings);
void bind_link_calls(Bindings& bindings);
void bind_module_calls(Bindings& bindings);

void bind_modules_families(Bindings& bindings) {
  bind_function_calls(bindings);
  bind_library_calls(bindings);
  bind_link_calls(bindings);
  bind_module_calls(bindings);
}

}  // namespace misfire::fake
