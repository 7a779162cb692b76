// Declarations of variables, parameters and registers.
#pragma once

#include <misfire/ptx/outline.h>

#include "loading/tokens.h"

namespace misfire::ptx {

/// Takes the next token if it names a state space.
[[nodiscard]] std::optional<Space> accept_space(Tokens& tokens);

/// Reads what follows the space, up to and including the semicolon.
[[nodiscard]] std::vector<Variable> read_variables(Tokens& tokens, Space space);

/// Reads a list in parentheses, if there is one.
[[nodiscard]] std::vector<Variable> read_parameters(Tokens& tokens);

/// A whole number of up to 32 bits.
[[nodiscard]] unsigned read_count(Tokens& tokens);

}  // namespace misfire::ptx
