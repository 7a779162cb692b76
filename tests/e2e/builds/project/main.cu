// Prints 42. With an argument it does not check its launch.
#include <cstdio>

extern __device__ int base;
__device__ int twice(int value);

__global__ void answer(int* out) { *out = twice(base); }

int main(int count, char**) {
  int* out = nullptr;
  int value = 0;
  if (cudaMalloc(&out, sizeof value) != cudaSuccess) return 1;
  answer<<<1, 1>>>(out);
  if (count == 1 && cudaGetLastError() != cudaSuccess) return 1;
  if (cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
  std::printf("%d\n", value);
}
