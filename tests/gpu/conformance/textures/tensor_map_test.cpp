// The checks on the arguments of tensor maps.
#include "gpu/conformance/harness.h"

#include <algorithm>

namespace misfire::conformance {
namespace {

/// Good for both kinds of map.
struct TensorArguments {
  CUtensorMapDataType type = CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  unsigned rank = 3;
  CUdeviceptr address = 0;
  cuuint64_t sizes[6] = {64, 64, 64, 4, 4, 4};
  cuuint64_t strides[5] = {256, 1 << 14, 1 << 20, 1 << 22, 1 << 24};
  cuuint32_t box[6] = {16, 8, 8, 1, 1, 1};
  cuuint32_t steps[6] = {1, 1, 1, 1, 1, 1};
  CUtensorMapInterleave interleave{};
  CUtensorMapSwizzle swizzle{};
  CUtensorMapFloatOOBfill fill{};
  int lower[3] = {};
  int upper[3] = {};
  unsigned pixels = 8;
};

enum Accepting : unsigned { by_neither, by_tiled, by_im2col, by_both };

unsigned kinds_that_accept(const Gpu& gpu, void (*change)(TensorArguments&)) {
  TensorArguments t{.address = gpu.buffer};
  change(t);
  CUtensorMap map{};
  void* const address = reinterpret_cast<void*>(t.address);
  const CUresult tiled =
      gpu.cu.cuTensorMapEncodeTiled(&map, t.type, t.rank, address, t.sizes, t.strides, t.box, t.steps,
                                    t.interleave, t.swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_256B, t.fill);
  const CUresult columns = gpu.cu.cuTensorMapEncodeIm2col(
      &map, t.type, t.rank, address, t.sizes, t.strides, t.lower, t.upper, t.box[0], t.pixels, t.steps,
      t.interleave, t.swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, t.fill);
  HOLDS(std::max(tiled, columns) <= CUDA_ERROR_INVALID_VALUE);
  return (tiled == CUDA_SUCCESS ? by_tiled : by_neither) | (columns == CUDA_SUCCESS ? by_im2col : by_neither);
}

#define ACCEPTED(kinds, ...) ANSWERS(kinds_that_accept(gpu, [](TensorArguments& t) { __VA_ARGS__; }), kinds)

CONFORMANCE(TensorMaps, CheckTheirTensor) {
  const Gpu gpu{cu};
  ACCEPTED(by_neither, t.type = CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B);
  ACCEPTED(by_both, t.fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA);
  ACCEPTED(by_neither, t.fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA;
           t.type = CU_TENSOR_MAP_DATA_TYPE_INT64);
  ACCEPTED(by_neither, t.rank = 0);
  ACCEPTED(by_tiled, t.rank = 2);
  ACCEPTED(by_both, t.rank = 5);
  ACCEPTED(by_neither, t.rank = 6);
  ACCEPTED(by_neither, t.rank = 2; t.interleave = CU_TENSOR_MAP_INTERLEAVE_16B);
  ACCEPTED(by_both, t.address = 0);
  ACCEPTED(by_both, t.address += 16);
  ACCEPTED(by_neither, t.address += 8);
  ACCEPTED(by_neither, t.address = 1ULL << 57);
  ACCEPTED(by_both, t.interleave = CU_TENSOR_MAP_INTERLEAVE_32B);
  ACCEPTED(by_neither, t.interleave = CU_TENSOR_MAP_INTERLEAVE_32B; t.address += 16);
  ACCEPTED(by_neither, t.interleave = CU_TENSOR_MAP_INTERLEAVE_32B; t.strides[0] += 16);
  ACCEPTED(by_neither, t.sizes[1] = 0);
  ACCEPTED(by_both, t.sizes[2] = 1ULL << 32);
  ACCEPTED(by_neither, t.sizes[2] = (1ULL << 32) + 1);
  ACCEPTED(by_both, t.strides[0] = 0);
  ACCEPTED(by_neither, t.strides[0] = 8);
  ACCEPTED(by_neither, t.strides[1] = 1ULL << 40);
  ACCEPTED(by_both, t.steps[0] = 8);
  ACCEPTED(by_neither, t.steps[0] = 0);
  ACCEPTED(by_neither, t.steps[2] = 9);
}

CONFORMANCE(TensorMaps, CheckTheirBox) {
  const Gpu gpu{cu};
  ACCEPTED(by_im2col, t.box[1] = 0);
  ACCEPTED(by_im2col, t.box[1] = 257);
  ACCEPTED(by_neither, t.box[0] = 4);
  ACCEPTED(by_neither, t.box[0] = 264);
  ACCEPTED(by_both, t.swizzle = CU_TENSOR_MAP_SWIZZLE_64B; t.box[0] = 32);
  ACCEPTED(by_neither, t.swizzle = CU_TENSOR_MAP_SWIZZLE_64B; t.box[0] = 40);
  ACCEPTED(by_neither, t.swizzle = CU_TENSOR_MAP_SWIZZLE_128B_ATOM_32B);
  ACCEPTED(by_both, t.box[0] = 256; t.box[1] = 2; t.box[2] = 228; t.pixels = 456);
  ACCEPTED(by_neither, t.box[0] = 256; t.box[1] = 2; t.box[2] = 229; t.pixels = 458);
  ACCEPTED(by_both, t.box[0] = 256; t.box[1] = 3; t.box[2] = 229; t.steps[1] = 2);
  ACCEPTED(by_tiled, t.pixels = 0);
  ACCEPTED(by_tiled, t.pixels = 1025);
  ACCEPTED(by_both, t.lower[0] = -32768);
  ACCEPTED(by_tiled, t.rank = 4; t.lower[1] = -129);
  ACCEPTED(by_tiled, t.rank = 5; t.upper[2] = 16);
  ACCEPTED(by_both, t.upper[0] = -63);
  ACCEPTED(by_tiled, t.upper[0] = -64);
  ACCEPTED(by_tiled, t.interleave = CU_TENSOR_MAP_INTERLEAVE_16B; t.sizes[0] = 8; t.lower[0] = 8);
}

#undef ACCEPTED

CONFORMANCE(TensorMaps, TakeAnotherAddress) {
  const Gpu gpu{cu};
  const TensorArguments t;
  const auto at = [&](std::size_t offset) { return reinterpret_cast<void*>(gpu.buffer + offset); };
  CUtensorMap map{};
  SUCCEEDS(cu.cuTensorMapEncodeTiled(&map, t.type, t.rank, at(0), t.sizes, t.strides, t.box, t.steps,
                                     t.interleave, t.swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, t.fill));
  const CUtensorMap first = map;
  SUCCEEDS(cu.cuTensorMapReplaceAddress(&map, at(16)));
  HOLDS(!std::ranges::equal(map.opaque, first.opaque));
  ANSWERS(cu.cuTensorMapReplaceAddress(&map, at(8)), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuTensorMapReplaceAddress(&map, nullptr), CUDA_ERROR_INVALID_VALUE);
}

}  // namespace
}  // namespace misfire::conformance
