// cvt to and from the formats that no register has: packed integers, tf32 and 8-bit floats.
#include <cmath>

#include "instructions/families.h"
#include "instructions/halves.h"

namespace misfire::ptx {
namespace packed_conversions {
namespace {

struct Packing {
  U16 bits;
  bool has_sign;
  bool unused = false;
};

U32 pack_two(S32 high, S32 low, Options options) {
  const auto form = form_of<Packing>(options);
  const auto field = [&](S32 value) {
    return static_cast<U32>(static_cast<U64>(saturated(value, form.bits, form.has_sign)) &
                            low_bits(form.bits));
  };
  return field(high) << form.bits | field(low);
}

U32 pack_below(S32 high, S32 low, U32 rest, Options options) {
  return rest << 2 * form_of<Packing>(options).bits | pack_two(high, low, options);
}

void emit_pack(Statement& statement) {
  const auto kind = statement.take_one_of({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  if (!kind || !statement.take("sat") || !statement.take("s32"))
    statement.invalid("expected .sat, a narrow type and .s32");
  const Packing form{static_cast<U16>(2U << *kind / 2), *kind % 2 == 1};
  if (form.bits < 16 && !statement.take("b32")) statement.invalid("expected .b32");
  (form.bits == 16 ? plain(pack_two) : plain(pack_below)).emit(statement, options_of(form));
}

constexpr FloatFormat kTf32{8, 10};

constexpr int kSpare = kF32.fraction_bits - kTf32.fraction_bits;

/// This is integer arithmetic on the GPU, which cuts a NaN short and takes it for an infinity.
U32 to_tf32_away(U32 a) {
  return (a + ((a & 0x7fffffff) > 0x7f800000 ? 0 : 1U << (kSpare - 1))) >> kSpare << kSpare;
}

U32 to_tf32(U32 a, Options options) {
  const auto form = form_of<RealForm>(options);
  const bool is_integer_work = form.rounding == Rounding::nearest_away;
  U64 bits = is_integer_work ? to_tf32_away(a) >> kSpare
                             : Unrounded{value_of(a, kF32)}.rounded(kTf32, form.rounding);
  if (form.rectifies && (bits & kTf32.sign()) != 0) bits = 0;
  if (form.stays_finite && kTf32.magnitude(bits) >= kTf32.infinity() &&
      (is_integer_work || !kTf32.is_nan(bits)))
    --bits;
  return static_cast<U32>(bits << kSpare);
}

void emit_tf32(Statement& statement) {
  RealForm form{Type::tf32, statement.take_type()};
  const std::optional<Rounding> rounding =
      statement.take("rna") ? Rounding::nearest_away : take_rounding(statement);
  if (!rounding || form.source != Type::f32) statement.invalid("expected a rounding mode and .f32");
  form.rounding = *rounding;
  form.rectifies = statement.take("relu");
  form.stays_finite = statement.take("satfinite");
  if (form.rounding == Rounding::nearest_away && !form.rectifies && !form.stays_finite)
    return emit_typed(statement, fast<to_tf32_away>(), {Type::b32, Type::f32});
  emit_typed(statement, plain(to_tf32), {Type::b32, Type::f32}, options_of(form));
}

struct ByteForm {
  bool is_e4m3;
  bool rectifies;
  U16 unused = 0;

  [[nodiscard]] FloatFormat format() const noexcept {
    return is_e4m3 ? FloatFormat{4, 3} : FloatFormat{5, 2};
  }
};

// In e4m3 the highest exponent holds numbers too, so large values are handled at half their size.

U32 to_byte(ByteForm form, double value) {
  const FloatFormat format = form.format();
  if (std::isnan(value)) return static_cast<U32>(format.nan());
  if (form.rectifies && std::signbit(value)) return 0;
  const double most = form.is_e4m3 ? 448 : 57344;
  value = std::clamp(value, -most, most);
  const bool halves = std::fabs(value) > 1;
  const U64 bits = Unrounded{halves ? value / 2 : value}.rounded(format, Rounding::nearest);
  return static_cast<U32>(halves ? bits + format.least_normal() : bits);
}

U32 byte_to_f16(ByteForm form, U32 byte) {
  const FloatFormat format = form.format();
  if (form.is_e4m3 ? format.magnitude(byte) == format.nan() : format.is_nan(byte))
    return static_cast<U32>(kF16.nan());
  if (form.rectifies && (byte & format.sign()) != 0) return 0;
  const bool halves = form.is_e4m3 && format.magnitude(byte) >= format.infinity();
  const double value = halves ? 2 * value_of(byte - format.least_normal(), format) : value_of(byte, format);
  return static_cast<U32>(Unrounded{value}.rounded(kF16, Rounding::nearest));
}

U16 floats_to_bytes(float high, float low, Options options) {
  const auto form = form_of<ByteForm>(options);
  return static_cast<U16>(to_byte(form, high) << 8 | to_byte(form, low));
}

U16 halves_to_bytes(U32 pair, Options options) {
  const auto value = [](U32 half) { return static_cast<float>(value_of(half, kF16)); };
  return floats_to_bytes(value(pair >> 16), value(pair & 0xffff), options);
}

U32 bytes_to_halves(U16 pair, Options options) {
  const auto form = form_of<ByteForm>(options);
  return byte_to_f16(form, U32{pair} >> 8) << 16 | byte_to_f16(form, pair & 0xffU);
}

void emit_bytes(Statement& statement, bool is_e4m3) {
  if (!statement.take("rn")) statement.invalid("expected .rn");
  const Options options = options_of(ByteForm{is_e4m3, statement.take("relu")});
  // The way to 8 bits always has this modifier, and the way back never does.
  const bool narrows = statement.take("satfinite");
  const Type other = statement.take_type();
  if (narrows && other == Type::f32) return plain(floats_to_bytes).emit(statement, options);
  if (other != Type::f16x2) statement.unsupported();
  (narrows ? plain(halves_to_bytes) : plain(bytes_to_halves)).emit(statement, options);
}

}  // namespace
}  // namespace packed_conversions

U32 byte_float_as_half(U32 byte, bool is_e4m3) noexcept {
  return packed_conversions::byte_to_f16({is_e4m3, false}, byte);
}

bool decode_packed_conversion(Statement& statement) {
  if (statement.opcode() != "cvt") return false;
  const auto format = statement.take_one_of({"pack", "tf32", "e4m3x2", "e5m2x2"});
  if (!format) return false;
  if (*format == 0) {
    packed_conversions::emit_pack(statement);
  } else if (*format == 1) {
    packed_conversions::emit_tf32(statement);
  } else {
    packed_conversions::emit_bytes(statement, *format == 2);
  }
  return true;
}

}  // namespace misfire::ptx
