// Cubins: the ELF files that hold a GPU's machine code.
#pragma once

#include <misfire/ptx/error.h>

#include <string>
#include <string_view>

namespace misfire::ptx {

/// PTX with the cubin's variables, and with an empty kernel of the same signature for each of its own. Reads
/// nothing outside `image`.
[[nodiscard]] Result<std::string> declarations_of_cubin(std::string_view image, unsigned architecture);

}  // namespace misfire::ptx
