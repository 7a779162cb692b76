// Texture and surface objects. The descriptions of a resource and of a view are shorter in CUDA 12, so only
// the members that both have are touched.
#include <algorithm>
#include <cstring>

#include "bind.h"
#include "channel_format.h"

namespace misfire::cudart {
namespace {

constexpr std::size_t kViewBytes = offsetof(cudaResourceViewDesc, reserved);
static_assert(kViewBytes == offsetof(CUDA_RESOURCE_VIEW_DESC, reserved));

CUDA_RESOURCE_DESC driver_resource(const cudaResourceDesc& from) {
  CUDA_RESOURCE_DESC to{};
  to.resType = static_cast<CUresourcetype>(from.resType);
  if (from.resType == cudaResourceTypeLinear) {
    const auto& [pointer, channels, bytes] = from.res.linear;
    const ElementFormat element = ElementFormat::of(channels);
    to.res.linear = {address_of(pointer), element.format, element.channels, bytes};
  } else if (from.resType == cudaResourceTypePitch2D) {
    const auto& [pointer, channels, width, height, pitch] = from.res.pitch2D;
    const ElementFormat element = ElementFormat::of(channels);
    to.res.pitch2D = {address_of(pointer), element.format, element.channels, width, height, pitch};
  } else if (from.resType == cudaResourceTypeArray) {
    to.res.array.hArray = driver_array(from.res.array.array);
  } else {
    require(from.resType == cudaResourceTypeMipmappedArray);
    to.res.mipmap.hMipmappedArray = reinterpret_cast<CUmipmappedArray>(from.res.mipmap.mipmap);
  }
  return to;
}

void give_resource(cudaResourceDesc& to, const CUDA_RESOURCE_DESC& from) {
  to.resType = static_cast<cudaResourceType>(from.resType);
  if (from.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& [address, format, channels, bytes] = from.res.linear;
    to.res.linear = {reinterpret_cast<void*>(address), ElementFormat{format, channels}.described(), bytes};
  } else if (from.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& [address, format, channels, width, height, pitch] = from.res.pitch2D;
    to.res.pitch2D = {reinterpret_cast<void*>(address), ElementFormat{format, channels}.described(), width,
                      height, pitch};
  } else if (from.resType == CU_RESOURCE_TYPE_ARRAY) {
    to.res.array.array = reinterpret_cast<cudaArray_t>(from.res.array.hArray);
  } else {
    to.res.mipmap.mipmap = reinterpret_cast<cudaMipmappedArray_t>(from.res.mipmap.hMipmappedArray);
  }
}

cudaChannelFormatDesc channels_of(Request& request, const cudaResourceDesc& resource) {
  if (resource.resType == cudaResourceTypeLinear) return resource.res.linear.desc;
  if (resource.resType == cudaResourceTypePitch2D) return resource.res.pitch2D.desc;
  CUarray array = driver_array(resource.res.array.array);
  if (resource.resType == cudaResourceTypeMipmappedArray)
    check(request.driver.cuMipmappedArrayGetLevel(
        &array, reinterpret_cast<CUmipmappedArray>(resource.res.mipmap.mipmap), 0));
  return format_of(request, array).described();
}

/// Only what is read as a float can be filtered, and only a small integer can be normalised.
void check_sampling(const cudaChannelFormatDesc& channels, const cudaTextureDesc& how) {
  const bool is_integer =
      channels.f == cudaChannelFormatKindSigned || channels.f == cudaChannelFormatKindUnsigned;
  const bool normalises = how.readMode == cudaReadModeNormalizedFloat;
  const bool can_normalise = channels.f != cudaChannelFormatKindFloat && channels.x < 32;
  require(how.filterMode != cudaFilterModeLinear || !is_integer || (normalises && can_normalise),
          cudaErrorInvalidFilterSetting);
  require(!normalises || can_normalise, cudaErrorInvalidNormSetting);
}

constexpr std::pair<int cudaTextureDesc::*, unsigned> kSwitches[] = {
    {&cudaTextureDesc::sRGB, CU_TRSF_SRGB},
    {&cudaTextureDesc::normalizedCoords, CU_TRSF_NORMALIZED_COORDINATES},
    {&cudaTextureDesc::disableTrilinearOptimization, CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION},
    {&cudaTextureDesc::seamlessCubemap, CU_TRSF_SEAMLESS_CUBEMAP}};

/// The members that both APIs have under the same name.
template <class To, class From>
To same_sampling(const From& from) {
  To to{};
  std::memcpy(to.addressMode, from.addressMode, sizeof to.addressMode);
  std::ranges::copy(from.borderColor, to.borderColor);
  to.filterMode = static_cast<decltype(to.filterMode)>(from.filterMode);
  to.mipmapFilterMode = static_cast<decltype(to.filterMode)>(from.mipmapFilterMode);
  to.maxAnisotropy = from.maxAnisotropy;
  to.mipmapLevelBias = from.mipmapLevelBias;
  to.minMipmapLevelClamp = from.minMipmapLevelClamp;
  to.maxMipmapLevelClamp = from.maxMipmapLevelClamp;
  return to;
}

void create_texture(Request& request, cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                    const cudaTextureDesc* how, const cudaResourceViewDesc* view) {
  require(texture != nullptr && how != nullptr);
  const CUDA_RESOURCE_DESC driver_form = driver_resource(given(resource));
  CUDA_RESOURCE_VIEW_DESC driver_view{};
  if (view != nullptr) std::memcpy(&driver_view, view, kViewBytes);
  // A view's format makes no difference here.
  check_sampling(channels_of(request, *resource), *how);
  auto sampling = same_sampling<CUDA_TEXTURE_DESC>(*how);
  if (how->readMode == cudaReadModeElementType) sampling.flags = CU_TRSF_READ_AS_INTEGER;
  for (const auto& [member, flag] : kSwitches) sampling.flags |= how->*member != 0 ? flag : 0;
  check(request.driver.cuTexObjectCreate(texture, &driver_form, &sampling,
                                         view != nullptr ? &driver_view : nullptr));
}

void get_sampling(Request& request, cudaTextureDesc* output, cudaTextureObject_t texture) {
  cudaTextureDesc& how = given(output);
  CUDA_TEXTURE_DESC sampling{};
  check(request.driver.cuTexObjectGetTextureDesc(&sampling, texture));
  how = same_sampling<cudaTextureDesc>(sampling);
  how.readMode =
      (sampling.flags & CU_TRSF_READ_AS_INTEGER) != 0 ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
  for (const auto& [member, flag] : kSwitches) how.*member = (sampling.flags & flag) != 0 ? 1 : 0;
}

void get_texture_resource(Request& request, cudaResourceDesc* output, cudaTextureObject_t texture) {
  CUDA_RESOURCE_DESC resource{};
  check(request.driver.cuTexObjectGetResourceDesc(&resource, texture));
  give_resource(given(output), resource);
}

void get_view(Request& request, cudaResourceViewDesc* output, cudaTextureObject_t texture) {
  CUDA_RESOURCE_VIEW_DESC view{};
  check(request.driver.cuTexObjectGetResourceViewDesc(&view, texture));
  std::memcpy(&given(output), &view, kViewBytes);
}

void create_surface(Request& request, cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
  const CUDA_RESOURCE_DESC driver_form = driver_resource(given(resource));
  require(driver_form.resType != CU_RESOURCE_TYPE_ARRAY || driver_form.res.array.hArray != nullptr,
          cudaErrorInvalidResourceHandle);
  check(request.driver.cuSurfObjectCreate(&given(surface), &driver_form));
}

void get_surface_resource(Request& request, cudaResourceDesc* output, cudaSurfaceObject_t surface) {
  CUDA_RESOURCE_DESC resource{};
  check(request.driver.cuSurfObjectGetResourceDesc(&resource, surface));
  give_resource(given(output), resource);
}

}  // namespace

void bind_texture_calls(Bindings& bindings) {
  using enum RuntimeEntry;
  bindings.bind<create_texture, CreateTextureObject>();
  bindings.bind<get_sampling, GetTextureObjectTextureDesc>();
  bindings.bind<get_texture_resource, GetTextureObjectResourceDesc>();
  bindings.bind<get_view, GetTextureObjectResourceViewDesc>();
  bindings.bind<create_surface, CreateSurfaceObject>();
  bindings.bind<get_surface_resource, GetSurfaceObjectResourceDesc>();
}

}  // namespace misfire::cudart
