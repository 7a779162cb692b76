#include "api/textures/texture_layout.h"

#include "api/textures/array_format.h"
#include "api/textures/arrays.h"
#include "base/raw_values.h"

#include <misfire/detail/text.h>

namespace misfire::fake {
namespace {

constexpr std::size_t kTextureAlignment = 512;
constexpr std::size_t kTexturePitchAlignment = 32;

ptx::Texture::Level texture_level(CUdeviceptr address, std::size_t pitch, std::size_t width,
                                  std::size_t rows = 1, std::size_t slices = 1) {
  return {address,
          pitch,
          {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(rows),
           static_cast<std::uint32_t>(slices)}};
}

/// A driver does not check that the memory exists. A kernel that reads past it faults.
CUresult place_texture(Request& request, ptx::Texture& texture, const ptx::Texture::Level& level) {
  texture.levels = {level};
  if (level.address != 0 && level.address % kTextureAlignment == 0) return CUDA_SUCCESS;
  return request.fail(CUDA_ERROR_INVALID_VALUE, "a texture cannot start at " + text::hex(level.address) +
                                                    ": it needs a multiple of 512");
}

CUresult lay_out_linear(Request& request, ptx::Texture& texture, const CUDA_RESOURCE_DESC& resource) {
  constexpr std::size_t kMostTexels = std::size_t{1} << 31;
  const auto& linear = resource.res.linear;
  const CUresult code = set_format(request, texture, linear.format, linear.numChannels);
  if (code != CUDA_SUCCESS) return code;
  texture.shape = ptx::Texture::Shape::buffer;
  const std::size_t width = std::min(linear.sizeInBytes / texture.texel_bytes(), kMostTexels);
  return place_texture(request, texture, texture_level(linear.devPtr, 0, width));
}

CUresult lay_out_pitched(Request& request, ptx::Texture& texture, const CUDA_RESOURCE_DESC& resource) {
  const auto& pitched = resource.res.pitch2D;
  const CUresult code = set_format(request, texture, pitched.format, pitched.numChannels);
  if (code != CUDA_SUCCESS) return code;
  if (pitched.pitchInBytes % kTexturePitchAlignment != 0) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, "a texture's pitch has to be a multiple of 32");
  }
  if (pitched.width > 131072 || pitched.height > 65536 || pitched.pitchInBytes > 2097120) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the texture is too large");
  }
  return place_texture(request, texture,
                       texture_level(pitched.devPtr, pitched.pitchInBytes, pitched.width, pitched.height));
}

/// A driver lets a range go past the array's last level or layer, provided that it has such things.
CUresult apply_view(Request& request, ptx::Texture& texture, const Array& first,
                    const CUDA_RESOURCE_VIEW_DESC& view) {
  const CUDA_ARRAY3D_DESCRIPTOR& whole = first.descriptor;
  const CUresult code = set_view_format(request, texture, number_in(view.format));
  if (code != CUDA_SUCCESS) return code;
  if (std::ranges::any_of(view.reserved, std::identity{}))
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the view's reserved words are not zero");
  if (view.width != whole.Width || view.height != whole.Height || view.depth != whole.Depth)
    return request.fail(CUDA_ERROR_INVALID_VALUE, "a view needs its array's extent, " + extent_text(whole));
  if (view.firstMipmapLevel > view.lastMipmapLevel || (view.lastMipmapLevel != 0 && !first.is_level))
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the view's levels are not a range of the array's");
  if (view.firstLayer > view.lastLayer || (view.lastLayer != 0 && !texture.is_layered))
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the view's layers are not a range of the array's");

  auto& levels = texture.levels;
  const unsigned faces = texture.shape == ptx::Texture::Shape::cube ? ptx::Texture::kCubeFaces : 1;
  const auto layers = static_cast<unsigned>(first.slices() / faces);
  if (view.firstMipmapLevel >= levels.size() || view.firstLayer >= layers)
    return request.unmodelled("views that start past the end of their array");
  if (view.lastMipmapLevel < levels.size()) levels.resize(view.lastMipmapLevel + 1);
  levels.erase(levels.begin(), levels.begin() + view.firstMipmapLevel);
  if (!texture.is_layered) return CUDA_SUCCESS;
  for (ptx::Texture::Level& level : levels) {
    level.address = level.row_address(0, std::uint64_t{view.firstLayer} * faces);
    level.extent[2] = (std::min(view.lastLayer, layers - 1) - view.firstLayer + 1) * faces;
  }
  return CUDA_SUCCESS;
}

CUresult lay_out_levels(Request& request, ptx::Texture& texture, const std::vector<const Array*>& levels,
                        const CUDA_RESOURCE_VIEW_DESC* view) {
  const CUDA_ARRAY3D_DESCRIPTOR& whole = levels.front()->descriptor;
  texture.shape = shape_of(whole);
  texture.is_layered = (whole.Flags & CUDA_ARRAY3D_LAYERED) != 0;
  for (const Array* level : levels) {
    texture.levels.push_back(
        texture_level(level->address, level->pitch, level->descriptor.Width, level->rows(), level->slices()));
  }
  const CUresult code = set_format(request, texture, whole.Format, whole.NumChannels);
  return code == CUDA_SUCCESS && view != nullptr ? apply_view(request, texture, *levels.front(), *view)
                                                 : code;
}

}  // namespace

CUresult lay_out_texture(Request& request, ptx::Texture& texture, const CUDA_RESOURCE_DESC& resource,
                         const CUDA_RESOURCE_VIEW_DESC* view) {
  const unsigned type = number_in(resource.resType);
  if (resource.flags != 0 || type > CU_RESOURCE_TYPE_PITCH2D) return CUDA_ERROR_INVALID_VALUE;
  if (type == CU_RESOURCE_TYPE_ARRAY) {
    const auto array = request.array(resource.res.array.hArray);
    return array ? lay_out_levels(request, texture, {*array}, view) : array.error();
  }
  if (type == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
    const auto array = find_mipmapped_array(request, resource.res.mipmap.hMipmappedArray);
    return array ? lay_out_levels(request, texture, (*array)->levels, view) : array.error();
  }
  if (view != nullptr) return request.unmodelled("views of linear or pitched memory");
  return type == CU_RESOURCE_TYPE_LINEAR ? lay_out_linear(request, texture, resource)
                                         : lay_out_pitched(request, texture, resource);
}

}  // namespace misfire::fake
