// Creating and destroying arrays.
#include "api/bind.h"
#include "api/textures/array_format.h"

#include <misfire/detail/text.h>

namespace misfire::fake {
namespace {

bool is_possible_extent(const CUDA_ARRAY3D_DESCRIPTOR& wanted) {
  const auto fits = [&](std::size_t width, std::size_t height, std::size_t depth) {
    return wanted.Width <= width && wanted.Height <= height && wanted.Depth <= depth;
  };
  if (wanted.Width == 0 || (wanted.Height == 0 && wanted.Depth != 0)) return false;
  return fits(131072, 65536, 0) || fits(16384, 16384, 16384) || fits(8192, 8192, 32768);
}

CUresult create_array_3d(Request& request, Context& current, CUarray* output,
                         const CUDA_ARRAY3D_DESCRIPTOR* wanted) {
  constexpr unsigned kKnown = 2 * CUDA_ARRAY3D_VIDEO_ENCODE_DECODE - 1;
  constexpr unsigned kModelled = CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_TEXTURE_GATHER;
  if (output == nullptr || wanted == nullptr || (wanted->Flags & ~kKnown) != 0)
    return CUDA_ERROR_INVALID_VALUE;
  if ((wanted->Flags & ~kModelled) != 0)
    return request.unmodelled("array flags " + text::hex(wanted->Flags & ~kModelled));
  if (!is_possible_extent(*wanted))
    return request.fail(CUDA_ERROR_INVALID_VALUE, "no array can have this extent");
  ptx::Texture texel;
  const CUresult code = set_format(request, texel, wanted->Format, wanted->NumChannels);
  if (code != CUDA_SUCCESS) return code;

  Array array{.context = current.handle,
              .descriptor = *wanted,
              .pitch = wanted->Width * texel.channels * texel.channel_bytes};
  const auto address = request.system.memory.allocate(array.pitch * array.rows() * array.slices(),
                                                      current.handle, current.device);
  if (!address) return CUDA_ERROR_OUT_OF_MEMORY;
  Array& created = *request.system.arrays.create();
  array.handle = created.handle;
  array.address = *address;
  created = array;
  return answer(output, created.handle);
}

CUresult create_array(Request& request, Context& current, CUarray* output,
                      const CUDA_ARRAY_DESCRIPTOR* wanted) {
  if (wanted == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_ARRAY3D_DESCRIPTOR full{wanted->Width,  wanted->Height,      0,
                                     wanted->Format, wanted->NumChannels, 0};
  return create_array_3d(request, current, output, &full);
}

CUresult destroy_array(Request& request, CUarray handle) {
  const auto array = request.array(handle);
  if (!array) return array.error();
  const CUdeviceptr address = (*array)->address;
  const CUresult waited = request.system.scheduler.wait(request.lock, (*array)->context);
  if (waited != CUDA_SUCCESS) return waited;
  request.system.arrays.erase(handle);
  return request.system.memory.release(address) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult describe_array_3d(Request& request, CUDA_ARRAY3D_DESCRIPTOR* output, CUarray handle) {
  const auto array = request.array(handle);
  return array ? answer(output, (*array)->descriptor) : array.error();
}

CUresult describe_array(Request& request, CUDA_ARRAY_DESCRIPTOR* output, CUarray handle) {
  const auto array = request.array(handle);
  if (!array) return array.error();
  const CUDA_ARRAY3D_DESCRIPTOR& full = (*array)->descriptor;
  return answer(output, CUDA_ARRAY_DESCRIPTOR{full.Width, full.Height, full.Format, full.NumChannels});
}

}  // namespace

void bind_array_calls(Bindings& bindings) {
  bindings.bind<create_array, Entry::cuArrayCreate>();
  bindings.bind<create_array_3d, Entry::cuArray3DCreate>();
  bindings.bind<destroy_array, Entry::cuArrayDestroy>();
  bindings.bind<describe_array, Entry::cuArrayGetDescriptor>();
  bindings.bind<describe_array_3d, Entry::cuArray3DGetDescriptor>();
}

}  // namespace misfire::fake
