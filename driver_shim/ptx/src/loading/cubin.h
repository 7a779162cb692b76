// Cubins: the ELF files that hold a GPU's machine code.
#pragma once

#include <misfire/ptx/error.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace misfire::ptx {

/// The start of a 64-bit little-endian ELF file.
inline constexpr std::string_view kCubinMagic = "\177ELF\2\1\1";

/// As its header gives it.
[[nodiscard]] std::uint64_t size_of_cubin(const char* start) noexcept;

/// PTX with the cubin's variables, and with an empty kernel of the same signature for each of its own. Reads
/// nothing outside `image`.
[[nodiscard]] Result<std::string> declarations_of_cubin(std::string_view image, unsigned architecture);

}  // namespace misfire::ptx
