// Finds the mistakes for which a driver's compiler refuses PTX.
#pragma once

#include <misfire/ptx/outline.h>

namespace misfire::ptx {

/// Gives the first mistake, with its line: a name that is undeclared or declared twice, an instruction with
/// the wrong modifiers or operands, a feature too new for the header, or too much of a state space.
///
/// The target must be sm_90a or older. Where it does not know a rule or the version, it lets the text pass,
/// and passing does not mean that the kernels can be run. Its time is linear in the text. Safe to call from
/// any thread.
[[nodiscard]] Result<void> check(const Outline& outline);

}  // namespace misfire::ptx
