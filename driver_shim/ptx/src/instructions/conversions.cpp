// cvt between the types that registers can have.
#include <cmath>
#include <limits>

#include "instructions/families.h"
#include "instructions/halves.h"

namespace misfire::ptx {
namespace conversions {
namespace {

/// The options' low byte counts the bits to replace with the sign, and the next those to clear after that.
template <class To, class From>
To resize(From a, Options options) {
  const U32 spare = options.bits & 31;
  const S32 with_sign = static_cast<S32>(static_cast<U32>(a) << spare) >> spare;
  return static_cast<To>(with_sign) & (~To{0} >> (options.bits >> 8));
}

template <class To, class From>
To cast(From a) {
  return static_cast<To>(a);
}

float whole_by_truncation(float a) { return a; }
float whole_by_rounding(float a) { return std::rint(a); }

/// Saturates, and makes 0 of a NaN.
template <float whole(float)>
S32 f32_to_s32(float a) {
  const float low = pick(a > -0x1p31F, whole(a), -0x1p31F);
  const auto in_range = static_cast<S32>(pick(a < 0x1p31F, low, 0.0F));
  return pick(a >= 0x1p31F, std::numeric_limits<S32>::max(), in_range);
}

U32 f32_to_u32(float a) {
  const float in_range = a > 0 ? a : 0;
  const float low = in_range - pick(a >= 0x1p31F, 0x1p31F, 0.0F);
  return static_cast<U32>(static_cast<S32>(low < 0x1p31F ? low : 0)) | U32{a >= 0x1p31F} << 31 |
         (0 - U32{a >= 0x1p32F});
}

double whole_number(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::zero: return std::trunc(value);
    case Rounding::down: return std::floor(value);
    case Rounding::up: return std::ceil(value);
    default: return std::rint(value);
  }
}

__int128_t integer_in(U64 bits, Type type) {
  const S64 value = extended(bits, bits_of(type), is_signed(type));
  return is_signed(type) ? __int128_t{value} : __int128_t{static_cast<U64>(value)};
}

U64 nearest_integer_of(Type type, __int128_t value) {
  const __int128_t most = low_bits(bits_of(type) - (is_signed(type) ? 1 : 0));
  return static_cast<U64>(std::clamp(value, is_signed(type) ? -most - 1 : 0, most));
}

U64 saturate(RealForm form, U64 a) { return nearest_integer_of(form.type, integer_in(a, form.source)); }

U64 integer_to_real(RealForm form, U64 a) {
  const __int128_t value = integer_in(a, form.source);
  if (value == 0) return 0;
  const Unrounded exact = Unrounded::whole(value < 0, static_cast<U64>(value < 0 ? -value : value));
  return limited(exact.rounded(format_of(form.type), form.rounding), form);
}

/// Flushing is for f32. On the GPU it also reaches a bf16, but spares whatever becomes an f16.
U64 source_element(RealForm form, U64 a) {
  const bool can_flush = (form.source == Type::f32 || form.source == Type::bf16) && form.type != Type::f16;
  return element_of(a, format_of(form.source), form.flushes && can_flush);
}

U64 real_to_integer(RealForm form, U64 a) {
  const double value = value_of(source_element(form, a), format_of(form.source));
  const unsigned bits = bits_of(form.type);
  if (std::isnan(value)) {
    if (bits < 64 && form.source != Type::f64) return 0;
    return static_cast<U64>(extended(U64{1} << (bits - 1), bits, is_signed(form.type)));
  }
  return nearest_integer_of(
      form.type, static_cast<__int128_t>(std::clamp(whole_number(value, form.rounding), -0x1p64, 0x1p64)));
}

/// A payload survives only on the way to or from f64.
U64 converted_nan(RealForm form, U64 a) {
  const FloatFormat from = format_of(form.source);
  const FloatFormat to = format_of(form.type);
  if (form.source != Type::f64 && form.type != Type::f64) return to.nan();
  if (form.flushes && form.source != Type::f64) a = from.nan();
  const auto wide = std::bit_cast<U64>(value_of(a, from));
  const U64 payload = (wide & (kF64.least_normal() - 1)) >> (kF64.fraction_bits - to.fraction_bits);
  return ((a & from.sign()) != 0 ? to.sign() : 0) | to.infinity() | to.least_normal() / 2 | payload;
}

U64 real_to_real(RealForm form, U64 a) {
  a = source_element(form, a);
  const FloatFormat from = format_of(form.source);
  if (from.is_nan(a)) return limited(converted_nan(form, a), form);
  const double value = value_of(a, from);
  const Unrounded exact{form.rounds_to_whole ? whole_number(value, form.rounding) : value};
  return limited(exact.rounded(format_of(form.type), form.rounding, form.flushes && form.type == Type::f32),
                 form);
}

U32 two_reals_to_pair(U32 high, U32 low, Options options) {
  const auto form = form_of<RealForm>(options);
  return static_cast<U32>(real_to_real(form, high) << 16 | real_to_real(form, low));
}

/// The same as `real_to_real` gives, without its cost: this is floorf and its kin.
float whole_f32(float a, Options options) {
  const auto rounding = static_cast<U32>(form_of<RealForm>(options).rounding);
  return canonical(pick(rounding < 2, pick(rounding == 0, std::rint(a), std::trunc(a)),
                        pick(rounding == 2, std::floor(a), std::ceil(a))));
}

float widen_f16(U32 a) { return canonical(Half::widen(a)); }

template <class Format>
U32 narrow_two(float high, float low) {
  return Format::narrow(high) << 16 | Format::narrow(low);
}

template <U64 function(RealForm, U64), class To, class From>
To on_cells(From a, Options options) {
  return static_cast<To>(function(form_of<RealForm>(options), a));
}

template <U64 function(RealForm, U64)>
Lanewise by_widths(RealForm form) {
  const bool is_from_wide = size_of(form.source) == 8;
  if (size_of(form.type) == 8)
    return is_from_wide ? plain(on_cells<function, U64, U64>) : plain(on_cells<function, U64, U32>);
  return is_from_wide ? plain(on_cells<function, U32, U64>) : plain(on_cells<function, U32, U32>);
}

void emit_resize(Statement& statement, Type to, Type from) {
  const unsigned kept = std::min(bits_of(to), bits_of(from));
  if (kept == 64) return emit_typed(statement, fast<cast<U64, U64>>(), {to, from});
  const bool is_wide = bits_of(to) == 64;
  const unsigned cell = is_wide ? 64 : 32;
  const bool extends_sign = is_signed(bits_of(to) <= bits_of(from) ? to : from);
  const unsigned filled = !extends_sign ? kept : is_signed(to) ? cell : bits_of(to);
  const Lanewise meaning = is_wide               ? fast<resize<U64, U32>>()
                           : bits_of(from) == 64 ? fast<resize<U32, U64>>()
                                                 : fast<resize<U32, U32>>();
  emit_typed(statement, meaning, {to, from}, {(32 - kept) | (cell - filled) << 8});
}

Lanewise from_integer(RealForm form) {
  if (form.suits_the_host() && form.type == Type::f32) {
    if (form.source == Type::s32) return fast<cast<float, S32>>();
    if (form.source == Type::u32) return fast<cast<float, U32>>();
    if (form.source == Type::s16) return fast<cast<float, S16>>();
    if (form.source == Type::u16) return fast<cast<float, U16>>();
  }
  if (form.type == Type::f64 && form.source == Type::s32 && !form.saturates) return fast<cast<double, S32>>();
  return by_widths<integer_to_real>(form);
}

Lanewise to_integer(RealForm form) {
  // Neither of these roundings can tell a subnormal from zero.
  if (form.source == Type::f32 && form.rounding == Rounding::zero) {
    if (form.type == Type::s32) return fast<f32_to_s32<whole_by_truncation>>();
    if (form.type == Type::u32) return fast<f32_to_u32>();
  }
  if (form.source == Type::f32 && form.rounding == Rounding::nearest && form.type == Type::s32) {
    return fast<f32_to_s32<whole_by_rounding>>();
  }
  return by_widths<real_to_integer>(form);
}

Lanewise between_reals(RealForm form) {
  if (form.flushes || form.saturates) return by_widths<real_to_real>(form);
  if (form.rounds_to_whole) {
    return form.type == Type::f32 && form.source == Type::f32 ? fast<whole_f32>()
                                                              : by_widths<real_to_real>(form);
  }
  // Where the GPU only moves bits, it leaves a NaN as it is.
  if (form.suits_the_host()) {
    if (form.type == form.source)
      return form.type == Type::f64 ? fast<cast<U64, U64>>() : fast<cast<U32, U32>>();
    if (form.type == Type::f32 && form.source == Type::bf16) return fast<BrainHalf::widen>();
    if (form.type == Type::f32 && form.source == Type::f16) return fast<widen_f16>();
    if (form.type == Type::f16 && form.source == Type::f32) return fast<Half::narrow>();
    if (form.type == Type::bf16 && form.source == Type::f32) return fast<BrainHalf::narrow>();
    if (form.type == Type::f32 && form.source == Type::f64) return fast<cast<float, double>>();
    if (form.type == Type::f64 && form.source == Type::f32) return fast<cast<double, float>>();
  }
  return by_widths<real_to_real>(form);
}

RealForm take_conversion(Statement& statement) {
  RealForm form{statement.take_type(), statement.take_type()};
  const auto is_scalar = [](Type type) {
    return is_integer(type) || (is_float(type) && !is_pair(type) && type != Type::tf32);
  };
  if (is_pair(form.type) ? form.source != Type::f32 : !is_scalar(form.type) || !is_scalar(form.source))
    statement.unsupported();
  form.saturates = statement.take("sat");
  if (is_integer(form.type) && is_integer(form.source)) return form;

  const auto whole =
      is_float(form.source) ? statement.take_one_of({"rni", "rzi", "rmi", "rpi"}) : std::nullopt;
  if (!whole && is_integer(form.type)) statement.invalid("expected .rni, .rzi, .rmi or .rpi");
  form.rounds_to_whole = whole.has_value();
  form.rounding =
      whole ? static_cast<Rounding>(*whole) : take_rounding(statement).value_or(Rounding::nearest);
  form.flushes = statement.take("ftz");
  form.rectifies = is_float(form.type) && statement.take("relu");
  form.stays_finite = is_float(form.type) && statement.take("satfinite");
  return form;
}

Lanewise meaning_of(RealForm form) {
  if (is_pair(form.type) && form.suits_the_host() && !form.flushes)
    return form.type == Type::f16x2 ? fast<narrow_two<Half>>() : fast<narrow_two<BrainHalf>>();
  if (is_pair(form.type)) return plain(two_reals_to_pair);
  if (is_integer(form.source)) return is_integer(form.type) ? by_widths<saturate>(form) : from_integer(form);
  return is_integer(form.type) ? to_integer(form) : between_reals(form);
}

}  // namespace
}  // namespace conversions

bool decode_conversion(Statement& statement) {
  if (statement.opcode() != "cvt") return false;
  const RealForm form = conversions::take_conversion(statement);
  if (is_integer(form.type) && is_integer(form.source) && !form.saturates) {
    conversions::emit_resize(statement, form.type, form.source);
  } else {
    emit_typed(statement, conversions::meaning_of(form), {form.type, form.source, form.source},
               options_of(form));
  }
  return true;
}

}  // namespace misfire::ptx
