// What kernels report about their input.
#pragma once

#include <cstdint>

namespace misfire::kernels {

/// A status word is 32 bits of device memory that the caller zeroes. Kernels set these bits and clear none.
/// An input that sets one gives an unspecified output, and the rest of the output is right.
enum StatusBit : std::uint32_t {
  kOutOfRange = 1,  ///< an integer of `kInputLimit` or more, or below `-kInputLimit`
  kNotFinite = 2
};

/// Within this, no step of the colour or core transforms overflows.
inline constexpr std::int32_t kInputLimit = 1 << 24;

}  // namespace misfire::kernels
