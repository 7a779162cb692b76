// What loading a module has to know about its PTX, found without decoding any kernel.
#pragma once

#include <misfire/ptx/error.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace misfire::ptx {

inline constexpr int kMaxNesting = 256;
/// The newest PTX ISA that is understood, as 10 * major + minor.
inline constexpr unsigned kNewestVersion = 90;
/// The most that a kernel's parameters may take up on any device.
inline constexpr std::size_t kMaxParameterBytes = 32764;

struct Parameter {
  std::string_view name;
  std::size_t size = 0;
  std::size_t alignment = 1;
  std::size_t offset = 0;  ///< in the kernel's parameter buffer
};

struct Kernel {
  std::string_view name;
  std::vector<Parameter> parameters;
  std::size_t parameter_bytes = 0;  ///< where the last parameter ends
  std::string_view body;            ///< the text between the outermost braces
  std::uint32_t body_line = 0;      ///< the line on which `body` starts
};

struct Outline {
  unsigned version = 0;       ///< 10 * major + minor
  std::string_view target;    ///< such as "sm_90a"
  unsigned architecture = 0;  ///< the target's number
  std::vector<Kernel> kernels;
};

/// The result points into `text`. Of function bodies it checks only that braces match and that each
/// statement starts with an instruction of the ISA. Errors name their line. Safe to call from any thread.
[[nodiscard]] Result<Outline> outline(std::string_view text);

}  // namespace misfire::ptx
