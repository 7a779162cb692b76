// An instruction's operands, as written.
#pragma once

#include "loading/literal.h"

namespace misfire::ptx {

struct Operand {
  enum class Kind : std::uint8_t {
    name,  ///< plus `literal`, for a variable; `_` is a name too
    literal,
    address,  ///< `[name + literal]`, where the name may be empty. A texture's coordinates are in `parts`.
    element,  ///< `name[index]`, with the index in `parts`
    vector,   ///< `{parts}`
    pair,     ///< `a|b`
    list      ///< `(parts)`, in a call
  };

  Kind kind = Kind::name;
  bool is_negated = false;
  bool has_offset = false;  ///< even one of 0
  std::string_view name;
  Literal literal;
  /// Which element of a vector register it is, if `name` does not say.
  std::optional<unsigned> component;
  std::vector<Operand> parts;
};

/// Reads up to and including the semicolon.
[[nodiscard]] std::vector<Operand> read_operands(Tokens& tokens, bool has_lists);

}  // namespace misfire::ptx
