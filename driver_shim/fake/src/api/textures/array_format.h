// The formats of arrays and textures.
#pragma once

#include "api/request.h"

namespace misfire::fake {

/// Sets the members that describe a texel. `reads_integers` then says whether the format allows that.
[[nodiscard]] CUresult set_format(Request& request, ptx::Texture& texture, CUarray_format format,
                                  unsigned channels);

/// Has the texels read in another format of the same size.
[[nodiscard]] CUresult set_view_format(Request& request, ptx::Texture& texture, unsigned format);

}  // namespace misfire::fake
