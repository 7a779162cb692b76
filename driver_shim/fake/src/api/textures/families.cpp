#include "api/bind.h"

namespace misfire::fake {

// One for each *_calls.cpp of this folder.
void bind_array_calls(Bindings& bindings);
void bind_mipmap_calls(Bindings& bindings);
void bind_pitched_calls(Bindings& bindings);
void bind_tensor_map_calls(Bindings& bindings);
void bind_texture_calls(Bindings& bindings);

void bind_textures_families(Bindings& bindings) {
  bind_array_calls(bindings);
  bind_mipmap_calls(bindings);
  bind_pitched_calls(bindings);
  bind_tensor_map_calls(bindings);
  bind_texture_calls(bindings);
}

}  // namespace misfire::fake
