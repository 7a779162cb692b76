#include "mix.h"

extern "C" __global__ void mix_frame(unsigned* samples, unsigned count) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) samples[index] = pipeline::mix(samples[index]);
}
