// Making arrays, and asking about them.
#include "bind.h"
#include "channel_format.h"

namespace misfire::cudart {
namespace {

CUDA_ARRAY3D_DESCRIPTOR describe_array(const cudaChannelFormatDesc* channels, cudaExtent extent,
                                       unsigned flags) {
  const ElementFormat element = ElementFormat::of(given(channels));
  return {extent.width, extent.height, extent.depth, element.format, element.channels, flags};
}

void allocate_3d_array(Request& request, cudaArray_t* array, const cudaChannelFormatDesc* channels,
                       cudaExtent extent, unsigned flags) {
  given(array) = nullptr;
  const CUDA_ARRAY3D_DESCRIPTOR descriptor = describe_array(channels, extent, flags);
  check(request.driver.cuArray3DCreate(reinterpret_cast<CUarray*>(array), &descriptor));
}

void allocate_array(Request& request, cudaArray_t* array, const cudaChannelFormatDesc* channels,
                    std::size_t width, std::size_t height, unsigned flags) {
  allocate_3d_array(request, array, channels, {width, height, 0}, flags);
}

void allocate_mipmaps(Request& request, cudaMipmappedArray_t* array, const cudaChannelFormatDesc* channels,
                      cudaExtent extent, unsigned levels, unsigned flags) {
  given(array) = nullptr;
  const CUDA_ARRAY3D_DESCRIPTOR descriptor = describe_array(channels, extent, flags);
  check(
      request.driver.cuMipmappedArrayCreate(reinterpret_cast<CUmipmappedArray*>(array), &descriptor, levels));
}

void get_array_info(Request& request, cudaChannelFormatDesc* channels, cudaExtent* extent, unsigned* flags,
                    cudaArray_t array) {
  const CUDA_ARRAY3D_DESCRIPTOR found = descriptor_of(request, driver_array(array));
  if (channels != nullptr) *channels = ElementFormat{found.Format, found.NumChannels}.described();
  if (extent != nullptr) *extent = {found.Width, found.Height, found.Depth};
  if (flags != nullptr) *flags = found.Flags;
}

void get_channels(Request& request, cudaChannelFormatDesc* output, cudaArray_const_t array) {
  cudaChannelFormatDesc& channels = given(output);
  channels = format_of(request, driver_array(array)).described();
}

void get_widest_linear_texture(Request& request, std::size_t* width, const cudaChannelFormatDesc* channels,
                               int device) {
  const ElementFormat element = ElementFormat::of(given(channels));
  check(request.driver.cuDeviceGetTexture1DLinearMaxWidth(width, element.format, element.channels, device));
}

}  // namespace

void bind_array_calls(Bindings& bindings) {
  using enum RuntimeEntry;
  bindings.bind<allocate_3d_array, Malloc3DArray>();
  bindings.bind<allocate_array, MallocArray>();
  bindings.bind<allocate_mipmaps, MallocMipmappedArray>();
  bindings.bind<get_array_info, ArrayGetInfo>();
  bindings.bind<get_channels, GetChannelDesc>();
  bindings.bind<get_widest_linear_texture, DeviceGetTexture1DLinearMaxWidth>();
}

}  // namespace misfire::cudart
