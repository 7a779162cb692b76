// f16 and bf16 as floats and back, without branches, so that loops over lanes vectorise.
#pragma once

#include "instructions/reals.h"

namespace misfire::ptx {

/// Both take a value from the low 16 bits of a word, and round to the nearest. `narrow` gives the GPU's NaN.
struct Half {
  static constexpr FloatFormat kFormat = kF16;

  [[nodiscard]] static float widen(U32 bits) noexcept {
    const U32 moved = (bits & 0x7fff) << 13;
    const U32 normal = moved + ((127 - 15) << 23);
    // Arithmetic on subnormal floats is slow on some processors, and this has none.
    const auto subnormal = std::bit_cast<U32>(std::bit_cast<float>(normal + (1 << 23)) - 0x1p-14F);
    const auto rank = static_cast<S32>(moved);
    const U32 magnitude =
        pick(rank < 0x400 << 13, subnormal, normal) | pick(rank >= 0x7c00 << 13, 0x7f800000U, 0U);
    return std::bit_cast<float>(magnitude | (bits & 0x8000) << 16);
  }

  [[nodiscard]] static U32 narrow(float value) noexcept {
    const auto bits = std::bit_cast<U32>(value);
    const auto magnitude = static_cast<S32>(bits & 0x7fffffff);
    // The last place of 0.5 is that of a subnormal half, so the addition rounds.
    const S32 subnormal =
        std::bit_cast<S32>(std::bit_cast<float>(magnitude) + 0.5F) - std::bit_cast<S32>(0.5F);
    const S32 normal = (magnitude - ((127 - 15) << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    const S32 rounded = pick(magnitude < std::bit_cast<S32>(0x1p-14F), subnormal, std::min(normal, 0x7c00));
    return pick(magnitude > 0x7f800000, 0x7fffU, static_cast<U32>(rounded) | (bits >> 16 & 0x8000));
  }
};

struct BrainHalf {
  static constexpr FloatFormat kFormat = kBf16;

  [[nodiscard]] static float widen(U32 bits) noexcept { return std::bit_cast<float>(bits << 16); }

  [[nodiscard]] static U32 narrow(float value) noexcept {
    const auto bits = std::bit_cast<U32>(value);
    return pick(value != value, 0x7fffU, (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
  }
};

/// What rounding took from `a + b` when it gave `sum`.
template <class Real>
[[nodiscard]] Real rounding_error(Real a, Real b, Real sum) noexcept {
  const Real part_of_b = sum - a;
  return (a - (sum - part_of_b)) + (b - part_of_b);
}

/// The value of an e4m3 or e5m2 number, which a half always holds.
[[nodiscard]] U32 byte_float_as_half(U32 byte, bool is_e4m3) noexcept;

namespace halves {

template <class Format, auto function, class... Words>
U32 one(Words... words) {
  return Format::narrow(function(Format::widen(words)...));
}

template <class Format, auto function, class... Words>
U32 two(Words... words) {
  return one<Format, function>(words...) | one<Format, function>(words >> 16 ...) << 16;
}

template <auto function, class... Floats>
[[nodiscard]] Lanewise vectorise(Type type, float (* /*shape*/)(Floats...)) noexcept {
  const auto in = [type]<class Format>(Format) {
    return is_pair(type) ? fast<two<Format, function, std::conditional_t<true, U32, Floats>...>>()
                         : fast<one<Format, function, std::conditional_t<true, U32, Floats>...>>();
  };
  return type == Type::f16 || type == Type::f16x2 ? in(Half{}) : in(BrainHalf{});
}

}  // namespace halves

[[nodiscard]] constexpr bool is_half(Type type) noexcept { return type >= Type::f16 && type <= Type::bf16x2; }

/// Serves the four types of halves with a function on floats, whose result is rounded once more.
template <auto function>
[[nodiscard]] Lanewise on_halves(Type type) noexcept {
  return halves::vectorise<function>(type, function);
}

}  // namespace misfire::ptx
