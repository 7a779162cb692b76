#include "api/textures/array_format.h"

#include <misfire/detail/text.h>

namespace misfire::fake {

CUresult set_format(Request& request, ptx::Texture& texture, CUarray_format format, unsigned channels) {
  using Number = ptx::Texture::Number;
  const bool is_normalised = format >= CU_AD_FORMAT_UNORM_INT8X1 && format <= CU_AD_FORMAT_SNORM_INT16X4;
  // The packed, planar and compressed formats start here.
  if (format >= CU_AD_FORMAT_UNORM_INT_101010_2 && !is_normalised)
    return request.unmodelled("array format " + text::hex(format));
  if (channels != 1 && channels != 2 && channels != 4) {
    return request.fail(CUDA_ERROR_INVALID_VALUE,
                        "an element has 1, 2 or 4 channels, not " + std::to_string(channels));
  }
  const auto set = [&](Number number, unsigned bytes) {
    texture.number = number;
    texture.channel_bytes = bytes;
    texture.channels = channels;
    texture.reads_integers = !is_normalised;
    return CUDA_SUCCESS;
  };
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8: return set(Number::unsigned_integer, 1);
    case CU_AD_FORMAT_UNSIGNED_INT16: return set(Number::unsigned_integer, 2);
    case CU_AD_FORMAT_UNSIGNED_INT32: return set(Number::unsigned_integer, 4);
    case CU_AD_FORMAT_SIGNED_INT8: return set(Number::signed_integer, 1);
    case CU_AD_FORMAT_SIGNED_INT16: return set(Number::signed_integer, 2);
    case CU_AD_FORMAT_SIGNED_INT32: return set(Number::signed_integer, 4);
    case CU_AD_FORMAT_HALF: return set(Number::floating, 2);
    case CU_AD_FORMAT_FLOAT: return set(Number::floating, 4);
    default: break;
  }
  if (!is_normalised)
    return request.fail(CUDA_ERROR_INVALID_VALUE, text::hex(format) + " is not an array format");
  // These count through 1, 2 and 4 channels, then through 8 and 16 bits, and then through the signs.
  const unsigned place = format - CU_AD_FORMAT_UNORM_INT8X1;
  if (channels == 1U << place % 3)
    return set(place < 6 ? Number::unsigned_integer : Number::signed_integer, 1 + place / 3 % 2);
  return request.fail(CUDA_ERROR_INVALID_VALUE, "the format " + text::hex(format) + " does not have " +
                                                    std::to_string(channels) + " channels");
}

CUresult set_view_format(Request& request, ptx::Texture& texture, unsigned format) {
  // A view has each of these with 1, 2 and 4 channels, in this order.
  constexpr CUarray_format kFormats[] = {CU_AD_FORMAT_UNSIGNED_INT8,  CU_AD_FORMAT_SIGNED_INT8,
                                         CU_AD_FORMAT_UNSIGNED_INT16, CU_AD_FORMAT_SIGNED_INT16,
                                         CU_AD_FORMAT_UNSIGNED_INT32, CU_AD_FORMAT_SIGNED_INT32,
                                         CU_AD_FORMAT_HALF,           CU_AD_FORMAT_FLOAT};
  if (format == CU_RES_VIEW_FORMAT_NONE || format > CU_RES_VIEW_FORMAT_UNSIGNED_BC7)
    return request.fail(CUDA_ERROR_INVALID_VALUE, text::hex(format) + " is not a format for a view");
  const std::size_t bytes = texture.texel_bytes();
  if (format >= CU_RES_VIEW_FORMAT_UNSIGNED_BC1) {
    return bytes >= 8
               ? request.unmodelled("block-compressed views")
               : request.fail(CUDA_ERROR_INVALID_VALUE, "the array's elements are smaller than a block");
  }
  const unsigned place = format - CU_RES_VIEW_FORMAT_UINT_1X8;
  const CUresult code = set_format(request, texture, kFormats[place / 3], 1U << place % 3);
  if (code != CUDA_SUCCESS || texture.texel_bytes() == bytes) return code;
  return request.fail(CUDA_ERROR_INVALID_VALUE, "the view's elements have " +
                                                    std::to_string(texture.texel_bytes()) +
                                                    " bytes, and the array's have " + std::to_string(bytes));
}

}  // namespace misfire::fake
