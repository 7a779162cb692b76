#include "instructions/reals.h"

namespace misfire::ptx {

RealForm take_real_form(Statement& statement) {
  RealForm form{statement.take_type()};
  if (!is_float(form.type) || form.type == Type::tf32) statement.invalid("expected a floating-point type");
  form.flushes = form.type != Type::f64 && statement.take("ftz");
  return form;
}

std::optional<Rounding> take_rounding(Statement& statement) {
  const auto index = statement.take_one_of({"rn", "rz", "rm", "rp"});
  return index ? std::optional{static_cast<Rounding>(*index)} : std::nullopt;
}

U64 limited(U64 bits, RealForm form) noexcept {
  const FloatFormat format = format_of(form.type);
  if (format.is_nan(bits)) return form.saturates ? 0 : bits;
  if ((form.saturates || form.rectifies) && (bits & format.sign()) != 0) return 0;
  if (form.saturates) return std::min(bits, format.one());
  return form.stays_finite && format.magnitude(bits) == format.infinity() ? bits - 1 : bits;
}

}  // namespace misfire::ptx
