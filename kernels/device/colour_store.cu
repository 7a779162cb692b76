// The inverse colour transforms of ITU-T T.800, annex G. A thread stores four pixels.
#include "input_check.cuh"
#include "vector.cuh"

namespace misfire::device {
namespace {

__device__ std::uint32_t to_byte(std::int32_t sample) { return min(max(sample, -128), 127) + 128; }

/// Red in the lowest byte, and nothing in the highest.
__device__ std::uint32_t pack(std::int32_t red, std::int32_t green, std::int32_t blue) {
  return to_byte(red) | to_byte(green) << 8 | to_byte(blue) << 16;
}

__device__ std::uint32_t to_pixel(std::int32_t y, std::int32_t cb, std::int32_t cr) {
  const std::int32_t green = y - ((cb + cr) >> 2);
  return pack(cr + green, green, cb + green);
}

// Spelt out as fused operations, so that every compiler and GPU rounds alike.
__device__ std::uint32_t to_pixel(float y, float cb, float cr) {
  return pack(__float2int_rn(fmaf(1.402F, cr, y)),
              __float2int_rn(fmaf(-0.71414F, cr, fmaf(-0.34413F, cb, y))),
              __float2int_rn(fmaf(1.772F, cb, y)));
}

template <class Sample>
__device__ void store_pixels(std::uint8_t* rgb, const Sample* y, const Sample* cb, const Sample* cr,
                             std::uint32_t* status, std::size_t pixels) {
  const std::size_t first = 4 * thread_index();
  std::uint32_t faults = 0;
  const auto convert = [&faults](Sample luma, Sample blue, Sample red) {
    return to_pixel(checked(luma, faults), checked(blue, faults), checked(red, faults));
  };

  if (first + 4 <= pixels && is_aligned_for<4>(rgb) && is_aligned_for<4>(y) && is_aligned_for<4>(cb) &&
      is_aligned_for<4>(cr)) {
    const Quad<Sample> luma = load_vector<4>(y + first);
    const Quad<Sample> blue = load_vector<4>(cb + first);
    const Quad<Sample> red = load_vector<4>(cr + first);
    std::uint32_t packed[4];
    for (int i = 0; i < 4; ++i) packed[i] = convert(luma.at[i], blue.at[i], red.at[i]);
    auto* words = reinterpret_cast<std::uint32_t*>(rgb + 3 * first);
    for (int i = 0; i < 3; ++i) words[i] = packed[i] >> 8 * i | packed[i + 1] << (24 - 8 * i);
  } else {
#pragma unroll 1
    for (std::size_t pixel = first; pixel < min(first + 4, pixels); ++pixel) {
      const std::uint32_t packed = convert(y[pixel], cb[pixel], cr[pixel]);
      for (int i = 0; i < 3; ++i) rgb[3 * pixel + i] = static_cast<std::uint8_t>(packed >> 8 * i);
    }
  }
  report(status, faults);
}

}  // namespace

extern "C" __global__ void store_reversible(std::uint8_t* __restrict__ rgb,
                                            const std::int32_t* __restrict__ y,
                                            const std::int32_t* __restrict__ cb,
                                            const std::int32_t* __restrict__ cr, std::uint32_t* status,
                                            std::size_t pixels) {
  store_pixels(rgb, y, cb, cr, status, pixels);
}

extern "C" __global__ void store_irreversible(std::uint8_t* __restrict__ rgb, const float* __restrict__ y,
                                              const float* __restrict__ cb, const float* __restrict__ cr,
                                              std::uint32_t* status, std::size_t pixels) {
  store_pixels(rgb, y, cb, cr, status, pixels);
}

}  // namespace misfire::device
