// Cubins: the ELF files that hold a GPU's machine code.
#pragma once

#include <misfire/ptx/error.h>

#include <string>
#include <string_view>
#include <vector>

namespace misfire::ptx {

/// The PTX that the cubin carries for debuggers, if any. One more text has the variables that this lacks, and
/// an empty kernel of the same signature for each kernel that it lacks. Reads nothing outside `image`.
[[nodiscard]] Result<std::vector<std::string>> texts_of_cubin(std::string_view image, unsigned architecture);

}  // namespace misfire::ptx
