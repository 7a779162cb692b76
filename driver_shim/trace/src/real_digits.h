// Floating-point arguments as text, whatever the program's locale.
#pragma once

#include <misfire/detail/text.h>

#include <bit>
#include <cstdint>
#include <string>

namespace misfire {

/// The float or double of this size that has these bits.
[[nodiscard]] inline std::string real_digits(std::uint64_t bits, std::size_t size) {
  return size == sizeof(float) ? text::digits_of(std::bit_cast<float>(static_cast<std::uint32_t>(bits)))
                               : text::digits_of(std::bit_cast<double>(bits));
}

}  // namespace misfire
