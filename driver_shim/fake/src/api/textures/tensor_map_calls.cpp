// Tensor maps. Their arguments are checked as a driver checks them. No kernel can use one here.
#include "api/bind.h"
#include "base/raw_values.h"

#include <algorithm>
#include <span>

namespace misfire::fake {
namespace {

/// Why the arguments are refused, or null.
using TensorFlaw = const char*;

/// What both kinds of map are told. The enumerations are numbers, since a caller can pass any.
struct Tensor {
  [[nodiscard]] unsigned element_bytes() const {
    constexpr unsigned kBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
    return kBytes[type];
  }
  [[nodiscard]] unsigned alignment() const { return interleave == CU_TENSOR_MAP_INTERLEAVE_32B ? 32 : 16; }

  unsigned type;
  unsigned rank;
  CUdeviceptr address;
  const cuuint64_t* sizes;
  const cuuint64_t* strides;
  const cuuint32_t* steps;
  unsigned interleave;
  unsigned swizzle;
  unsigned promotion;
  unsigned fill;
};

template <class Number>
bool all_from_one_to(const Number* numbers, unsigned count, std::uint64_t most) {
  return std::all_of(numbers, numbers + count, [&](Number each) { return each != 0 && each <= most; });
}

TensorFlaw flaw_in_tensor_address(CUdeviceptr address, std::uint64_t alignment) {
  if (address % alignment != 0)
    return "the address has to be a multiple of 16, or of 32 for a 32-byte interleave";
  return address >> 57 != 0 ? "the address has more than 57 bits" : nullptr;
}

TensorFlaw flaw_in_tensor_modes(const Tensor& tensor) {
  if (tensor.type > CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ) return "the device does not have that data type";
  if (tensor.interleave > CU_TENSOR_MAP_INTERLEAVE_32B) return "there is no such interleave";
  if (tensor.swizzle > CU_TENSOR_MAP_SWIZZLE_128B) return "the device does not have that swizzle";
  if (tensor.promotion > CU_TENSOR_MAP_L2_PROMOTION_L2_256B) return "there is no such L2 promotion";
  if (tensor.fill > CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA) return "there is no such fill";
  if (tensor.fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE && tensor.type < CU_TENSOR_MAP_DATA_TYPE_FLOAT16)
    return "only floats can be filled with NaN";
  return nullptr;
}

TensorFlaw flaw_in_tensor(const Tensor& tensor) {
  if (const TensorFlaw flaw = flaw_in_tensor_modes(tensor)) return flaw;
  if (tensor.rank == 0 || tensor.rank > 5) return "the rank has to be from 1 to 5";
  if (tensor.rank < 3 && tensor.interleave != CU_TENSOR_MAP_INTERLEAVE_NONE)
    return "an interleaved tensor needs a rank of at least 3";
  if (tensor.sizes == nullptr || tensor.strides == nullptr || tensor.steps == nullptr)
    return "the sizes or the strides are null";
  if (!all_from_one_to(tensor.sizes, tensor.rank, std::uint64_t{1} << 32))
    return "each size has to be from 1 to 2^32";
  for (const cuuint64_t stride : std::span{tensor.strides, tensor.rank - 1}) {
    if (stride % tensor.alignment() != 0 || stride >> 40 != 0)
      return "each stride has to be below 2^40, and a multiple of 16, or of 32 for a 32-byte interleave";
  }
  if (!all_from_one_to(tensor.steps, tensor.rank, 8)) return "each element stride has to be from 1 to 8";
  return flaw_in_tensor_address(tensor.address, tensor.alignment());
}

/// A box has `elements` in all, and `width` of them in its innermost dimension.
TensorFlaw flaw_in_tensor_box(const Tensor& tensor, unsigned width, std::uint64_t elements) {
  constexpr std::uint64_t kMostBoxBytes = std::uint64_t{228} << 10;
  const unsigned row_bytes = width * tensor.element_bytes();
  if (row_bytes % 16 != 0) return "the innermost side of the box has to be a multiple of 16 bytes";
  if (tensor.interleave == CU_TENSOR_MAP_INTERLEAVE_NONE && tensor.swizzle != CU_TENSOR_MAP_SWIZZLE_NONE &&
      row_bytes > 16U << tensor.swizzle) {
    return "the innermost side of the box is longer than the swizzle";
  }
  return elements * tensor.element_bytes() > kMostBoxBytes ? "the box is larger than shared memory" : nullptr;
}

TensorFlaw flaw_in_tiles(const Tensor& tensor, const cuuint32_t* box) {
  if (const TensorFlaw flaw = flaw_in_tensor(tensor)) return flaw;
  if (box == nullptr || !all_from_one_to(box, tensor.rank, 256))
    return "each side of the box has to be from 1 to 256";
  std::uint64_t elements = 1;
  for (unsigned axis = 0; axis < tensor.rank; ++axis) elements *= box[axis] / tensor.steps[axis];
  return flaw_in_tensor_box(tensor, box[0], elements);
}

TensorFlaw flaw_in_columns(const Tensor& tensor, const int* lower, const int* upper, unsigned channels,
                           unsigned pixels) {
  if (tensor.rank < 3 || tensor.rank > 5) return "the rank has to be from 3 to 5";
  if (const TensorFlaw flaw = flaw_in_tensor(tensor)) return flaw;
  if (lower == nullptr || upper == nullptr) return "a corner is null";
  // The offsets of a corner share 16 bits.
  const unsigned axes = tensor.rank - 2;
  const int limit = 1 << (16 / axes - 1);
  const cuuint64_t* sizes = tensor.sizes + (tensor.interleave == CU_TENSOR_MAP_INTERLEAVE_NONE ? 1 : 0);
  for (unsigned axis = 0; axis < axes; ++axis) {
    if (std::min(lower[axis], upper[axis]) < -limit || std::max(lower[axis], upper[axis]) >= limit)
      return "a corner's offset is too large for the rank";
    if (static_cast<std::int64_t>(sizes[axis]) + upper[axis] <= lower[axis])
      return "the corners leave an empty box";
  }
  if (channels == 0 || channels > 256) return "the channels of a pixel have to be from 1 to 256";
  if (pixels == 0 || pixels > 1024) return "the pixels of a column have to be from 1 to 1024";
  return flaw_in_tensor_box(tensor, channels, std::uint64_t{channels} * pixels);
}

/// A map holds its address and nothing else, which has nothing to do with a driver's layout.
CUresult give_tensor_map(Request& request, void* output, const Tensor& tensor, TensorFlaw flaw) {
  if (flaw != nullptr) return request.fail(CUDA_ERROR_INVALID_VALUE, flaw);
  if (output != nullptr) std::memset(output, 0, sizeof(CUtensorMap));
  return answer_raw(output, tensor.address);
}

CUresult encode_tiled(Request& request, Context& /*current*/, CUtensorMap* output, CUtensorMapDataType type,
                      cuuint32_t rank, void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                      const cuuint32_t* box, const cuuint32_t* steps, CUtensorMapInterleave interleave,
                      CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                      CUtensorMapFloatOOBfill fill) {
  const Tensor tensor{number_in(type),
                      rank,
                      address_of(address),
                      sizes,
                      strides,
                      steps,
                      number_in(interleave),
                      number_in(swizzle),
                      number_in(promotion),
                      number_in(fill)};
  return give_tensor_map(request, output, tensor, flaw_in_tiles(tensor, box));
}

CUresult encode_columns(Request& request, Context& /*current*/, CUtensorMap* output, CUtensorMapDataType type,
                        cuuint32_t rank, void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                        const int* lower, const int* upper, cuuint32_t channels, cuuint32_t pixels,
                        const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                        CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  const Tensor tensor{number_in(type),
                      rank,
                      address_of(address),
                      sizes,
                      strides,
                      steps,
                      number_in(interleave),
                      number_in(swizzle),
                      number_in(promotion),
                      number_in(fill)};
  return give_tensor_map(request, output, tensor, flaw_in_columns(tensor, lower, upper, channels, pixels));
}

CUresult replace_tensor_address(Request& request, Context& /*current*/, CUtensorMap* map, void* address) {
  if (map == nullptr || address == nullptr)
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the map or the address is null");
  // A driver asks no more of an interleaved tensor here.
  const TensorFlaw flaw = flaw_in_tensor_address(address_of(address), 16);
  return flaw == nullptr ? answer_raw(map, address_of(address))
                         : request.fail(CUDA_ERROR_INVALID_VALUE, flaw);
}

}  // namespace

void bind_tensor_map_calls(Bindings& bindings) {
  bindings.bind<encode_tiled, Entry::cuTensorMapEncodeTiled>();
  bindings.bind<encode_columns, Entry::cuTensorMapEncodeIm2col>();
  bindings.bind<replace_tensor_address, Entry::cuTensorMapReplaceAddress>();
}

}  // namespace misfire::fake
