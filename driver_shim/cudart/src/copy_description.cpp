#include "copy_description.h"

#include "channel_format.h"
#include "images.h"

namespace misfire::cudart {
namespace {

void* within_symbol(Request& request, const void* symbol, std::size_t bytes, std::size_t offset) {
  const Images::Variable variable = Images::instance().variable(request, symbol);
  require(offset <= variable.bytes && bytes <= variable.bytes - offset);
  return reinterpret_cast<void*>(variable.address + offset);
}

/// Positions and widths count elements where there is an array. This gives 1 where there is none.
std::size_t element_bytes(Request& request, CUarray array) {
  return array != nullptr ? format_of(request, array).bytes() : 1;
}

CopyEnd end_in_3d(Request& request, CUmemorytype type, cudaArray_t array, const cudaPitchedPtr& block,
                  cudaPos position, const cudaExtent& extent) {
  require((array == nullptr) != (block.ptr == nullptr));
  if (array != nullptr) {
    position.x = detail::saturating_product(position.x, element_bytes(request, driver_array(array)));
    return CopyEnd::in_array(array, position);
  }
  if (extent.height > 1 || extent.depth > 1) require(extent.width <= block.pitch, cudaErrorInvalidPitchValue);
  if (extent.depth > 1) require(extent.height <= block.ysize, cudaErrorInvalidPitchValue);
  return {type, block.ptr, position, block.pitch, block.ysize};
}

}  // namespace

Direction::Direction(cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (kind == cudaMemcpyDefault) return;
  to = kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost ? CU_MEMORYTYPE_HOST
                                                                      : CU_MEMORYTYPE_DEVICE;
  from = kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice ? CU_MEMORYTYPE_HOST
                                                                        : CU_MEMORYTYPE_DEVICE;
}

void require_on_device(CUmemorytype type) {
  require(type != CU_MEMORYTYPE_HOST, cudaErrorInvalidMemcpyDirection);
}

Copy Copy::linear(Request& /*request*/, void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  const Direction direction{kind};
  return {{direction.to, to}, {direction.from, from}, {bytes, 1, 1}};
}

Copy Copy::to_symbol(Request& request, const void* symbol, const void* from, std::size_t bytes,
                     std::size_t offset, cudaMemcpyKind kind) {
  const Copy copy = linear(request, within_symbol(request, symbol, bytes, offset), from, bytes, kind);
  require_on_device(copy.to.type);
  return copy;
}

Copy Copy::from_symbol(Request& request, void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                       cudaMemcpyKind kind) {
  const Copy copy = linear(request, to, within_symbol(request, symbol, bytes, offset), bytes, kind);
  require_on_device(copy.from.type);
  return copy;
}

Copy Copy::in_3d(Request& request, const cudaMemcpy3DParms* parameters) {
  const cudaMemcpy3DParms& wanted = given(parameters);
  const Direction direction{wanted.kind};
  Copy copy{end_in_3d(request, direction.to, wanted.dstArray, wanted.dstPtr, wanted.dstPos, wanted.extent),
            end_in_3d(request, direction.from, wanted.srcArray, wanted.srcPtr, wanted.srcPos, wanted.extent),
            wanted.extent};
  const std::size_t to_bytes = element_bytes(request, copy.to.array());
  const std::size_t from_bytes = element_bytes(request, copy.from.array());
  require(wanted.dstArray == nullptr || wanted.srcArray == nullptr || to_bytes == from_bytes);
  copy.extent.width = detail::saturating_product(copy.extent.width, std::max(to_bytes, from_bytes));
  return copy;
}

cudaMemcpy3DParms parameters_of(Request& request, const CUDA_MEMCPY3D& copy) {
  cudaMemcpy3DParms found{};
  std::size_t width_unit = 1;
  const auto set_end = [&](cudaArray_t& array, cudaPitchedPtr& block, cudaPos& position, const CopyEnd& end) {
    position = end.position;
    if (end.type == CU_MEMORYTYPE_ARRAY) {
      array = reinterpret_cast<cudaArray_t>(end.array());
      position.x /= width_unit = element_bytes(request, end.array());
    } else {
      block = {const_cast<void*>(end.place), end.pitch, 0, end.height};
    }
  };
  const auto place = [](CUmemorytype type, const void* host, CUdeviceptr device,
                        CUarray array) -> const void* {
    return type == CU_MEMORYTYPE_HOST    ? host
           : type == CU_MEMORYTYPE_ARRAY ? array
                                         : reinterpret_cast<void*>(device);
  };
  const CUmemorytype from = copy.srcMemoryType;
  const CUmemorytype to = copy.dstMemoryType;
  set_end(found.srcArray, found.srcPtr, found.srcPos,
          {from,
           place(from, copy.srcHost, copy.srcDevice, copy.srcArray),
           {copy.srcXInBytes, copy.srcY, copy.srcZ},
           copy.srcPitch,
           copy.srcHeight});
  set_end(found.dstArray, found.dstPtr, found.dstPos,
          {to,
           place(to, copy.dstHost, copy.dstDevice, copy.dstArray),
           {copy.dstXInBytes, copy.dstY, copy.dstZ},
           copy.dstPitch,
           copy.dstHeight});
  found.extent = {copy.WidthInBytes / width_unit, copy.Height, copy.Depth};
  if (from == CU_MEMORYTYPE_UNIFIED || to == CU_MEMORYTYPE_UNIFIED) {
    found.kind = cudaMemcpyDefault;
  } else if (from == CU_MEMORYTYPE_HOST) {
    found.kind = to == CU_MEMORYTYPE_HOST ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
  } else {
    found.kind = to == CU_MEMORYTYPE_HOST ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
  }
  return found;
}

}  // namespace misfire::cudart
