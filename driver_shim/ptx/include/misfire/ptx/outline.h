// What loading a module has to know about its PTX, found without decoding any function.
#pragma once

#include <misfire/ptx/error.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace misfire::ptx {

inline constexpr int kMaxNesting = 256;
/// The newest PTX ISA whose rules are known, as 10 * major + minor. What is not understood in a newer one is
/// never called a mistake.
inline constexpr unsigned kNewestVersion = 90;
/// The most that a kernel's parameters may take up on any device.
inline constexpr std::size_t kMaxParameterBytes = 32764;

enum class Space : std::uint8_t { generic, global, constant, shared, local, param, reg };

// clang-format off
enum class Type : std::uint8_t {
  pred, b8, b16, b32, b64, b128, u8, u16, u32, u64, s8, s16, s32, s64, u16x2, s16x2,
  f16, f16x2, bf16, bf16x2, tf32, f32, f64, texref, samplerref, surfref
};
// clang-format on

enum class Linkage : std::uint8_t { internal, external, weak, visible };

/// A place in an initial value that holds an address, or some bytes of one.
struct Relocation {
  std::size_t offset = 0;
  std::size_t bytes = 0;
  std::string_view symbol;
  std::uint64_t addend = 0;
  unsigned shift = 0;
};

/// A variable, a parameter or a run of registers.
struct Variable {
  std::string_view name;
  Space space = Space::global;
  Type type = Type::b8;
  Linkage linkage = Linkage::internal;
  bool is_managed = false;
  bool is_array = false;
  std::uint32_t line = 0;
  unsigned vector = 1;
  std::size_t count = 0;  ///< for `%r<count>`; otherwise 0
  std::size_t size = 0;   ///< 0 for an array of unknown size
  std::size_t alignment = 1;
  std::size_t offset = 0;  ///< of a kernel's parameter, in its buffer
  /// The start of its initial value. The rest is zeros.
  std::vector<std::byte> initial;
  std::vector<Relocation> relocations;
};

/// A kernel or a device function.
struct Function {
  using Threads = std::array<unsigned, 3>;
  struct Clusters {
    std::optional<Threads> required_blocks;  ///< .reqnctapercluster
    std::optional<unsigned> most_blocks;     ///< .maxclusterrank
    bool are_explicit = false;               ///< .explicitcluster
    bool are_counted_by_grid = false;        ///< .blocksareclusters
  };

  std::string_view name;
  bool is_kernel = false;
  Linkage linkage = Linkage::internal;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  std::size_t parameter_bytes = 0;          ///< where the last parameter ends
  std::optional<Threads> most_threads;      ///< .maxntid
  std::optional<Threads> required_threads;  ///< .reqntid
  Clusters clusters;
  std::uint32_t line = 0;
  std::string_view body;        ///< the text between the outermost braces
  std::uint32_t body_line = 0;  ///< the line on which `body` starts, or 0 if there is none
};

struct Outline {
  [[nodiscard]] bool is_newer_than_known() const noexcept { return version > kNewestVersion; }

  unsigned version = 0;       ///< 10 * major + minor
  std::string_view target;    ///< such as "sm_90a"
  unsigned architecture = 0;  ///< the target's number
  std::uint32_t target_line = 0;
  std::vector<Function> functions;
  std::vector<Variable> variables;
  /// Functions that are declared, and perhaps defined elsewhere.
  std::vector<Function> declared;
  /// Each other name for a function, with that function's own.
  std::vector<std::pair<std::string_view, std::string_view>> aliases;
  /// The paths of the source files, by their numbers as they are written.
  std::unordered_map<std::string_view, std::string_view> files;
};

/// The result points into `text`. Of function bodies it checks only that braces match and that each
/// statement starts with an instruction of the ISA; `check` does the rest. Errors name their line. Safe to
/// call from any thread.
[[nodiscard]] Result<Outline> outline(std::string_view text);

}  // namespace misfire::ptx
