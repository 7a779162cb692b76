#include "lifting.cuh"

namespace misfire::device {

struct Irreversible {
  using Sample = float;
  static constexpr int kSteps = 4;

  __device__ static float lift(int step, float a, float b) {
    constexpr float kWeights[kSteps]{-1.586134342F, -0.052980119F, 0.882911076F, 0.443506852F};
    return kWeights[step] * (a + b);
  }
  __device__ static float gain(Direction direction, bool is_high) {
    constexpr float kScale = 1.230174105F;
    return is_high == (direction == Direction::forward) ? kScale : 1 / kScale;
  }
};

extern "C" __global__ void forward97(const float* __restrict__ samples, float* low, float* bands,
                                     Level level) {
  analyse_level<Irreversible>(samples, low, bands, level);
}

extern "C" __global__ void inverse97(float* __restrict__ samples, const float* __restrict__ low,
                                     const float* __restrict__ bands, Level level) {
  synthesise_level<Irreversible>(samples, low, bands, level);
}

}  // namespace misfire::device
