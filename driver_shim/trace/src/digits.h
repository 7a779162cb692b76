// Numbers as text, whatever the program's locale.
#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <string>

namespace misfire {

template <class Number, class... Format>
[[nodiscard]] std::string digits_of(Number number, Format... format) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, format...).ptr};
}

/// The float or double of this size that has these bits.
[[nodiscard]] inline std::string real_digits(std::uint64_t bits, std::size_t size) {
  return size == sizeof(float) ? digits_of(std::bit_cast<float>(static_cast<std::uint32_t>(bits)))
                               : digits_of(std::bit_cast<double>(bits));
}

}  // namespace misfire
