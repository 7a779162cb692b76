// Declarations of variables, parameters and registers.
#pragma once

#include <misfire/ptx/outline.h>

#include "loading/tokens.h"

namespace misfire::ptx {

/// Takes the next token if it names a linkage.
Linkage read_linkage(Tokens& tokens);
/// Reads up to and including the semicolon, if variables are declared here.
[[nodiscard]] std::optional<std::vector<Variable>> accept_variables(Tokens& tokens);
/// Reads the results, the name and the parameters that follow `.entry` or `.func`.
[[nodiscard]] Function read_prototype(Tokens& tokens, bool is_kernel);
/// A whole number of up to 32 bits.
[[nodiscard]] unsigned read_count(Tokens& tokens);

}  // namespace misfire::ptx
