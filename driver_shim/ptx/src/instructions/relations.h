// What a comparison asks.
#pragma once

#include "instructions/numbers.h"

namespace misfire::ptx {

/// The outcomes for which a comparison holds.
struct Relation {
  static constexpr std::uint8_t kLess = 1;
  static constexpr std::uint8_t kEqual = 2;
  static constexpr std::uint8_t kGreater = 4;
  static constexpr std::uint8_t kUnordered = 8;

  template <class T>
  [[nodiscard]] constexpr bool holds(T a, T b) const noexcept {
    return (outcomes & (a < b ? kLess : a == b ? kEqual : a > b ? kGreater : kUnordered)) != 0;
  }

  std::uint8_t outcomes = 0;
};

/// Takes a modifier such as .lt or .geu, for operands of that type.
[[nodiscard]] inline Relation take_relation(Statement& statement, Type type) {
  // Counted from 1, a name's place is its set of outcomes.
  auto index = statement.take_one_of({"lt", "eq", "le", "gt", "ne", "ge"});
  if (!index && is_float(type)) {
    index = statement.take_one_of({"num", "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"});
    if (index) *index += 6;
  }
  if (index) return {static_cast<std::uint8_t>(*index + 1)};
  constexpr Relation kUnsigned[] = {{Relation::kLess},
                                    {Relation::kLess | Relation::kEqual},
                                    {Relation::kGreater},
                                    {Relation::kGreater | Relation::kEqual}};
  if (!is_float(type) && !is_signed(type)) index = statement.take_one_of({"lo", "ls", "hi", "hs"});
  if (!index) statement.invalid("expected a comparison that suits the type");
  return kUnsigned[*index];
}

}  // namespace misfire::ptx
