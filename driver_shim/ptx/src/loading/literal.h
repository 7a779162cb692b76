// Numbers in PTX text.
#pragma once

#include <misfire/ptx/outline.h>

#include "loading/tokens.h"

namespace misfire::ptx {

struct Literal {
  enum class Kind : std::uint8_t { integer, f32, f64 };

  Kind kind = Kind::integer;
  std::uint64_t bits = 0;

  /// As a value of the type: a number is converted for f32 and f64, and otherwise keeps its bits.
  [[nodiscard]] std::uint64_t as(Type type) const noexcept;
  /// A whole number does not suit a float's type, nor a float an integer's.
  [[nodiscard]] bool suits(Type type) const noexcept;
};

[[nodiscard]] std::optional<std::uint64_t> whole_number(std::string_view digits, int base = 10) noexcept;

/// Whether a name comes next. `WARP_SZ` is a number.
[[nodiscard]] bool is_at_name(const Tokens& tokens) noexcept;

/// One number, without a sign.
[[nodiscard]] Literal read_number(Tokens& tokens);

/// A number, or an expression of numbers.
[[nodiscard]] Literal read_literal(Tokens& tokens);

/// As `read_literal`, where `first` has been read already.
[[nodiscard]] Literal read_rest_of_literal(Tokens& tokens, Literal first);

/// The `+ 4` or `- 4` after a name, or else 0.
[[nodiscard]] std::uint64_t read_offset(Tokens& tokens);

}  // namespace misfire::ptx
