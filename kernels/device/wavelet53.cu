#include "lifting.cuh"

namespace misfire::device {

struct Reversible {
  /// Two's complement. Unsigned, so that coefficients from a damaged stream wrap and do no worse.
  using Sample = std::uint32_t;
  static constexpr int kSteps = 2;

  __device__ static Sample lift(int step, Sample a, Sample b) {
    return step == 0 ? -(static_cast<std::int32_t>(a + b) >> 1) : static_cast<std::int32_t>(a + b + 2) >> 2;
  }
  __device__ static Sample gain(Direction /*direction*/, bool /*is_high*/) { return 1; }
};

extern "C" __global__ void forward53(const std::uint32_t* __restrict__ samples, std::uint32_t* low,
                                     std::uint32_t* bands, Level level) {
  analyse_level<Reversible>(samples, low, bands, level);
}

extern "C" __global__ void inverse53(std::uint32_t* __restrict__ samples,
                                     const std::uint32_t* __restrict__ low,
                                     const std::uint32_t* __restrict__ bands, Level level) {
  synthesise_level<Reversible>(samples, low, bands, level);
}

}  // namespace misfire::device
