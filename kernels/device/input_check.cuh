#pragma once

#include "../include/misfire/kernels/status_word.h"

namespace misfire::device {

/// Gives the value if it is usable. Otherwise gives zero, and adds the reason to `faults`.
__device__ inline std::int32_t checked(std::int32_t value, std::uint32_t& faults) {
  if (value >= -kernels::kInputLimit && value < kernels::kInputLimit) return value;
  faults |= kernels::kOutOfRange;
  return 0;
}

__device__ inline float checked(float value, std::uint32_t& faults) {
  if (isfinite(value)) return value;
  faults |= kernels::kNotFinite;
  return 0;
}

__device__ inline void report(std::uint32_t* status, std::uint32_t faults) {
  if (faults != 0) atomicOr(status, faults);
}

}  // namespace misfire::device
