// Correctly rounded arithmetic. The host does the usual forms, and the others are done on integers.
#include <cfenv>
#include <cmath>
#include <limits>

#include "instructions/families.h"
#include "instructions/halves.h"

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

/// `a * b + c` for halves. Its last bit is set if it is not exact, so that rounding it again does no harm. A
/// float has enough bits for the other operations to need no such care.
float fused_halves(float a, float b, float c) {
  const float sum = std::fma(a, b, c);
  const float error = rounding_error(a * b, c, sum) * std::copysign(1.0F, sum);
  return std::bit_cast<float>((std::bit_cast<U32>(sum) - U32{error < 0}) | U32{std::fabs(error) > 0});
}

/// `immediate` holds the handler that does the arithmetic. Since it is called through a pointer, the compiler
/// cannot move any of that past a change of mode.
void round_as_directed(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  constexpr int kModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  std::fesetround(kModes[static_cast<std::size_t>(form_of<RealForm>({instruction.options}).rounding)]);
  reinterpret_cast<Handler>(instruction.immediate)(instruction, registers, active, warp);
  std::fesetround(FE_TONEAREST);
}

Lanewise with_directed_rounding(const Lanewise& meaning) {
  return {round_as_directed, reinterpret_cast<U64>(meaning.handler), meaning.types};
}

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

  static float nearly_flushing(As<float, Operands>... operands) {
    return flushed(on_host<float>(flushed(operands)...));
  }

  /// The vector loop serves unless a lane's result is one that `flushing` has to look at again.
  static void flush_all(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
    using Shape = lanes::Shape<decltype(&flushing)>;
    alignas(32) float before[kLanes];
    auto* const results = registers.lanes<float>(instruction.rows[0]);
    copy_lanes<float>(before, results);
    Shape::template fast<nearly_flushing>(instruction, registers, active, warp);
    U32 doubts = 0;
    for (unsigned lane = 0; lane < kLanes; ++lane)
      doubts |= U32{std::fabs(results[lane]) == std::numeric_limits<float>::min()};
    if (doubts == 0) return;
    copy_lanes<float>(results, before);
    Shape::plain(instruction, registers, active, warp);
  }

  static Lanewise choose(RealForm form) {
    if (form.rounding != Rounding::nearest && !form.flushes && !form.saturates && !is_half(form.type))
      return with_directed_rounding(form.type == Type::f32 ? fast<on_host<float>>()
                                                           : fast<on_host<double>>());
    if (form.suits_the_host()) {
      if (form.type == Type::f32 && form.flushes) {
        Lanewise meaning = plain(flushing);
        meaning.handler = vectorised<flush_all>();
        return meaning;
      }
      if (form.type == Type::f32) return fast<on_host<float>>();
      if constexpr (std::is_same_v<Operation, Fuse>) {
        if (is_half(form.type) && !form.flushes) return on_halves<fused_halves>(form.type);
      } else if constexpr (sizeof...(Operands) == 2 && !std::is_same_v<Operation, Divide>) {
        if (is_half(form.type) && !form.flushes) return on_halves<Operation::template host<float>>(form.type);
      }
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
