// Texture objects.
#include "api/bind.h"
#include "api/textures/array_format.h"

#include <misfire/detail/text.h>

#include <bit>

namespace misfire::fake {
namespace {

constexpr std::size_t kTextureAlignment = 512;
constexpr std::size_t kTexturePitchAlignment = 32;

/// A driver does not check that the memory exists. A kernel that reads past it faults.
CUresult place_texture(Request& request, ptx::Texture& texture, CUdeviceptr address) {
  texture.address = address;
  if (address != 0 && address % kTextureAlignment == 0) return CUDA_SUCCESS;
  return request.fail(CUDA_ERROR_INVALID_VALUE,
                      "a texture cannot start at " + text::hex(address) + ": it needs a multiple of 512");
}

CUresult view_linear(Request& request, ptx::Texture& texture, const CUDA_RESOURCE_DESC& resource) {
  constexpr std::size_t kMostTexels = std::size_t{1} << 31;
  const auto& linear = resource.res.linear;
  const CUresult code = set_format(request, texture, linear.format, linear.numChannels);
  if (code != CUDA_SUCCESS) return code;
  texture.is_buffer = true;
  texture.width = static_cast<std::uint32_t>(
      std::min(linear.sizeInBytes / texture.channels / texture.channel_bytes, kMostTexels));
  return place_texture(request, texture, linear.devPtr);
}

CUresult view_pitched(Request& request, ptx::Texture& texture, const CUDA_RESOURCE_DESC& resource) {
  const auto& pitched = resource.res.pitch2D;
  const CUresult code = set_format(request, texture, pitched.format, pitched.numChannels);
  if (code != CUDA_SUCCESS) return code;
  if (pitched.pitchInBytes % kTexturePitchAlignment != 0) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, "a texture's pitch has to be a multiple of 32");
  }
  if (pitched.width > 131072 || pitched.height > 65536 || pitched.pitchInBytes > 2097120) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the texture is too large");
  }
  texture.width = static_cast<std::uint32_t>(pitched.width);
  texture.height = static_cast<std::uint32_t>(pitched.height);
  texture.pitch = pitched.pitchInBytes;
  return place_texture(request, texture, pitched.devPtr);
}

CUresult view_array(Request& request, ptx::Texture& texture, CUarray handle) {
  if (handle == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto found = request.array(handle);
  if (!found) return found.error();
  const Array& array = **found;
  if (array.descriptor.Depth != 0) return request.unmodelled("three-dimensional textures");
  texture.address = array.address;
  texture.width = static_cast<std::uint32_t>(array.descriptor.Width);
  texture.height = static_cast<std::uint32_t>(array.rows());
  texture.pitch = array.pitch;
  return set_format(request, texture, array.descriptor.Format, array.descriptor.NumChannels);
}

CUresult view_resource(Request& request, ptx::Texture& texture, const CUDA_RESOURCE_DESC& resource) {
  if (resource.flags != 0) return CUDA_ERROR_INVALID_VALUE;
  switch (resource.resType) {
    case CU_RESOURCE_TYPE_LINEAR: return view_linear(request, texture, resource);
    case CU_RESOURCE_TYPE_PITCH2D: return view_pitched(request, texture, resource);
    case CU_RESOURCE_TYPE_ARRAY: return view_array(request, texture, resource.res.array.hArray);
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY: return request.unmodelled("mipmapped arrays");
  }
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult set_sampling(Request& request, ptx::Texture& texture, const CUDA_TEXTURE_DESC& sampling) {
  constexpr unsigned kKnown = CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES | CU_TRSF_SRGB |
                              CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION | CU_TRSF_SEAMLESS_CUBEMAP;
  // Taken as numbers, since a caller can store one that the enumeration lacks.
  const auto modes = std::bit_cast<std::array<unsigned, 3>>(sampling.addressMode);
  const auto filter = std::bit_cast<unsigned>(sampling.filterMode);
  if ((sampling.flags & ~kKnown) != 0 || filter > CU_TR_FILTER_MODE_LINEAR) return CUDA_ERROR_INVALID_VALUE;
  if ((sampling.flags & CU_TRSF_SRGB) != 0) return request.unmodelled("sRGB textures");
  for (std::size_t axis = 0; axis < texture.edges.size(); ++axis) {
    if (modes[axis] > CU_TR_ADDRESS_MODE_BORDER) return CUDA_ERROR_INVALID_VALUE;
    texture.edges[axis] = static_cast<ptx::Texture::Edge>(modes[axis]);
  }
  texture.filters = filter == CU_TR_FILTER_MODE_LINEAR;
  texture.has_normalized_coordinates = (sampling.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
  texture.reads_integers = (sampling.flags & CU_TRSF_READ_AS_INTEGER) != 0;
  texture.border = std::bit_cast<std::array<std::uint32_t, 4>>(sampling.borderColor);
  return CUDA_SUCCESS;
}

CUresult create_texture(Request& request, Context& current, CUtexObject* output,
                        const CUDA_RESOURCE_DESC* resource, const CUDA_TEXTURE_DESC* sampling,
                        const CUDA_RESOURCE_VIEW_DESC* view) {
  if (output == nullptr || resource == nullptr || sampling == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (view != nullptr) return request.unmodelled("resource views");
  TextureObject object{current.handle, *resource, *sampling, {}};
  CUresult code = view_resource(request, object.texture, *resource);
  if (code == CUDA_SUCCESS) code = set_sampling(request, object.texture, *sampling);
  if (code != CUDA_SUCCESS) return code;
  return answer(output, request.system.textures.create(object));
}

/// A driver accepts any handle here.
CUresult destroy_texture(Request& request, Context& /*current*/, CUtexObject handle) {
  request.system.textures.destroy(handle);
  return CUDA_SUCCESS;
}

CUresult get_texture_resource(Request& request, Context& /*current*/, CUDA_RESOURCE_DESC* output,
                              CUtexObject handle) {
  const TextureObject* object = request.system.textures.find(handle);
  return object != nullptr ? answer(output, object->resource) : CUDA_ERROR_INVALID_VALUE;
}

CUresult get_texture_sampling(Request& request, Context& /*current*/, CUDA_TEXTURE_DESC* output,
                              CUtexObject handle) {
  const TextureObject* object = request.system.textures.find(handle);
  return object != nullptr ? answer(output, object->sampling) : CUDA_ERROR_INVALID_VALUE;
}

CUresult get_texture_view(Request& request, Context& /*current*/, CUDA_RESOURCE_VIEW_DESC* output,
                          CUtexObject handle) {
  if (request.system.textures.find(handle) == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return answer(output, CUDA_RESOURCE_VIEW_DESC{});
}

}  // namespace

void bind_texture_calls(Bindings& bindings) {
  bindings.bind<create_texture, Entry::cuTexObjectCreate>();
  bindings.bind<destroy_texture, Entry::cuTexObjectDestroy>();
  bindings.bind<get_texture_resource, Entry::cuTexObjectGetResourceDesc>();
  bindings.bind<get_texture_sampling, Entry::cuTexObjectGetTextureDesc>();
  bindings.bind<get_texture_view, Entry::cuTexObjectGetResourceViewDesc>();
}

}  // namespace misfire::fake
