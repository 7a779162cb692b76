// The drop-in and the real driver, as files. Each function throws `Failure`.
#pragma once

#include <filesystem>

namespace misfire::cli {

/// It lies at a fixed place relative to the command, in a build and once installed.
[[nodiscard]] std::filesystem::path find_dropin();

/// Gives the path of a library that lies beside the drop-in, and puts a link to it in the folder.
[[nodiscard]] std::filesystem::path link_library(const char* name, const std::filesystem::path& folder);

/// The libcuda.so.1 that a program would get without Misfire.
[[nodiscard]] std::filesystem::path find_real_driver();

/// The bytes of a drop-in in which the dynamic linker finds no entry point newer than the version.
[[nodiscard]] std::string dropin_as_of(const std::filesystem::path& dropin, int version);

}  // namespace misfire::cli
