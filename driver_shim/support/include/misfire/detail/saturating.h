#pragma once

#include <cstdint>

namespace misfire::detail {

/// For sizes that a program gives: a product that overflows is as large as can be, and so fits nowhere.
[[nodiscard]] constexpr std::uint64_t saturating_product(std::uint64_t a, std::uint64_t b) noexcept {
  std::uint64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

}  // namespace misfire::detail
