// What `misfire build` and the library that it preloads agree on. That library has no C++ library, so nothing
// here may need one.
#pragma once

#include <cstdint>
#include <cstring>

namespace misfire::cli {

inline constexpr const char* kBuildHookLibrary = "libmisfire-build.so";
/// Takes the path of a tool, and then its words from the 0th on.
inline constexpr const char* kBuildStepCommand = "build-step";

/// The path of the misfire command.
inline constexpr const char* kCommandVariable = "MISFIRE_BUILD_COMMAND";
/// The id of the process whose words have been seen to already.
inline constexpr const char* kStartedVariable = "MISFIRE_BUILD_STARTED";
/// An empty file, which any step that has to do with CUDA removes.
inline constexpr const char* kIdleFileVariable = "MISFIRE_BUILD_IDLE";

enum class BuildTool : std::uint8_t { other, nvcc, linker };

/// A linker may have a target's prefix and a version's suffix. GCC's collect2 counts as one, which also
/// covers a linker that is linked statically and so takes no preloaded library.
[[nodiscard]] inline BuildTool tool_named(const char* path) noexcept {
  const char* const slash = std::strrchr(path, '/');
  const char* const name = slash != nullptr ? slash + 1 : path;
  if (std::strcmp(name, "nvcc") == 0) return BuildTool::nvcc;
  if (std::strcmp(name, "collect2") == 0 || std::strcmp(name, "mold") == 0) return BuildTool::linker;
  for (const char* ld = name; (ld = std::strstr(ld, "ld")) != nullptr; ++ld) {
    const bool is_word = (ld == name || ld[-1] == '-') && (ld[2] == '\0' || ld[2] == '.');
    if (is_word && std::strncmp(ld, "ld.so", 5) != 0) return BuildTool::linker;
  }
  return BuildTool::other;
}

}  // namespace misfire::cli
