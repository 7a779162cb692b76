#include "workloads.h"

using misfire::workloads::Images;

template <void work(Images, int, int)>
__device__ void at_this_thread(Images images) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < images.width && y < images.height) work(images, x, y);
}

extern "C" __global__ void arithmetic(Images images) {
  at_this_thread<misfire::workloads::arithmetic>(images);
}
extern "C" __global__ void stencil(Images images) { at_this_thread<misfire::workloads::stencil>(images); }
