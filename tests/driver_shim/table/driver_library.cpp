// A driver with very few symbols, built several times with different answers.
#include <cuda.h>

CUresult cuInit(unsigned /*flags*/) { return INIT_RESULT; }

CUresult cuDeviceGetCount(int* count) {
  *count = DEVICE_COUNT;
  return CUDA_SUCCESS;
}

// Hands its arguments back, to show that those passed on the stack arrive in order.
CUresult cuLaunchKernel(CUfunction /*function*/, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream /*stream*/, void** parameters, void** /*extra*/) {
  auto* echo = static_cast<unsigned*>(parameters[0]);
  const unsigned values[] = {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared};
  for (const unsigned value : values) *echo++ = value;
  return CUDA_SUCCESS;
}
