#include "running/soft_float.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace misfire::ptx {
namespace {

/// Leaves room for a carry, and at least 20 zeros below an exact product.
constexpr int kTopBit = 125;

bool is_ordinary(double value) noexcept { return std::isfinite(value) && value != 0; }

__uint128_t shift_right_sticky(__uint128_t value, int count) noexcept {
  if (count > kTopBit + 1) return value != 0 ? 1 : 0;
  const __uint128_t kept = value >> count;
  return kept | (kept << count != value ? 1 : 0);
}

/// As `significand * 2^exponent`, with bit 52 of the significand set.
struct Split {
  explicit Split(double ordinary) noexcept {
    significand = static_cast<std::uint64_t>(std::frexp(std::fabs(ordinary), &exponent) * 0x1p53);
    exponent -= 53;
  }

  int exponent = 0;
  std::uint64_t significand = 0;
};

}  // namespace

double value_of(std::uint64_t bits, FloatFormat format) noexcept {
  if (format.width() == 64) return std::bit_cast<double>(bits);
  const std::uint64_t magnitude = format.magnitude(bits);
  const std::uint64_t sign = (bits & format.sign()) != 0 ? kF64.sign() : 0;
  const std::uint64_t aligned = magnitude << (kF64.fraction_bits - format.fraction_bits);
  if (magnitude >= format.infinity()) return std::bit_cast<double>(sign | kF64.infinity() | aligned);
  const auto scale = static_cast<std::uint64_t>(2 * kF64.bias() - format.bias()) << kF64.fraction_bits;
  return std::bit_cast<double>(sign | aligned) * std::bit_cast<double>(scale);
}

Unrounded::Unrounded(double value) noexcept : is_negative_{std::signbit(value)}, special_{value} {
  if (!is_ordinary(value)) return;
  const Split split{value};
  *this = {is_negative_, split.significand, split.exponent};
}

Unrounded::Unrounded(bool is_negative, Significand significand, int exponent) noexcept
    : is_negative_{is_negative} {
  const auto high = static_cast<std::uint64_t>(significand >> 64);
  const int top = high != 0 ? 127 - std::countl_zero(high)
                            : 63 - std::countl_zero(static_cast<std::uint64_t>(significand));
  significand_ =
      top > kTopBit ? shift_right_sticky(significand, top - kTopBit) : significand << (kTopBit - top);
  exponent_ = exponent + top - kTopBit;
}

Unrounded Unrounded::whole(bool is_negative, std::uint64_t magnitude) noexcept {
  return {is_negative, magnitude, 0};
}

Unrounded Unrounded::product(double a, double b) noexcept {
  if (!is_ordinary(a) || !is_ordinary(b)) return Unrounded{a * b};
  const Split x{a};
  const Split y{b};
  return {(a < 0) != (b < 0), Significand{x.significand} * y.significand, x.exponent + y.exponent};
}

Unrounded Unrounded::fused(double a, double b, double c, Rounding rounding) noexcept {
  if (!std::isfinite(a) || !std::isfinite(b) || !std::isfinite(c)) return Unrounded{std::fma(a, b, c)};
  Unrounded large = product(a, b);
  Unrounded small{c};
  const bool subtracts = large.is_negative_ != small.is_negative_;
  const Unrounded cancelled{rounding == Rounding::down ? -0.0 : 0.0};
  if (small.significand_ == 0) return large.significand_ == 0 && subtracts ? cancelled : large;
  if (large.significand_ == 0) return small;
  if (std::pair{large.exponent_, large.significand_} < std::pair{small.exponent_, small.significand_}) {
    std::swap(large, small);
  }
  const Significand aligned = shift_right_sticky(small.significand_, large.exponent_ - small.exponent_);
  const Significand sum = subtracts ? large.significand_ - aligned : large.significand_ + aligned;
  return sum == 0 ? cancelled : Unrounded{large.is_negative_, sum, large.exponent_};
}

Unrounded Unrounded::quotient(double a, double b) noexcept {
  if (!is_ordinary(a) || !is_ordinary(b)) return Unrounded{a / b};
  const Split x{a};
  const Split y{b};
  const Significand dividend = Significand{x.significand} << 64;
  const Significand sticky = dividend % y.significand != 0 ? 1 : 0;
  return {(a < 0) != (b < 0), dividend / y.significand | sticky, x.exponent - y.exponent - 64};
}

Unrounded Unrounded::root(double a) noexcept {
  if (!is_ordinary(a) || a < 0) return Unrounded{std::sqrt(a)};
  const Split x{a};
  const int shift = 60 + (x.exponent & 1);
  const Significand square = Significand{x.significand} << shift;
  // From so good an estimate, one step of Newton's method gives the floor or one more.
  auto floor = static_cast<Significand>(std::sqrt(static_cast<double>(square)));
  floor = (floor + square / floor) / 2;
  if (floor * floor > square) --floor;
  return {false, floor | (floor * floor != square ? 1 : 0), (x.exponent - shift) / 2};
}

std::uint64_t Unrounded::units(int power, Rounding rounding) const noexcept {
  const auto quarters = static_cast<std::uint64_t>(shift_right_sticky(significand_, power - exponent_ - 2));
  switch (rounding) {
    case Rounding::nearest: return (quarters + 1 + (quarters >> 2 & 1)) >> 2;
    case Rounding::nearest_away: return (quarters + 2) >> 2;
    default: return (quarters + (rounding == (is_negative_ ? Rounding::down : Rounding::up) ? 3 : 0)) >> 2;
  }
}

std::uint64_t Unrounded::rounded(FloatFormat format, Rounding rounding, bool flushes) const noexcept {
  const std::uint64_t sign = is_negative_ ? format.sign() : 0;
  if (significand_ == 0) {
    if (!std::isnan(special_)) return sign | (special_ == 0 ? 0 : format.infinity());
    return format.width() == 64 ? std::bit_cast<std::uint64_t>(special_) | kF64.least_normal() / 2
                                : format.nan();
  }
  const int least = 1 - format.bias();
  const int top = exponent_ + kTopBit;
  if (flushes && top < least) {
    const bool reaches_normal =
        top == least - 1 && units(top - format.fraction_bits, rounding) == 2 * format.least_normal();
    return sign | (reaches_normal ? format.least_normal() : 0);
  }
  // The leading bit, and any carry out of the fraction, add to the exponent's field.
  const int scale = std::max(top, least);
  const auto field = static_cast<std::uint64_t>(std::min(scale - least, 2 * format.bias()));
  const std::uint64_t magnitude =
      (field << format.fraction_bits) + units(scale - format.fraction_bits, rounding);
  if (magnitude < format.infinity()) return sign | magnitude;
  const bool stays_finite =
      rounding == Rounding::zero || rounding == (is_negative_ ? Rounding::up : Rounding::down);
  return sign | (format.infinity() - (stays_finite ? 1 : 0));
}

}  // namespace misfire::ptx
