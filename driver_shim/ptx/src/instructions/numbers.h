// What the arithmetic families share.
#pragma once

#include "instructions/lanewise.h"

#include <algorithm>

namespace misfire::ptx {

using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using S16 = std::int16_t;
using S32 = std::int32_t;
using S64 = std::int64_t;

template <class T>
inline constexpr unsigned kBitsOf = sizeof(T) * 8;

[[nodiscard]] inline unsigned bits_of(Type type) noexcept { return static_cast<unsigned>(size_of(type)) * 8; }

[[nodiscard]] constexpr U64 low_bits(unsigned count) noexcept {
  return count >= 64 ? ~U64{0} : (U64{1} << count) - 1;
}

/// The low `count` bits, of which there is at least one, as a number.
[[nodiscard]] constexpr S64 extended(U64 bits, unsigned count, bool has_sign) noexcept {
  return has_sign ? static_cast<S64>(bits << (64 - count)) >> (64 - count)
                  : static_cast<S64>(bits & low_bits(count));
}

/// The nearest value that fits in `count` bits, up to 32.
[[nodiscard]] constexpr S64 saturated(S64 value, unsigned count, bool has_sign) noexcept {
  const auto most = static_cast<S64>(low_bits(has_sign ? count - 1 : count));
  return std::clamp(value, has_sign ? -most - 1 : 0, most);
}

/// A small struct, as an instruction's options and back.
template <class Form>
[[nodiscard]] Options options_of(Form form) noexcept {
  return {std::bit_cast<U32>(form)};
}

template <class Form>
[[nodiscard]] Form form_of(Options options) noexcept {
  return std::bit_cast<Form>(options.bits);
}

/// Gives `choose(T{})`, where T is the unsigned integer of the type's size: 16, 32 or 64 bits.
template <class Choose>
[[nodiscard]] Lanewise by_size(const Statement& statement, Type type, Choose choose) {
  switch (size_of(type)) {
    case 2: return choose(U16{});
    case 4: return choose(U32{});
    case 8: return choose(U64{});
    default: statement.unsupported();
  }
}

/// The same, where T also has the type's sign.
template <class Choose>
[[nodiscard]] Lanewise by_integer(const Statement& statement, Type type, Choose choose) {
  if (!is_integer(type)) statement.unsupported();
  return by_size(statement, type,
                 [&]<class T>(T) { return is_signed(type) ? choose(std::make_signed_t<T>{}) : choose(T{}); });
}

/// Without a branch, which the compiler would otherwise keep around floating-point work.
template <class T>
[[nodiscard]] constexpr T pick(bool condition, T if_true, T if_false) noexcept {
  using Bits = std::conditional_t<sizeof(T) == 8, U64, U32>;
  const Bits mask = Bits{0} - Bits{condition};
  return std::bit_cast<T>((std::bit_cast<Bits>(if_true) & mask) | (std::bit_cast<Bits>(if_false) & ~mask));
}

/// Holds any product of two T.
template <class T>
using Doubled = std::conditional_t<
    std::is_signed_v<T>,
    std::conditional_t<sizeof(T) == 2, S32, std::conditional_t<sizeof(T) == 4, S64, __int128_t>>,
    std::conditional_t<sizeof(T) == 2, U32, std::conditional_t<sizeof(T) == 4, U64, __uint128_t>>>;

template <class T>
[[nodiscard]] constexpr Doubled<T> whole_product(T a, T b) noexcept {
  return static_cast<Doubled<T>>(a) * static_cast<Doubled<T>>(b);
}

template <class T>
[[nodiscard]] constexpr T high_product(T a, T b) noexcept {
  return static_cast<T>(whole_product(a, b) >> kBitsOf<T>);
}

/// Emits an instruction whose operands have these types, for a function that takes them as plain bits. Only
/// the real type gives a literal its meaning.
inline void emit_typed(Statement& statement, const Lanewise& meaning, std::initializer_list<Type> types,
                       Options options = {}) {
  Lanewise{meaning.handler, meaning.function, {types.begin(), meaning.types.size()}}.emit(statement, options);
}

/// Takes .u32 or .s32, and gives whether it was the second.
[[nodiscard]] inline bool take_word_sign(Statement& statement) {
  const Type type = statement.take_type();
  if (type != Type::u32 && type != Type::s32) statement.invalid("expected .u32 or .s32");
  return type == Type::s32;
}

/// Takes .clamp or .wrap, and gives whether it was the first.
[[nodiscard]] inline bool take_clamp(Statement& statement) {
  const auto mode = statement.take_one_of({"clamp", "wrap"});
  if (!mode) statement.invalid("expected .clamp or .wrap");
  return *mode == 0;
}

/// For an instruction with one type, no options and plain operands.
struct Choice {
  std::string_view opcode;
  Lanewise (*choose)(Statement& statement, Type type);
};

/// Gives false if the opcode is not among the choices.
[[nodiscard]] inline bool emit_chosen(Statement& statement, std::span<const Choice> choices) {
  for (const auto& [opcode, choose] : choices) {
    if (opcode != statement.opcode()) continue;
    choose(statement, statement.take_type()).emit(statement);
    return true;
  }
  return false;
}

}  // namespace misfire::ptx
