// What the kernels of the differential suite share.
#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>

using Word = std::uint32_t;
using Wide = unsigned long long;

constexpr Word kWholeWarp = 0xffffffff;

/// The input has 4096 words: edge values first, then random ones.
#define KERNEL(name) extern "C" __global__ void name(const Word* in, Word* out)

__device__ inline Word thread_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
__device__ inline Word block_threads() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ inline Word grid_threads() { return gridDim.x * gridDim.y * gridDim.z * block_threads(); }
__device__ inline Word thread_in_grid() {
  return ((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * block_threads() +
         thread_in_block();
}
__device__ inline Word lane() { return thread_in_block() % 32; }

/// Keeps the compiler from knowing a value, or the space of a pointer.
template <class T>
__device__ T hidden(T value) {
  if constexpr (sizeof(T) == 8) {
    asm volatile("" : "+l"(value));
  } else {
    asm volatile("" : "+r"(value));
  }
  return value;
}

/// Writes the first word of every thread's results, then the second of every thread's, and so on.
class Results {
 public:
  __device__ explicit Results(Word* out) : next_{out + thread_in_grid()} {}

  template <class... Values>
  __device__ void operator()(Values... values) {
    (put(values), ...);
  }

 private:
  template <class T>
  __device__ void put(T value) {
    Word words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof value);
    for (const Word word : words) {
      *next_ = word;
      next_ += grid_threads();
    }
  }

  Word* next_;
};
