// Floating-point arithmetic in every format and rounding mode, done on integers.
#pragma once

#include <cstdint>

namespace misfire::ptx {

/// In the order of .rn, .rz, .rm and .rp. The last is .rna.
enum class Rounding : std::uint8_t { nearest, zero, down, up, nearest_away };

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;

  [[nodiscard]] constexpr int width() const noexcept { return 1 + exponent_bits + fraction_bits; }
  [[nodiscard]] constexpr int bias() const noexcept { return (1 << (exponent_bits - 1)) - 1; }
  [[nodiscard]] constexpr std::uint64_t sign() const noexcept { return std::uint64_t{1} << (width() - 1); }
  [[nodiscard]] constexpr std::uint64_t least_normal() const noexcept {
    return std::uint64_t{1} << fraction_bits;
  }
  [[nodiscard]] constexpr std::uint64_t infinity() const noexcept { return sign() - least_normal(); }
  [[nodiscard]] constexpr std::uint64_t one() const noexcept { return infinity() >> 1 & infinity(); }
  /// The only one that the GPU makes in formats of up to 32 bits.
  [[nodiscard]] constexpr std::uint64_t nan() const noexcept { return sign() - 1; }
  [[nodiscard]] constexpr std::uint64_t magnitude(std::uint64_t bits) const noexcept {
    return bits & (sign() - 1);
  }
  [[nodiscard]] constexpr bool is_nan(std::uint64_t bits) const noexcept {
    return magnitude(bits) > infinity();
  }
  /// With a subnormal turned into a zero of its sign.
  [[nodiscard]] constexpr std::uint64_t flushed(std::uint64_t bits) const noexcept {
    return magnitude(bits) < least_normal() ? bits & sign() : bits;
  }
};

inline constexpr FloatFormat kF16{5, 10};
inline constexpr FloatFormat kBf16{8, 7};
inline constexpr FloatFormat kF32{8, 23};
inline constexpr FloatFormat kF64{11, 52};

/// A double holds every value of every format, and a NaN's sign and payload.
[[nodiscard]] double value_of(std::uint64_t bits, FloatFormat format) noexcept;

/// A result that has not been rounded yet.
class Unrounded {
 public:
  explicit Unrounded(double value) noexcept;

  [[nodiscard]] static Unrounded whole(bool is_negative, std::uint64_t magnitude) noexcept;
  [[nodiscard]] static Unrounded product(double a, double b) noexcept;
  /// `a * b + c`. The rounding decides the sign of an exact zero.
  [[nodiscard]] static Unrounded fused(double a, double b, double c, Rounding rounding) noexcept;
  [[nodiscard]] static Unrounded quotient(double a, double b) noexcept;
  [[nodiscard]] static Unrounded root(double a) noexcept;

  /// With `flushes`, a result that would be subnormal even with the full precision becomes zero.
  [[nodiscard]] std::uint64_t rounded(FloatFormat format, Rounding rounding,
                                      bool flushes = false) const noexcept;

 private:
  using Significand = __uint128_t;

  Unrounded(bool is_negative, Significand significand, int exponent) noexcept;

  /// The magnitude in units of 2 to that power.
  [[nodiscard]] std::uint64_t units(int power, Rounding rounding) const noexcept;

  bool is_negative_ = false;
  /// Its top bit is always the same one, and its lowest stands for all that were lost. 0 if the value is
  /// special.
  Significand significand_ = 0;
  int exponent_ = 0;
  /// A zero, an infinity or a NaN.
  double special_ = 0;
};

}  // namespace misfire::ptx
