// Floating-point instructions that round nothing: they choose an operand or a sign.
#include <cmath>

#include "instructions/families.h"
#include "instructions/halves.h"

namespace misfire::ptx {
namespace real_choices {
namespace {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 8, U64, U32>;

/// Gives `value`, unless `operand` is a NaN.
template <class T>
T unless_nan(T operand, T value) {
  const auto nan =
      static_cast<BitsOf<T>>(passed_nan(std::bit_cast<BitsOf<T>>(operand), sizeof(T) == 8 ? kF64 : kF32));
  return pick(std::isnan(operand), std::bit_cast<T>(nan), value);
}

template <class T, bool negates>
T host_sign_change(T a) {
  return unless_nan(a, negates ? -a : std::fabs(a));
}

template <bool negates>
U64 sign_change(RealForm form, U64 a) {
  const FloatFormat format = format_of(form.type);
  if (format.is_nan(a)) return passed_nan(a, format);
  return negates ? a ^ format.sign() : format.magnitude(a);
}

template <class T, bool is_min>
T host_extreme(T a, T b) {
  const auto x = std::bit_cast<BitsOf<T>>(a);
  const auto y = std::bit_cast<BitsOf<T>>(b);
  const T of_equals = std::bit_cast<T>(is_min ? x | y : x & y);  // -0 is less than +0
  const T chosen = pick(a == b, of_equals, pick(std::isnan(b), a, pick(is_min ? a < b : a > b, a, b)));
  return unless_nan(chosen, chosen);
}

template <bool is_min>
U64 extreme(RealForm form, U64 a, U64 b) {
  const FloatFormat format = format_of(form.type);
  const bool a_is_nan = format.is_nan(a);
  const bool b_is_nan = format.is_nan(b);
  if (form.keeps_nan ? a_is_nan || b_is_nan : a_is_nan && b_is_nan) return passed_nan(a, format);
  const auto rank = [&](U64 bits) {
    const auto magnitude = static_cast<S64>(format.magnitude(bits));
    return (bits & format.sign()) != 0 && !form.xors_signs ? ~magnitude : magnitude;
  };
  const U64 chosen = b_is_nan || (!a_is_nan && (rank(a) < rank(b)) == is_min) ? a : b;
  return form.xors_signs ? format.magnitude(chosen) | ((a ^ b) & format.sign()) : chosen;
}

template <class T>
T copy_sign(T sign, T magnitude) {
  return std::copysign(magnitude, sign);
}

template <auto for_f32, auto for_f64, auto for_any>
Lanewise best_of(RealForm form) {
  if (form.suits_the_host() && !form.flushes) {
    if (form.type == Type::f32) return fast<for_f32>();
    return form.type == Type::f64 ? fast<for_f64>() : on_halves<for_f32>(form.type);
  }
  return elementwise<for_any>(form.type);
}

template <bool negates>
void emit_sign_change(Statement& statement) {
  const RealForm form = take_real_form(statement);
  const Lanewise meaning =
      best_of<host_sign_change<float, negates>, host_sign_change<double, negates>, sign_change<negates>>(
          form);
  emit_real(statement, meaning, form);
}

template <bool is_min>
void emit_extreme(Statement& statement) {
  RealForm form = take_real_form(statement);
  form.keeps_nan = statement.take("NaN");
  form.xors_signs = statement.take("xorsign");
  if (form.xors_signs && !statement.take("abs")) statement.invalid(".xorsign needs .abs");
  emit_real(statement,
            best_of<host_extreme<float, is_min>, host_extreme<double, is_min>, extreme<is_min>>(form), form);
}

void emit_copy_sign(Statement& statement) {
  const Type type = statement.take_type();
  if (type != Type::f32 && type != Type::f64) statement.invalid("expected .f32 or .f64");
  (type == Type::f32 ? fast<copy_sign<float>>() : fast<copy_sign<double>>()).emit(statement);
}

constexpr Decoder kDecoders[] = {{"abs", emit_sign_change<false>},
                                 {"neg", emit_sign_change<true>},
                                 {"min", emit_extreme<true>},
                                 {"max", emit_extreme<false>},
                                 {"copysign", emit_copy_sign}};

}  // namespace
}  // namespace real_choices

bool decode_real_choice(Statement& statement) {
  const std::optional<Type> type = statement.last_type();
  return type && is_float(*type) && decode_by_opcode(statement, real_choices::kDecoders);
}

}  // namespace misfire::ptx
