// What plain and mipmapped arrays share.
#pragma once

#include "api/request.h"

namespace misfire::fake {

[[nodiscard]] ptx::Texture::Shape shape_of(const CUDA_ARRAY3D_DESCRIPTOR& descriptor) noexcept;

/// Such as "64 x 32 x 0".
[[nodiscard]] std::string extent_text(const CUDA_ARRAY3D_DESCRIPTOR& descriptor);

/// Checks the description, and makes its levels of detail in one allocation, the largest first. Without a
/// number of levels it is a plain array, which has one.
[[nodiscard]] OrError<std::vector<const Array*>> create_levels(Request& request, const Context& context,
                                                               const CUDA_ARRAY3D_DESCRIPTOR& wanted,
                                                               std::optional<unsigned> levels);

[[nodiscard]] Found<MipmappedArray> find_mipmapped_array(Request& request, CUmipmappedArray handle);

}  // namespace misfire::fake
