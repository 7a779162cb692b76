#include "instructions/families.h"
#include "instructions/numbers.h"

namespace misfire::ptx {
namespace bit_fields {
namespace {

constexpr U32 kNotFound = ~U32{0};

// clang-format off
template <class T> U32 count_ones(T a) { return static_cast<U32>(std::popcount(a)); }
template <class T> U32 leading_zeros(T a) { return static_cast<U32>(std::countl_zero(a)); }
// clang-format on

template <class T, bool as_shift>
U32 find_top(T a) {
  const U32 zeros = leading_zeros(static_cast<std::make_unsigned_t<T>>(std::cmp_less(a, 0) ? ~a : a));
  if (zeros == kBitsOf<T>) return kNotFound;
  return as_shift ? zeros : kBitsOf<T> - 1 - zeros;
}

template <class T>
T reverse(T a) {
  U64 bits = __builtin_bswap64(a);
  bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
  bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
  bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
  return static_cast<T>(bits >> (64 - kBitsOf<T>));
}

U32 find_nth(U32 mask, U32 base, S32 offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : kNotFound;
  S64 left = std::abs(S64{offset});
  for (U32 place = base; place<32; offset> 0 ? ++place : --place) {
    if ((mask >> place & 1) != 0 && --left == 0) return place;
  }
  return kNotFound;
}

/// The GPU reads only the low byte of a position or a length, except in the 64-bit forms.
template <class T>
U32 field_number(U32 operand) {
  return sizeof(T) == 8 ? operand : operand & 0xff;
}

template <class T>
T extract(T a, U32 start, U32 length) {
  start = field_number<T>(start);
  length = field_number<T>(length);
  if (length == 0) return 0;
  if (start >= kBitsOf<T>) return static_cast<T>(std::cmp_less(a, 0) ? -1 : 0);
  return static_cast<T>(
      extended(static_cast<U64>(a >> start), std::min(length, kBitsOf<T>), std::is_signed_v<T>));
}

template <class T>
T insert(T field, T base, U32 start, U32 length) {
  start = field_number<T>(start);
  if (start >= kBitsOf<T>) return base;
  const U64 mask = low_bits(field_number<T>(length)) << start;
  return static_cast<T>((base & ~mask) | (U64{field} << start & mask));
}

template <bool clamps>
U32 limited(U32 count) {
  return clamps ? std::min(count, 32U) : count & 31;
}

template <bool clamps>
U32 make_mask(U32 start, U32 length) {
  return static_cast<U32>(low_bits(limited<clamps>(length)) << limited<clamps>(start));
}

template <bool clamps, bool has_sign>
U32 extend(U32 a, U32 length) {
  return limited<clamps>(length) == 0 ? 0 : static_cast<U32>(extended(a, limited<clamps>(length), has_sign));
}

U32 permute(U32 a, U32 b, U32 selectors) {
  const auto chosen = [&](U32 selector) {
    const U32 byte = pick((selector & 4) != 0, b, a) >> (selector & 3) * 8 & 0xff;
    return pick((selector & 8) != 0, (byte >> 7) * 0xff, byte);
  };
  return chosen(selectors) | chosen(selectors >> 4) << 8 | chosen(selectors >> 8) << 16 |
         chosen(selectors >> 12) << 24;
}

/// Each mode is four fixed sets of selectors, of which `c` picks one.
template <U64 selectors>
U32 permute_by_mode(U32 a, U32 b, U32 c) {
  return permute(a, b, static_cast<U32>(selectors >> (c & 3) * 16));
}

Lanewise permutation(Statement& statement) {
  static constexpr U32 (*kModes[])(U32, U32, U32) = {
      permute_by_mode<0x6543'5432'4321'3210>, permute_by_mode<0x0123'7012'6701'5670>,
      permute_by_mode<0x3333'2222'1111'0000>, permute_by_mode<0x3333'3222'3211'3210>,
      permute_by_mode<0x3210'2210'1110'0000>, permute_by_mode<0x3232'1010'3232'1010>};
  const auto mode = statement.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  return mode ? plain(kModes[*mode]) : fast<permute>();
}

Lanewise of_any_size(Statement& statement, Type type) {
  const std::string_view opcode = statement.opcode();
  if (size_of(type) < 4) statement.invalid("expected a type of 32 or 64 bits");
  return by_integer(statement, type, [&]<class T>(T) {
    using Bits = std::make_unsigned_t<T>;
    if (opcode == "popc") return fast<count_ones<Bits>>();
    if (opcode == "clz") return fast<leading_zeros<Bits>>();
    if (opcode == "brev") return plain(reverse<Bits>);
    if (opcode == "bfind") return plain(statement.take("shiftamt") ? find_top<T, true> : find_top<T, false>);
    return opcode == "bfe" ? fast<extract<T>>() : plain(insert<Bits>);
  });
}

Lanewise of_a_word(Statement& statement, Type type) {
  const std::string_view opcode = statement.opcode();
  if (!is_integer(type) || size_of(type) != 4) statement.invalid("expected an integer type of 32 bits");
  if (opcode == "prmt") return permutation(statement);
  if (opcode == "fns") return plain(find_nth);
  const bool clamps = take_clamp(statement);
  if (opcode == "bmsk") return plain(clamps ? make_mask<true> : make_mask<false>);
  if (is_signed(type)) return plain(clamps ? extend<true, true> : extend<false, true>);
  return plain(clamps ? extend<true, false> : extend<false, false>);
}

constexpr Choice kChoices[] = {{"popc", of_any_size},  {"clz", of_any_size}, {"brev", of_any_size},
                               {"bfind", of_any_size}, {"bfe", of_any_size}, {"bfi", of_any_size},
                               {"prmt", of_a_word},    {"fns", of_a_word},   {"bmsk", of_a_word},
                               {"szext", of_a_word}};

}  // namespace
}  // namespace bit_fields

bool decode_bit_field(Statement& statement) { return emit_chosen(statement, bit_fields::kChoices); }

}  // namespace misfire::ptx
