// Texture and surface objects.
#include "api/bind.h"
#include "api/textures/texture_layout.h"
#include "base/raw_values.h"

#include <bit>

namespace misfire::fake {
namespace {

std::size_t addressed_axes(const ptx::Texture& texture) {
  return texture.shape == ptx::Texture::Shape::volume ? 3 : 2;
}

CUresult check_sampling(Request& request, const ptx::Texture& texture, const CUDA_TEXTURE_DESC& sampling) {
  constexpr unsigned kKnown = CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES | CU_TRSF_SRGB |
                              CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION | CU_TRSF_SEAMLESS_CUBEMAP;
  if ((sampling.flags & ~kKnown) != 0)
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the texture has an unknown flag");
  if (std::max(number_in(sampling.filterMode), number_in(sampling.mipmapFilterMode)) >
      CU_TR_FILTER_MODE_LINEAR)
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the texture has an unknown filter mode");
  for (std::size_t axis = 0; axis < addressed_axes(texture); ++axis) {
    if (number_in(sampling.addressMode[axis]) > CU_TR_ADDRESS_MODE_BORDER)
      return request.fail(CUDA_ERROR_INVALID_VALUE, "the texture has an unknown address mode");
  }
  if ((sampling.flags & CU_TRSF_SEAMLESS_CUBEMAP) != 0) {
    return texture.shape == ptx::Texture::Shape::cube
               ? request.unmodelled("seamless cubes")
               : request.fail(CUDA_ERROR_INVALID_VALUE, "only a cube can be seamless");
  }
  if ((sampling.flags & CU_TRSF_SRGB) != 0) return request.unmodelled("sRGB textures");
  if (sampling.maxAnisotropy > 1 && texture.levels.size() > 1)
    return request.unmodelled("anisotropic filtering of mipmapped arrays");
  return CUDA_SUCCESS;
}

void set_sampling(TextureObject& object) {
  const CUDA_TEXTURE_DESC& sampling = object.sampling;
  ptx::Texture& texture = object.texture;
  const bool asks_to_normalize = (sampling.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
  for (std::size_t axis = 0; axis < texture.edges.size(); ++axis) {
    using Edge = ptx::Texture::Edge;
    const Edge edge =
        axis < addressed_axes(texture) ? static_cast<Edge>(sampling.addressMode[axis]) : Edge::wrap;
    texture.edges[axis] = asks_to_normalize || edge == Edge::border ? edge : Edge::clamp;
  }
  texture.filters = sampling.filterMode == CU_TR_FILTER_MODE_LINEAR;
  texture.has_normalized_coordinates = asks_to_normalize ||
                                       object.resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY ||
                                       texture.shape == ptx::Texture::Shape::cube;
  if ((sampling.flags & CU_TRSF_READ_AS_INTEGER) == 0) texture.reads_integers = false;
  texture.border = std::bit_cast<std::array<std::uint32_t, 4>>(sampling.borderColor);
  texture.blends_levels = sampling.mipmapFilterMode == CU_TR_FILTER_MODE_LINEAR && texture.levels.size() > 1;
  texture.level_bias = sampling.mipmapLevelBias;
  texture.lowest_level = sampling.minMipmapLevelClamp;
  texture.highest_level = sampling.maxMipmapLevelClamp;
}

CUresult create_texture(Request& request, Context& current, CUtexObject* output,
                        const CUDA_RESOURCE_DESC* resource, const CUDA_TEXTURE_DESC* sampling,
                        const CUDA_RESOURCE_VIEW_DESC* view) {
  if (output == nullptr || resource == nullptr || sampling == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (number_in(resource->resType) == CU_RESOURCE_TYPE_ARRAY && resource->res.array.hArray == nullptr)
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the array is null");
  TextureObject object{.context = current.handle, .resource = *resource, .sampling = *sampling};
  CUresult code = lay_out_texture(request, object.texture, *resource, view);
  if (code == CUDA_SUCCESS) code = check_sampling(request, object.texture, *sampling);
  if (code != CUDA_SUCCESS) return code;
  if (view != nullptr) object.view = *view;
  set_sampling(object);
  return answer(output, request.system.textures.create(object));
}

/// A driver does not ask for CUDA_ARRAY3D_SURFACE_LDST, whatever its documentation says.
CUresult create_surface(Request& request, Context& current, CUsurfObject* output,
                        const CUDA_RESOURCE_DESC* resource) {
  if (output == nullptr || resource == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (number_in(resource->resType) != CU_RESOURCE_TYPE_ARRAY || resource->res.array.hArray == nullptr)
    return request.fail(CUDA_ERROR_INVALID_VALUE,
                        "a surface needs an array, or one level of a mipmapped array");
  TextureObject object{.context = current.handle, .resource = *resource, .texture = {.is_surface = true}};
  const CUresult code = lay_out_texture(request, object.texture, *resource, nullptr);
  return code == CUDA_SUCCESS ? answer(output, request.system.textures.create(object)) : code;
}

enum class TextureUse { texture, surface };

/// Null if there is none for that use.
const TextureObject* find_texture_object(const Request& request, CUtexObject handle, TextureUse use) {
  const TextureObject* object = request.system.textures.find(handle);
  return object != nullptr && object->texture.is_surface == (use == TextureUse::surface) ? object : nullptr;
}

/// A driver accepts any handle here.
template <TextureUse use>
CUresult destroy_texture(Request& request, Context& /*current*/, CUtexObject handle) {
  if (find_texture_object(request, handle, use) != nullptr) request.system.textures.destroy(handle);
  return CUDA_SUCCESS;
}

template <TextureUse use, class Description, Description TextureObject::*member>
CUresult describe_texture(Request& request, Context& /*current*/, Description* output, CUtexObject handle) {
  if (const TextureObject* object = find_texture_object(request, handle, use))
    return answer(output, object->*member);
  return request.fail(CUDA_ERROR_INVALID_VALUE, std::to_string(handle) + " is not a " +
                                                    (use == TextureUse::surface ? "surface" : "texture") +
                                                    " object");
}

}  // namespace

void bind_texture_calls(Bindings& bindings) {
  bindings.bind<create_texture, Entry::cuTexObjectCreate>();
  bindings.bind<destroy_texture<TextureUse::texture>, Entry::cuTexObjectDestroy>();
  bindings.bind<describe_texture<TextureUse::texture, CUDA_RESOURCE_DESC, &TextureObject::resource>,
                Entry::cuTexObjectGetResourceDesc>();
  bindings.bind<describe_texture<TextureUse::texture, CUDA_TEXTURE_DESC, &TextureObject::sampling>,
                Entry::cuTexObjectGetTextureDesc>();
  bindings.bind<describe_texture<TextureUse::texture, CUDA_RESOURCE_VIEW_DESC, &TextureObject::view>,
                Entry::cuTexObjectGetResourceViewDesc>();
  bindings.bind<create_surface, Entry::cuSurfObjectCreate>();
  bindings.bind<destroy_texture<TextureUse::surface>, Entry::cuSurfObjectDestroy>();
  bindings.bind<describe_texture<TextureUse::surface, CUDA_RESOURCE_DESC, &TextureObject::resource>,
                Entry::cuSurfObjectGetResourceDesc>();
}

}  // namespace misfire::fake
