// The limits on a module's constants and on each kernel's static shared memory.
#pragma once

#include "loading/checks/body_check.h"

#include <span>

namespace misfire::ptx {

/// `usages` has one for each of the outline's functions. Throws `Error`.
void check_space_limits(const Outline& outline, std::span<const Usage> usages);

}  // namespace misfire::ptx
