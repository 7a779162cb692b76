// runtime_subject NAME: small programs on the Runtime API. A line that a test expects in a report ends in a
// comment that names it.
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#define CHECK(call)                                             \
  do {                                                          \
    if (const cudaError_t code = (call); code != cudaSuccess) { \
      std::fprintf(stderr, "%s\n", cudaGetErrorName(code));     \
      std::exit(1);                                             \
    }                                                           \
  } while (false)

namespace math {

template <class T>
__global__ void add(T* value, T amount) {
  *value += amount;
}

}  // namespace math

int* zeroed() {
  int* value = nullptr;
  CHECK(cudaMalloc(&value, sizeof *value));  // allocation
  CHECK(cudaMemset(value, 0, sizeof *value));
  return value;
}

void print_and_free(int* value) {
  int result = 0;
  CHECK(cudaMemcpy(&result, value, sizeof result, cudaMemcpyDeviceToHost));
  std::printf("%d\n", result);
  CHECK(cudaFree(value));
}

void careful() {
  int* value = zeroed();
  math::add<<<1, 1>>>(value, 7);
  CHECK(cudaGetLastError());
  print_and_free(value);
}

void ignores_a_launch() {
  int* value = zeroed();
  math::add<<<1, 1>>>(value, 7);  // unchecked launch
  print_and_free(value);
}

void leaks_on_error() {
  int* outer = zeroed();
  int* first = nullptr;
  int* second = nullptr;
  CHECK(cudaMalloc(&first, 100));  // lost allocation
  if (cudaMalloc(&second, 200) == cudaSuccess) {
    CHECK(cudaFree(second));
    CHECK(cudaFree(first));
  }
  print_and_free(outer);
}

void races() {
  int* value = zeroed();
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));
  math::add<<<1, 1, 0, streams[0]>>>(value, 1);  // first racer
  math::add<<<1, 1, 0, streams[1]>>>(value, 2);  // second racer
  print_and_free(value);
}

/// Prints each step's code, and goes on.
void tells_codes() {
  int* value = nullptr;
  int devices = -1;
  std::printf("%d ", cudaGetDeviceCount(&devices));
  std::printf("%d ", cudaMalloc(&value, 4096));
  std::printf("%d ", cudaMalloc(&value, 4));
  std::printf("%d ", cudaMemset(value, 0, 4));
  std::printf("%d ", cudaGetLastError());
  math::add<<<1, 1>>>(value, 1);
  std::printf("%d ", cudaGetLastError());
  std::printf("%d\n", cudaDeviceSynchronize());
}

void uses_both_apis() {
  int* value = zeroed();
  CUdeviceptr other = 0;
  if (cuMemAlloc(&other, 4) != CUDA_SUCCESS) std::exit(1);
  cuMemsetD8(reinterpret_cast<CUdeviceptr>(value), 1, 4);  // unchecked driver call
  print_and_free(value);
}

void forks_a_child_that_exits() {
  careful();
  std::fflush(stdout);
  if (fork() == 0) std::exit(0);
  wait(nullptr);
}

void imports_memory() {
  cudaExternalMemory_t memory = nullptr;
  const cudaExternalMemoryHandleDesc description{};
  std::printf("%d\n", cudaImportExternalMemory(&memory, &description));
}

int main(int count, char** words) {
#define PROGRAM(name) \
  if (count > 1 && std::strcmp(words[1], #name) == 0) return name(), 0
  PROGRAM(careful);
  PROGRAM(ignores_a_launch);
  PROGRAM(leaks_on_error);
  PROGRAM(races);
  PROGRAM(tells_codes);
  PROGRAM(uses_both_apis);
  PROGRAM(forks_a_child_that_exits);
  PROGRAM(imports_memory);
  return 2;
}
