// The other parts of the Misfire that this library belongs to.
#pragma once

#include <misfire/control.h>

#include <filesystem>

namespace misfire::detail {

/// The kit looks for this. Throws std::runtime_error if the process has a libcuda that is not Misfire's.
[[nodiscard, gnu::visibility("default")]] const misfire_control& redirected_control();

[[nodiscard]] std::filesystem::path find_command();

}  // namespace misfire::detail
