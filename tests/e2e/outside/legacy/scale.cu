#include <algorithm>

#include "scale.h"

__global__ void times_three(int* values) { values[threadIdx.x] *= 3; }

cudaError_t triple(std::vector<int>& values, Mistake mistake) {
  const size_t bytes = values.size() * sizeof(int);
  int* staging = nullptr;
  cudaError_t error = cudaMallocHost(&staging, bytes);
  if (error && mistake != Mistake::crash) return error;
  std::copy(values.begin(), values.end(), staging);

  int* device = nullptr;
  error = cudaMalloc(&device, bytes);
  if (!error) {
    error = cudaMemcpy(device, staging, bytes, cudaMemcpyHostToDevice);
    if (error && mistake == Mistake::leak) return error;
    if (!error) {
      times_three<<<1, values.size()>>>(device);
      if (mistake != Mistake::swallow) error = cudaGetLastError();
    }
    if (!error) error = cudaMemcpy(values.data(), device, bytes, cudaMemcpyDeviceToHost);
    cudaFree(device);
  }
  cudaFreeHost(staging);
  return error;
}
