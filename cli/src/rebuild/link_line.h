// Turns a link with the static cudart into one with the shared cudart of the same toolkit.
#pragma once

#include "rebuild/response_files.h"

#include <optional>

namespace misfire::cli {

/// The linker's arguments, without response files. Gives nothing if there is nothing to change. The result
/// also finds the library when it runs. Throws `Failure` if the link cannot have the shared library.
[[nodiscard]] std::optional<Arguments> with_shared_cudart(const Arguments& arguments);

}  // namespace misfire::cli
