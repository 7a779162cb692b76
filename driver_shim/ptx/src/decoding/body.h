// Reads the statements of a function's body.
#pragma once

#include "decoding/code_builder.h"

namespace misfire::ptx {

/// Fills in the routine. Throws `Error`.
void decode_body(CodeBuilder& code, Program::Symbol function, Routine& routine);

}  // namespace misfire::ptx
