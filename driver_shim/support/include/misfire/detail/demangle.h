// The declarations behind C++ symbols.
#pragma once

#include <optional>
#include <string>

namespace misfire::text {

/// Such as "void codec::lift<int>(int*)". Empty if the symbol is not that of a C++ function or variable.
[[nodiscard]] std::optional<std::string> demangle(const std::string& symbol);

/// Such as "codec::lift<int>". Any other symbol stays as it is, but for a suffix after a '.' or a '@'.
[[nodiscard]] std::string readable_name(std::string symbol);

/// For a message: the readable name of a C++ kernel. A long one loses its template arguments, and then its
/// outer scopes. Any other text stays as it is.
[[nodiscard]] std::string short_kernel_name(const std::string& symbol);

}  // namespace misfire::text
