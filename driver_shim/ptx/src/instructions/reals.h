// What the floating-point families share: modifiers, and work on the bits of any format.
#pragma once

#include "instructions/numbers.h"
#include "running/soft_float.h"

namespace misfire::ptx {

struct RealForm {
  Type type = Type::f32;
  Type source = type;  ///< differs only in a conversion
  Rounding rounding = Rounding::nearest;
  bool flushes : 1 = false;          ///< .ftz
  bool saturates : 1 = false;        ///< .sat
  bool rectifies : 1 = false;        ///< .relu
  bool stays_finite : 1 = false;     ///< .satfinite
  bool rounds_to_whole : 1 = false;  ///< .rni, .rzi, .rmi or .rpi
  bool keeps_nan : 1 = false;        ///< .NaN
  bool xors_signs : 1 = false;       ///< .xorsign.abs
  bool unused : 1 = false;

  /// Whether the host's own arithmetic gives the result, but for flushing.
  [[nodiscard]] bool suits_the_host() const noexcept {
    return rounding == Rounding::nearest &&
           !(saturates || rectifies || stays_finite || keeps_nan || xors_signs);
  }
};

[[nodiscard]] constexpr bool is_pair(Type type) noexcept {
  return type == Type::f16x2 || type == Type::bf16x2;
}

/// Of one element.
[[nodiscard]] constexpr FloatFormat format_of(Type type) noexcept {
  if (type == Type::f16 || type == Type::f16x2) return kF16;
  if (type == Type::bf16 || type == Type::bf16x2) return kBf16;
  return type == Type::f64 ? kF64 : kF32;
}

/// Takes a floating-point type, and .ftz.
[[nodiscard]] RealForm take_real_form(Statement& statement);
/// Takes .rn, .rz, .rm or .rp.
[[nodiscard]] std::optional<Rounding> take_rounding(Statement& statement);

/// Applies .sat, .relu and .satfinite to an element of the result.
[[nodiscard]] U64 limited(U64 bits, RealForm form) noexcept;

/// The low element of an operand, after .ftz.
[[nodiscard]] constexpr U64 element_of(U64 bits, FloatFormat format, bool flushes) noexcept {
  bits &= low_bits(static_cast<unsigned>(format.width()));
  return flushes ? format.flushed(bits) : bits;
}

/// What a NaN becomes on its way through an instruction: only an f64 keeps its sign and payload.
[[nodiscard]] constexpr U64 passed_nan(U64 bits, FloatFormat format) noexcept {
  return format.width() == 64 ? bits | kF64.least_normal() / 2 : format.nan();
}

/// For a result of the host's arithmetic, whose f64 NaNs are the GPU's on x86-64.
[[nodiscard]] inline float canonical(float value) noexcept {
  return pick(value != value, std::bit_cast<float>(static_cast<U32>(kF32.nan())), value);
}
[[nodiscard]] inline double canonical(double value) noexcept { return value; }

[[nodiscard]] inline float flushed(float value) noexcept {
  const auto bits = std::bit_cast<U32>(value);
  return std::bit_cast<float>(bits & pick((bits & 0x7f800000) == 0, 0x80000000U, ~0U));
}

namespace reals {

template <auto function, class Bits, class... Operands>
struct Elements {
  template <class>
  using Same = Bits;

  static Bits run(Same<Operands>... operands, Options options) {
    const auto form = form_of<RealForm>(options);
    const FloatFormat format = format_of(form.type);
    U64 result = 0;
    for (unsigned shift = 0; shift <= (is_pair(form.type) ? 16U : 0U); shift += 16) {
      result |= limited(function(form, element_of(operands >> shift, format, form.flushes)...), form)
                << shift;
    }
    return static_cast<Bits>(result);
  }
};

template <auto function, class... Operands>
[[nodiscard]] Lanewise elementwise(Type type, U64 (* /*shape*/)(RealForm, Operands...)) noexcept {
  if (type == Type::f64) return plain(Elements<function, U64, Operands...>::run);
  return plain(Elements<function, U32, Operands...>::run);
}

}  // namespace reals

/// Serves every type and form with a `U64 function(RealForm, U64...)` on the bits of one element.
template <auto function>
[[nodiscard]] Lanewise elementwise(Type type) noexcept {
  return reals::elementwise<function>(type, function);
}

/// For an instruction whose operands all have the form's type.
inline void emit_real(Statement& statement, const Lanewise& meaning, RealForm form) {
  emit_typed(statement, meaning, {form.type, form.type, form.type, form.type}, options_of(form));
}

}  // namespace misfire::ptx
