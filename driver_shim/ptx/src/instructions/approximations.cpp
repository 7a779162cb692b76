// The ISA only bounds the error of these. Here they are computed in doubles, closely enough that a float's
// result is nearly always the nearest one, and without calls or branches, so that loops over lanes vectorise.
#include <cmath>
#include <numbers>

#include "instructions/families.h"
#include "instructions/reals.h"

namespace misfire::ptx {
namespace approximations {
namespace {

/// Adding this to a double rounds it to a whole number, which is then in its low bits.
constexpr double kRounder = 0x1.8p52;

/// The sum of `x` to the power of n, times `coefficient(n)`.
template <int terms, double coefficient(int), int n = 0>
double series(double x) {
  constexpr double kFirst = coefficient(n);
  if constexpr (n + 1 == terms) {
    return kFirst;
  } else {
    return kFirst + x * series<terms, coefficient, n + 1>(x);
  }
}

// clang-format off
constexpr double over_factorial(int n) { return n < 2 ? 1 : over_factorial(n - 1) / n; }
constexpr double of_sine(int n) { return (n % 2 == 0 ? 1 : -1) * over_factorial(2 * n + 1); }
constexpr double of_growth(int n) { return over_factorial(n + 1); }
constexpr double of_logarithm(int n) { return 2 / std::numbers::ln2 / (2 * n + 1); }

double reciprocal(double a) { return 1 / a; }
double square_root(double a) { return std::sqrt(a); }
double reciprocal_root(double a) { return 1 / std::sqrt(a); }
double within(double a, double limit) { return pick(a > limit, limit, pick(a < -limit, -limit, a)); }
// clang-format on

/// The sine of an angle plus `quarters` right angles. The GPU too loses all precision for a large angle.
template <int quarters>
double sine(double a) {
  const double half_turns = a * std::numbers::inv_pi + quarters * 0.5;
  const double nearest = half_turns + kRounder;
  const double rest = within(half_turns - (nearest - kRounder), 0.5) * std::numbers::pi;
  return std::bit_cast<double>(std::bit_cast<U64>(rest * series<7, of_sine>(rest * rest)) ^
                               std::bit_cast<U64>(nearest) << 63);
}

double logarithm(double a) {
  // The fraction comes to lie between the square roots of a half and of two.
  const U64 shifted = std::bit_cast<U64>(a) + (kF64.one() - std::bit_cast<U64>(std::numbers::sqrt2 / 2));
  const double exponent =
      std::bit_cast<double>(shifted >> 52 | std::bit_cast<U64>(kRounder)) - (kRounder + kF64.bias());
  const auto fraction = std::bit_cast<double>(std::bit_cast<U64>(a) - (shifted & ~low_bits(52)) + kF64.one());
  const double ratio = (fraction - 1) / (fraction + 1);
  const double usual = exponent + ratio * series<6, of_logarithm>(ratio * ratio);
  return pick(a == 0, -HUGE_VAL, pick(a < 0, double{NAN}, pick(a < HUGE_VAL, usual, a)));
}

/// 2 to the power of `a`, less `less`.
double power_less(double a, double less) {
  a = within(a, 300);
  const double nearest = a + kRounder;
  const double rest = (a - (nearest - kRounder)) * std::numbers::ln2;
  const auto whole = std::bit_cast<double>((std::bit_cast<U64>(nearest) << 52) + kF64.one());
  return whole * rest * series<8, of_growth>(rest) + (whole - less);
}

double power(double a) { return power_less(a, 0); }

double tangent(double a) {
  const double growth = power_less(2 * std::numbers::log2e * a, 1);
  return std::copysign(growth / (growth + 2), a);
}

/// The options hold the bits of a subnormal that are kept.
float flushed_if(float value, Options kept) {
  return std::bit_cast<float>(std::bit_cast<U32>(flushed(value)) | (std::bit_cast<U32>(value) & kept.bits));
}

void emit_f32(Statement& statement, const Lanewise& meaning, RealForm form) {
  meaning.emit(statement, {form.flushes ? 0 : ~U32{0}});
}

template <double function(double)>
struct Ways {
  static float of_f32(float a, Options options) {
    return flushed_if(canonical(static_cast<float>(function(flushed_if(a, options)))), options);
  }

  static U64 of_any(RealForm form, U64 a) {
    const FloatFormat format = format_of(form.type);
    const U64 result =
        Unrounded{function(value_of(a, format))}.rounded(format, Rounding::nearest, form.flushes);
    if (form.type != Type::f64 || !form.flushes) return result;
    // The coarse f64 forms work on the upper word alone.
    return (format.is_nan(result) ? format.nan() : result) & ~low_bits(32);
  }

  static Lanewise choose(Type type) { return type == Type::f32 ? fast<of_f32>() : elementwise<of_any>(type); }
};

/// Without the full range, the GPU multiplies by a reciprocal that it has flushed.
template <bool has_full_range>
float divide(float a, float b, Options options) {
  const float usual = flushed_if(flushed_if(a, options) / flushed_if(b, options), options);
  return canonical(
      pick(std::fabs(b) > (has_full_range ? HUGE_VALF : 0x1p126F), a * std::copysign(0.0F, b), usual));
}

constexpr std::pair<std::string_view, Lanewise (*)(Type)> kFunctions[] = {
    {"rcp", Ways<reciprocal>::choose},
    {"sqrt", Ways<square_root>::choose},
    {"rsqrt", Ways<reciprocal_root>::choose},
    {"sin", Ways<sine<0>>::choose},
    {"cos", Ways<sine<1>>::choose},
    {"lg2", Ways<logarithm>::choose},
    {"ex2", Ways<power>::choose},
    {"tanh", Ways<tangent>::choose}};

bool emit_division(Statement& statement) {
  const auto range = statement.take_one_of({"approx", "full"});
  if (!range) return false;
  const RealForm form = take_real_form(statement);
  if (form.type != Type::f32) statement.invalid("expected .f32");
  emit_f32(statement, *range == 0 ? fast<divide<false>>() : fast<divide<true>>(), form);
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
    (form.type == Type::f32 ? approximations::emit_f32 : emit_real)(statement, choose(form.type), form);
    return true;
  }
  return false;
}

}  // namespace misfire::ptx
