// The forms of the instructions, up to sm_90a.
#pragma once

#include <span>
#include <string_view>

namespace misfire::ptx {

/// Each field is a list with spaces between its items. In `modifiers` and `types` an item gives choices, as
/// `a|b`, and `$name` stands for those of `choices_named`.
struct Form {
  std::string_view opcodes;
  /// In any order. One that ends with `?` may be left out, and of one with `*` any number may be chosen.
  std::string_view modifiers;
  /// In this order.
  std::string_view types;
  /// Each is a type's name; `1`, `2` or `3` for one of `types`; `wide` for twice the first; `address`;
  /// `label`; or `any`. Marks may follow:
  ///   =  it is written               +  the register may be wider     *  it has as many elements as .v2 or
  ///   .v4 says ?  it may be left out          &  it may be a variable's name   %  it may be a special
  ///   register
  std::string_view operands;
};

/// An instruction that has any form here has all of its forms here. The first that fits counts.
[[nodiscard]] std::span<const Form> forms() noexcept;
[[nodiscard]] std::string_view choices_named(std::string_view name) noexcept;

}  // namespace misfire::ptx
