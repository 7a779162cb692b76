// Makes a small kernel for each form of an instruction.
#pragma once

#include "case.h"

#include <string_view>

namespace misfire::differential {

/// How far an approximate result may be from the recorded one. Either bound is enough.
struct Tolerance {
  std::uint64_t ulps = 0;
  float absolute = 0;  ///< for f32 only
};

struct Forms {
  /// PTX, in which `<a,b>` stands for a form with each of the choices, `=type` for a result and `$type` for
  /// an input. The type is one of `value_kind_named`, or F or T for the first or last one that the first
  /// instruction names.
  std::string_view pattern;
  Tolerance tolerance;
};

[[nodiscard]] std::vector<Case> cases_of(std::span<const Forms> table);

}  // namespace misfire::differential
