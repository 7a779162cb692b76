// The ISA only bounds the error of these, so the host's more exact functions stand in for the GPU's tables.
#include <cmath>

#include "instructions/families.h"
#include "instructions/reals.h"

namespace misfire::ptx {
namespace approximations {
namespace {

// clang-format off
double reciprocal(double a) { return 1 / a; }
double square_root(double a) { return std::sqrt(a); }
double reciprocal_root(double a) { return 1 / std::sqrt(a); }
double sine(double a) { return std::sin(a); }
double cosine(double a) { return std::cos(a); }
double logarithm(double a) { return std::log2(a); }
double power(double a) { return std::exp2(a); }
double tangent(double a) { return std::tanh(a); }
// clang-format on

float narrowed(double value, bool flushes) {
  const float result = canonical(static_cast<float>(value));
  return flushes ? flushed(result) : result;
}

template <double function(double)>
struct Ways {
  static float of_f32(float a, Options options) {
    const bool flushes = form_of<RealForm>(options).flushes;
    return narrowed(function(flushes ? flushed(a) : a), flushes);
  }

  static U64 of_any(RealForm form, U64 a) {
    const FloatFormat format = format_of(form.type);
    const U64 result =
        Unrounded{function(value_of(a, format))}.rounded(format, Rounding::nearest, form.flushes);
    if (form.type != Type::f64 || !form.flushes) return result;
    // The coarse f64 forms work on the upper word alone.
    return (format.is_nan(result) ? format.nan() : result) & ~low_bits(32);
  }

  static Lanewise choose(Type type) { return type == Type::f32 ? plain(of_f32) : elementwise<of_any>(type); }
};

/// Without the full range, the GPU multiplies by a reciprocal that it has flushed.
template <bool has_full_range>
float divide(float a, float b, Options options) {
  const bool flushes = form_of<RealForm>(options).flushes;
  if (!has_full_range && std::fabs(b) > 0x1p126F) return canonical(a * std::copysign(0.0F, b));
  return narrowed(flushes ? flushed(a) / flushed(b) : a / b, flushes);
}

constexpr std::pair<std::string_view, Lanewise (*)(Type)> kFunctions[] = {
    {"rcp", Ways<reciprocal>::choose},
    {"sqrt", Ways<square_root>::choose},
    {"rsqrt", Ways<reciprocal_root>::choose},
    {"sin", Ways<sine>::choose},
    {"cos", Ways<cosine>::choose},
    {"lg2", Ways<logarithm>::choose},
    {"ex2", Ways<power>::choose},
    {"tanh", Ways<tangent>::choose}};

bool emit_division(Statement& statement) {
  const auto range = statement.take_one_of({"approx", "full"});
  if (!range) return false;
  const RealForm form = take_real_form(statement);
  if (form.type != Type::f32) statement.invalid("expected .f32");
  emit_real(statement, plain(*range == 0 ? divide<false> : divide<true>), form);
  return true;
}

}  // namespace
}  // namespace approximations

bool decode_approximation(Statement& statement) {
  if (statement.opcode() == "div") return approximations::emit_division(statement);
  for (const auto& [opcode, choose] : approximations::kFunctions) {
    if (opcode != statement.opcode() || !statement.take("approx")) continue;
    RealForm form = take_real_form(statement);
    if (form.type == Type::f64) form.flushes = statement.take("ftz");
    emit_real(statement, choose(form.type), form);
    return true;
  }
  return false;
}

}  // namespace misfire::ptx
