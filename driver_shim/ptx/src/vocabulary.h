// The instruction and type names of the PTX ISA.
#pragma once

#include <cstddef>
#include <string_view>

namespace misfire::ptx {

/// Whether a word such as "ld.global.u32" starts with the name of an instruction.
[[nodiscard]] bool is_instruction(std::string_view word) noexcept;

/// The size of a type such as ".u32", or 0 if the directive names no type that a parameter can have.
[[nodiscard]] std::size_t size_of_type(std::string_view directive) noexcept;

}  // namespace misfire::ptx
