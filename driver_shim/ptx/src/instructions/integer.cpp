#include "instructions/families.h"
#include "instructions/numbers.h"

#include <cmath>

namespace misfire::ptx {
namespace integer {
namespace {

/// Arithmetic in this type wraps.
template <class T>
using Ring = std::conditional_t<sizeof(T) == 8, U64, U32>;

// clang-format off
template <class T> T add(T a, T b) { return static_cast<T>(static_cast<Ring<T>>(a) + static_cast<Ring<T>>(b)); }
template <class T> T subtract(T a, T b) { return static_cast<T>(static_cast<Ring<T>>(a) - static_cast<Ring<T>>(b)); }
template <class T> T multiply(T a, T b) { return static_cast<T>(Ring<T>{a} * b); }
template <class T> T multiply_add(T a, T b, T c) { return add(multiply(a, b), c); }
template <class T> T high_add(T a, T b, T c) { return add(high_product(a, b), c); }
template <class T> Doubled<T> whole_add(T a, T b, Doubled<T> c) { return add(whole_product(a, b), c); }
template <class T> T negate(T a) { return subtract(T{0}, a); }
template <class T> T absolute(T a) { return a < 0 ? negate(a) : a; }
template <class T> T least(T a, T b) { return a < b ? a : b; }
template <class T> T most(T a, T b) { return a > b ? a : b; }
template <class T> T distance_add(T a, T b, T c) { return add(subtract(most(a, b), least(a, b)), c); }
template <class T, T function(T, T)> T rectified(T a, T b) { return most(function(a, b), T{0}); }
// clang-format on

/// The GPU gives all ones for a division by zero, and for its remainder.
template <class T>
T divide(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? negate(a) : static_cast<T>(a / b);
}

template <class T>
T remainder(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? T{0} : static_cast<T>(a % b);
}

/// A double's quotient is close enough to be cut to the right one, and such divisions vectorise.
template <class T>
T divide_words(T a, T b) {
  const auto as_double = [](T value) {
    return std::is_signed_v<T> ? static_cast<double>(static_cast<S32>(value))
                               : static_cast<S32>(static_cast<U32>(value) ^ 0x80000000) + 0x1p31;
  };
  // This addition leaves a whole number in the low bits.
  const double quotient = std::trunc(as_double(a) / as_double(b)) + 0x1.8p52;
  return pick(b == 0, static_cast<T>(-1), static_cast<T>(std::bit_cast<U64>(quotient)));
}

template <class T>
T remainder_of_words(T a, T b) {
  return pick(
      b == 0, static_cast<T>(-1),
      static_cast<T>(static_cast<U32>(a) - static_cast<U32>(divide_words(a, b)) * static_cast<U32>(b)));
}

S32 add_saturating(S32 a, S32 b) { return static_cast<S32>(saturated(S64{a} + b, 32, true)); }
S32 subtract_saturating(S32 a, S32 b) { return static_cast<S32>(saturated(S64{a} - b, 32, true)); }
S32 high_add_saturating(S32 a, S32 b, S32 c) { return add_saturating(high_product(a, b), c); }

template <class T, T function(T, T)>
U32 in_pairs(U32 a, U32 b) {
  const auto half = [&](unsigned shift) {
    return U32{static_cast<U16>(function(static_cast<T>(a >> shift), static_cast<T>(b >> shift)))} << shift;
  };
  return half(0) | half(16);
}

struct Form24 {
  bool has_sign;
  bool is_high;
  bool saturates;
  bool unused = false;
};

S32 multiply24(U32 a, U32 b, Options options) {
  const auto form = form_of<Form24>(options);
  return static_cast<S32>(extended(a, 24, form.has_sign) * extended(b, 24, form.has_sign) >>
                          (form.is_high ? 16 : 0));
}

S32 multiply24_add(U32 a, U32 b, S32 c, Options options) {
  return (form_of<Form24>(options).saturates ? add_saturating : add<S32>)(multiply24(a, b, options), c);
}

struct DotForm {
  bool a_has_sign;
  bool b_has_sign;
  std::uint8_t a_bits;
  std::uint8_t b_start;
};

U32 dot_product(U32 a, U32 b, U32 c, Options options) {
  const auto form = form_of<DotForm>(options);
  for (unsigned index = 0; index < 32U / form.a_bits; ++index) {
    c += static_cast<U32>(extended(a >> index * form.a_bits, form.a_bits, form.a_has_sign) *
                          extended(b >> (form.b_start + index * 8), 8, form.b_has_sign));
  }
  return c;
}

bool take_saturation(Statement& statement, Type type) { return type == Type::s32 && statement.take("sat"); }

Lanewise sum(Statement& statement, Type type) {
  const bool adds = statement.opcode() == "add";
  if (adds && !is_integer(type)) return plain(in_pairs<U16, add<U16>>);
  if (take_saturation(statement, type)) return plain(adds ? add_saturating : subtract_saturating);
  if (!is_integer(type)) statement.unsupported();
  return by_size(statement, type, [&]<class T>(T) { return adds ? fast<add<T>>() : fast<subtract<T>>(); });
}

Lanewise product(Statement& statement, Type type) {
  const bool adds = statement.opcode() == "mad";
  if (statement.take("hi")) {
    if (adds && take_saturation(statement, type)) return plain(high_add_saturating);
    return by_integer(statement, type, [&]<class T>(T) {
      if constexpr (sizeof(T) == 4) {
        if (!adds) return fast<high_product<T>>();  // a division by a constant becomes this
      }
      return adds ? plain(high_add<T>) : plain(high_product<T>);
    });
  }
  if (statement.take("wide")) {
    return by_integer(statement, type, [&]<class T>(T) -> Lanewise {
      if constexpr (sizeof(T) < 8) return adds ? fast<whole_add<T>>() : fast<whole_product<T>>();
      statement.invalid(".wide needs a type of 16 or 32 bits");
    });
  }
  if (!statement.take("lo") || !is_integer(type))
    statement.invalid("expected .lo, .hi or .wide, and an integer type");
  return by_size(statement, type,
                 [&]<class T>(T) { return adds ? fast<multiply_add<T>>() : fast<multiply<T>>(); });
}

Lanewise extreme(Statement& statement, Type type) {
  const bool is_min = statement.opcode() == "min";
  if (type == Type::u16x2) return plain(is_min ? in_pairs<U16, least<U16>> : in_pairs<U16, most<U16>>);
  if (type == Type::s16x2 && statement.take("relu")) {
    return plain(is_min ? in_pairs<S16, rectified<S16, least<S16>>>
                        : in_pairs<S16, rectified<S16, most<S16>>>);
  }
  if (type == Type::s16x2) return plain(is_min ? in_pairs<S16, least<S16>> : in_pairs<S16, most<S16>>);
  if (type == Type::s32 && statement.take("relu")) {
    return plain(is_min ? rectified<S32, least<S32>> : rectified<S32, most<S32>>);
  }
  return by_integer(statement, type, [&]<class T>(T) { return is_min ? fast<least<T>>() : fast<most<T>>(); });
}

Lanewise division(Statement& statement, Type type) {
  return by_integer(statement, type, [&]<class T>(T) {
    const bool is_quotient = statement.opcode() == "div";
    if constexpr (sizeof(T) == 4)
      return is_quotient ? fast<divide_words<T>>() : fast<remainder_of_words<T>>();
    return plain(is_quotient ? divide<T> : remainder<T>);
  });
}

Lanewise sign_change(Statement& statement, Type type) {
  if (!is_signed(type)) statement.invalid("expected a signed type");
  return by_size(statement, type, [&]<class T>(T) {
    return statement.opcode() == "neg" ? fast<negate<T>>() : fast<absolute<std::make_signed_t<T>>>();
  });
}

Lanewise distance(Statement& statement, Type type) {
  return by_integer(statement, type, []<class T>(T) { return plain(distance_add<T>); });
}

bool take_high(Statement& statement) {
  const auto half = statement.take_one_of({"lo", "hi"});
  if (!half) statement.invalid("expected .lo or .hi");
  return *half == 1;
}

void emit_product24(Statement& statement) {
  const bool adds = statement.opcode() == "mad24";
  const Form24 form{take_word_sign(statement), take_high(statement), adds && statement.take("sat")};
  (adds ? plain(multiply24_add) : plain(multiply24)).emit(statement, options_of(form));
}

void emit_dot_product(Statement& statement) {
  DotForm form{take_word_sign(statement), take_word_sign(statement), 8, 0};
  if (statement.opcode() == "dp2a") {
    form.a_bits = 16;
    form.b_start = take_high(statement) ? 16 : 0;
  }
  plain(dot_product).emit(statement, options_of(form));
}

constexpr Choice kChoices[] = {{"add", sum},         {"sub", sum},        {"mul", product},
                               {"mad", product},     {"min", extreme},    {"max", extreme},
                               {"div", division},    {"rem", division},   {"sad", distance},
                               {"neg", sign_change}, {"abs", sign_change}};

}  // namespace
}  // namespace integer

bool decode_integer(Statement& statement) {
  const std::string_view opcode = statement.opcode();
  const std::optional<Type> type = statement.last_type();
  if (!type || !(is_integer(*type) || type == Type::u16x2 || type == Type::s16x2)) return false;
  if (opcode == "mul24" || opcode == "mad24") {
    integer::emit_product24(statement);
  } else if (opcode == "dp4a" || opcode == "dp2a") {
    integer::emit_dot_product(statement);
  } else {
    return emit_chosen(statement, integer::kChoices);
  }
  return true;
}

}  // namespace misfire::ptx
