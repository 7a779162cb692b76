#include "api/captured_copies.h"

namespace misfire::fake {
namespace {

CUDA_MEMCPY3D description_in_3d(const CUDA_MEMCPY2D& given) {
  return {.srcXInBytes = given.srcXInBytes,
          .srcY = given.srcY,
          .srcMemoryType = given.srcMemoryType,
          .srcHost = given.srcHost,
          .srcDevice = given.srcDevice,
          .srcArray = given.srcArray,
          .srcPitch = given.srcPitch,
          .dstXInBytes = given.dstXInBytes,
          .dstY = given.dstY,
          .dstMemoryType = given.dstMemoryType,
          .dstHost = given.dstHost,
          .dstDevice = given.dstDevice,
          .dstArray = given.dstArray,
          .dstPitch = given.dstPitch,
          .WidthInBytes = given.WidthInBytes,
          .Height = given.Height,
          .Depth = 1};
}

CUDA_MEMCPY3D description_by_address(const Copy& copy, CUmemorytype to_type, CUmemorytype from_type) {
  const auto rows_of = [](const Shape& shape) {
    return shape.pitch != 0 ? shape.slice_pitch / shape.pitch : 0;
  };
  const auto& [to, from] = copy;
  const bool is_from_host = from_type == CU_MEMORYTYPE_HOST;
  const bool is_to_host = to_type == CU_MEMORYTYPE_HOST;
  return {.srcMemoryType = from_type,
          .srcHost = is_from_host ? reinterpret_cast<void*>(from.range.address) : nullptr,
          .srcDevice = is_from_host ? 0 : from.range.address,
          .srcPitch = from.shape.pitch,
          .srcHeight = rows_of(from.shape),
          .dstMemoryType = to_type,
          .dstHost = is_to_host ? reinterpret_cast<void*>(to.range.address) : nullptr,
          .dstDevice = is_to_host ? 0 : to.range.address,
          .dstPitch = to.shape.pitch,
          .dstHeight = rows_of(to.shape),
          .WidthInBytes = to.shape.width,
          .Height = to.shape.rows,
          .Depth = to.shape.slices};
}

}  // namespace

CUDA_MEMCPY3D description_of(const Call& call, const Copy& copy) {
  const auto type_of = [](const Region& end) {
    return end.is_on_device() ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
  };
  switch (call.entry) {
    case Entry::cuMemcpy3DAsync_v2:
    case Entry::cuMemcpy3DAsync_v2_ptsz: return *call.argument<const CUDA_MEMCPY3D*>(0);
    case Entry::cuMemcpy2DAsync_v2:
    case Entry::cuMemcpy2DAsync_v2_ptsz: return description_in_3d(*call.argument<const CUDA_MEMCPY2D*>(0));
    case Entry::cuMemcpyAsync:
    case Entry::cuMemcpyAsync_ptsz:
      return description_by_address(copy, CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED);
    case Entry::cuMemcpyHtoDAsync_v2:
    case Entry::cuMemcpyHtoDAsync_v2_ptsz:
      return description_by_address(copy, CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST);
    case Entry::cuMemcpyDtoHAsync_v2:
    case Entry::cuMemcpyDtoHAsync_v2_ptsz:
      return description_by_address(copy, CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE);
    case Entry::cuMemcpyDtoDAsync_v2:
    case Entry::cuMemcpyDtoDAsync_v2_ptsz:
      return description_by_address(copy, CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE);
    default: return description_by_address(copy, type_of(copy.to), type_of(copy.from));
  }
}

}  // namespace misfire::fake
