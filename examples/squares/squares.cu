// A plain CUDA program that prints the sum of the first 100 squares. It has one bug, for a sweep to find:
//
//     misfire build -- nvcc squares.cu -o squares
//     misfire sweep -- ./squares
#include <array>
#include <cstdio>
#include <cstdlib>
#include <numeric>

__global__ void square(unsigned* values) { values[threadIdx.x] *= values[threadIdx.x]; }

void check(cudaError_t code) {
  if (code == cudaSuccess) return;
  std::fprintf(stderr, "squares: %s\n", cudaGetErrorString(code));
  std::exit(1);
}

int main() {
  std::array<unsigned, 100> values{};
  std::iota(values.begin(), values.end(), 1U);

  unsigned* on_device = nullptr;
  check(cudaMalloc(&on_device, sizeof values));
  check(cudaMemcpy(on_device, values.data(), sizeof values, cudaMemcpyHostToDevice));

  // The bug: a wait reports a kernel that went wrong, but only cudaGetLastError reports one that never
  // started.
  square<<<1, values.size()>>>(on_device);
  check(cudaDeviceSynchronize());

  check(cudaMemcpy(values.data(), on_device, sizeof values, cudaMemcpyDeviceToHost));
  std::printf("%u\n", std::accumulate(values.begin(), values.end(), 0U));
  check(cudaFree(on_device));
}
