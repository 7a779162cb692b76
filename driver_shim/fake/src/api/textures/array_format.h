// The formats of arrays and textures.
#pragma once

#include "api/request.h"

namespace misfire::fake {

/// Sets the members that describe a texel.
[[nodiscard]] CUresult set_format(Request& request, ptx::Texture& texture, CUarray_format format,
                                  unsigned channels);

}  // namespace misfire::fake
