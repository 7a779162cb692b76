// Values that cross the interface with no type, or with one that cannot be trusted.
#pragma once

#include <cuda.h>

#include <cstring>

namespace misfire::fake {

template <class Value>
[[nodiscard]] Value read_raw(const void* input) noexcept {
  Value value;
  std::memcpy(&value, input, sizeof value);
  return value;
}

/// Callers store any number in an enumeration, and reading it as one would be undefined.
template <class Enumeration>
[[nodiscard]] unsigned number_in(const Enumeration& stored) noexcept {
  static_assert(sizeof stored == sizeof(unsigned));
  return read_raw<unsigned>(&stored);
}

/// Writes exactly as many bytes as `Value` has.
template <class Value>
[[nodiscard]] CUresult answer_raw(void* output, Value value) noexcept {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  std::memcpy(output, &value, sizeof value);
  return CUDA_SUCCESS;
}

}  // namespace misfire::fake
