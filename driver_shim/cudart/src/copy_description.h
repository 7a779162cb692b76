// Copies, from the Runtime API's words into the driver's structures.
#pragma once

#include "request.h"

namespace misfire::cudart {

/// Where the two ends of a copy are, as its kind says.
struct Direction {
  /// Fails the call if the number is no kind.
  explicit Direction(cudaMemcpyKind kind);

  CUmemorytype to = CU_MEMORYTYPE_UNIFIED;
  CUmemorytype from = CU_MEMORYTYPE_UNIFIED;
};

/// For a copy to or from something that lives on the device, given that end's type.
void require_on_device(CUmemorytype type);

/// One end of a copy. Its `x` counts bytes.
struct CopyEnd {
  [[nodiscard]] static CopyEnd in_array(cudaArray_const_t array, cudaPos position) {
    return {CU_MEMORYTYPE_ARRAY, array, position};
  }

  /// Each is null for the other types.
  [[nodiscard]] CUarray array() const {
    return type == CU_MEMORYTYPE_ARRAY ? driver_array(static_cast<cudaArray_const_t>(place)) : nullptr;
  }
  [[nodiscard]] CUdeviceptr address() const {
    return type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED ? address_of(place) : 0;
  }

  CUmemorytype type{};
  /// A pointer, or an array's handle.
  const void* place = nullptr;
  cudaPos position{};
  std::size_t pitch = 0;
  std::size_t height = 0;
};

struct Copy {
  /// The linear copy of `bytes` to or from a variable.
  [[nodiscard]] static Copy to_symbol(Request& request, const void* symbol, const void* from,
                                      std::size_t bytes, std::size_t offset, cudaMemcpyKind kind);
  [[nodiscard]] static Copy from_symbol(Request& request, void* to, const void* symbol, std::size_t bytes,
                                        std::size_t offset, cudaMemcpyKind kind);
  [[nodiscard]] static Copy linear(Request& request, void* to, const void* from, std::size_t bytes,
                                   cudaMemcpyKind kind);
  [[nodiscard]] static Copy in_3d(Request& request, const cudaMemcpy3DParms* parameters);

  /// As a CUDA_MEMCPY2D, a CUDA_MEMCPY3D or a CUDA_MEMCPY3D_PEER.
  template <class Description>
  [[nodiscard]] Description as() const {
    Description copy{};
    copy.srcMemoryType = from.type;
    copy.srcHost = from.type == CU_MEMORYTYPE_HOST ? from.place : nullptr;
    copy.srcArray = from.array();
    copy.srcDevice = from.address();
    copy.srcXInBytes = from.position.x;
    copy.srcY = from.position.y;
    copy.srcPitch = from.pitch;
    copy.dstMemoryType = to.type;
    copy.dstHost = to.type == CU_MEMORYTYPE_HOST ? const_cast<void*>(to.place) : nullptr;
    copy.dstArray = to.array();
    copy.dstDevice = to.address();
    copy.dstXInBytes = to.position.x;
    copy.dstY = to.position.y;
    copy.dstPitch = to.pitch;
    copy.WidthInBytes = extent.width;
    copy.Height = extent.height;
    if constexpr (requires { copy.Depth; }) {
      copy.srcZ = from.position.z;
      copy.srcHeight = from.height;
      copy.dstZ = to.position.z;
      copy.dstHeight = to.height;
      copy.Depth = extent.depth;
    }
    return copy;
  }

  CopyEnd to;
  CopyEnd from;
  /// Its width counts bytes.
  cudaExtent extent{};
};

/// The way back, for a node of a graph.
[[nodiscard]] cudaMemcpy3DParms parameters_of(Request& request, const CUDA_MEMCPY3D& copy);

[[nodiscard]] inline bool is_empty(const cudaExtent& extent) noexcept {
  return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

}  // namespace misfire::cudart
