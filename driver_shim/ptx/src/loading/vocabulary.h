// The instruction, type and space names of the PTX ISA.
#pragma once

#include <misfire/ptx/outline.h>

#include <cstddef>
#include <optional>
#include <string_view>

namespace misfire::ptx {

/// Whether a word such as "ld.global.u32" starts with the name of an instruction.
[[nodiscard]] bool is_instruction(std::string_view word) noexcept;

/// These take the name without its dot.
[[nodiscard]] std::optional<Type> type_named(std::string_view name) noexcept;
[[nodiscard]] std::optional<Space> space_named(std::string_view name) noexcept;

[[nodiscard]] std::string_view name_of(Type type) noexcept;
/// In bytes. A predicate counts as one.
[[nodiscard]] std::size_t size_of(Type type) noexcept;

[[nodiscard]] constexpr bool is_signed(Type type) noexcept { return type >= Type::s8 && type <= Type::s64; }
[[nodiscard]] constexpr bool is_float(Type type) noexcept { return type >= Type::f16 && type <= Type::f64; }
[[nodiscard]] constexpr bool is_untyped(Type type) noexcept { return type >= Type::b8 && type <= Type::b128; }
/// No variable can be declared with one of these.
[[nodiscard]] constexpr bool is_only_for_instructions(Type type) noexcept {
  return type == Type::u16x2 || type == Type::s16x2 || (type >= Type::bf16 && type <= Type::tf32);
}
/// Untyped bits count, and packed pairs do not.
[[nodiscard]] constexpr bool is_integer(Type type) noexcept {
  return type >= Type::b8 && type <= Type::s64 && type != Type::b128;
}

}  // namespace misfire::ptx
