#include "api/textures/array_format.h"

#include <misfire/detail/text.h>

namespace misfire::fake {

CUresult set_format(Request& request, ptx::Texture& texture, CUarray_format format, unsigned channels) {
  using Number = ptx::Texture::Number;
  if (channels != 1 && channels != 2 && channels != 4) {
    return request.fail(CUDA_ERROR_INVALID_VALUE,
                        "an element has 1, 2 or 4 channels, not " + std::to_string(channels));
  }
  const auto set = [&](Number number, unsigned bytes) {
    texture.number = number;
    texture.channel_bytes = bytes;
    texture.channels = channels;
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
  // The packed, planar and compressed formats start here.
  if (format >= CU_AD_FORMAT_UNORM_INT_101010_2)
    return request.unmodelled("array format " + text::hex(format));
  return request.fail(CUDA_ERROR_INVALID_VALUE, text::hex(format) + " is not an array format");
}

}  // namespace misfire::fake
