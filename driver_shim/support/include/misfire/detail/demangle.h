// The declarations behind C++ symbols.
#pragma once

#include <optional>
#include <string>

namespace misfire::text {

/// Such as "void codec::lift<int>(int*)". Empty if the symbol is not that of a C++ function or variable.
[[nodiscard]] std::optional<std::string> demangle(const std::string& symbol);

}  // namespace misfire::text
