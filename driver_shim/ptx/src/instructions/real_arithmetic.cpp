// Correctly rounded arithmetic. The host does the usual forms, and the others are done on integers.
#include <cmath>
#include <limits>

#include "instructions/families.h"
#include "instructions/reals.h"

namespace misfire::ptx {
namespace real_arithmetic {
namespace {

// Each operation gives the host's result, and the exact one.
// clang-format off
struct Add {
  template <class T> static T host(T a, T b) { return a + b; }
  static Unrounded exact(Rounding rounding, double a, double b) { return Unrounded::fused(b, 1, a, rounding); }
};
struct Subtract {
  template <class T> static T host(T a, T b) { return a - b; }
  static Unrounded exact(Rounding rounding, double a, double b) { return Unrounded::fused(b, -1, a, rounding); }
};
struct Multiply {
  template <class T> static T host(T a, T b) { return a * b; }
  static Unrounded exact(Rounding /*rounding*/, double a, double b) { return Unrounded::product(a, b); }
};
struct Fuse {
  template <class T> static T host(T a, T b, T c) { return std::fma(a, b, c); }
  static Unrounded exact(Rounding rounding, double a, double b, double c) { return Unrounded::fused(a, b, c, rounding); }
};
struct Divide {
  template <class T> static T host(T a, T b) { return a / b; }
  static Unrounded exact(Rounding /*rounding*/, double a, double b) { return Unrounded::quotient(a, b); }
};
struct Invert {
  template <class T> static T host(T a) { return 1 / a; }
  static Unrounded exact(Rounding /*rounding*/, double a) { return Unrounded::quotient(1, a); }
};
struct Root {
  template <class T> static T host(T a) { return std::sqrt(a); }
  static Unrounded exact(Rounding /*rounding*/, double a) { return Unrounded::root(a); }
};
// clang-format on

template <class Operation, class Exact = decltype(Operation::exact)>
struct Ways;

template <class Operation, class... Operands>
struct Ways<Operation, Unrounded(Rounding, Operands...)> {
  template <class T, class>
  using As = T;

  template <class T>
  static T on_host(As<T, Operands>... operands) {
    return canonical(Operation::host(operands...));
  }

  static U64 on_integers(RealForm form, As<U64, Operands>... operands) {
    const FloatFormat format = format_of(form.type);
    return Operation::exact(form.rounding, value_of(operands, format)...)
        .rounded(format, form.rounding, form.flushes);
  }

  static float flushing(As<float, Operands>... operands) {
    const float result = flushed(on_host<float>(flushed(operands)...));
    if (std::fabs(result) != std::numeric_limits<float>::min()) return result;
    // The host may have rounded up a value that the GPU flushes.
    const Unrounded exact = Operation::exact(Rounding::nearest, flushed(operands)...);
    return std::bit_cast<float>(static_cast<U32>(exact.rounded(kF32, Rounding::nearest, true)));
  }

  static Lanewise choose(RealForm form) {
    if (form.suits_the_host()) {
      if (form.type == Type::f32) return form.flushes ? plain(flushing) : fast<on_host<float>>();
      if (form.type == Type::f64) return fast<on_host<double>>();
    }
    return elementwise<on_integers>(form.type);
  }
};

struct Entry {
  std::string_view opcode;
  Lanewise (*choose)(RealForm form);
};

constexpr Entry kEntries[] = {{"add", Ways<Add>::choose},      {"sub", Ways<Subtract>::choose},
                              {"mul", Ways<Multiply>::choose}, {"fma", Ways<Fuse>::choose},
                              {"mad", Ways<Fuse>::choose},     {"div", Ways<Divide>::choose},
                              {"rcp", Ways<Invert>::choose},   {"sqrt", Ways<Root>::choose}};

}  // namespace
}  // namespace real_arithmetic

bool decode_real_arithmetic(Statement& statement) {
  const std::optional<Type> type = statement.last_type();
  if (!type || !is_float(*type)) return false;
  for (const auto& [opcode, choose] : real_arithmetic::kEntries) {
    if (opcode != statement.opcode()) continue;
    RealForm form = take_real_form(statement);
    form.rounding = take_rounding(statement).value_or(Rounding::nearest);
    form.saturates = statement.take("sat");
    form.rectifies = statement.take("relu");
    emit_real(statement, choose(form), form);
    return true;
  }
  return false;
}

}  // namespace misfire::ptx
