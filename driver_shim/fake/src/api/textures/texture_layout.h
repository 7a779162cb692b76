// Where the texels of a texture or a surface are.
#pragma once

#include "api/request.h"

namespace misfire::fake {

/// Sets the levels, the shape and the format. The view may be null.
[[nodiscard]] CUresult lay_out_texture(Request& request, ptx::Texture& texture,
                                       const CUDA_RESOURCE_DESC& resource,
                                       const CUDA_RESOURCE_VIEW_DESC* view);

}  // namespace misfire::fake
