#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace misfire::device {

/// Neighbouring values that move in one access.
template <class T, int kCount>
struct Vector {
  T at[kCount];
};

template <class T>
using Quad = Vector<T, 4>;

template <int kCount, class T>
__device__ bool is_aligned_for(const T* address) {
  return reinterpret_cast<std::uintptr_t>(address) % (sizeof(T) * kCount) == 0;
}

// These two use intrinsics because the compiler may split a plain assignment into single words.
template <int kCount>
using Words = std::conditional_t<kCount == 4, uint4, uint2>;

/// For memory that the kernel does not write.
template <int kCount, class T>
__device__ Vector<T, kCount> load_vector(const T* address) {
  return __builtin_bit_cast(Vector<T, kCount>, __ldg(reinterpret_cast<const Words<kCount>*>(address)));
}

template <int kCount, class T>
__device__ void store_vector(T* address, Vector<T, kCount> values) {
  __stwb(reinterpret_cast<Words<kCount>*>(address), __builtin_bit_cast(Words<kCount>, values));
}

__device__ inline std::size_t thread_index() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

}  // namespace misfire::device
