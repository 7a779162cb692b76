// Loaded code: the objects behind the handles of modules, libraries, their kernels, and links.
#pragma once

#include "code/jit_options.h"
#include "memory/memory.h"

#include <misfire/detail/demangle.h>
#include <misfire/ptx/program.h>

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace misfire::fake {

using Symbol = ptx::Program::Symbol;
using ProgramPointer = std::shared_ptr<const ptx::Program>;

/// What a program has set on a kernel.
struct Settings {
  std::optional<int> dynamic_shared_bytes;
  std::optional<int> carveout_percent;  ///< -1 for no preference
  std::optional<CUfunc_cache> cache;
  /// The blocks that a cluster must have along each axis, or 0 for any number.
  std::array<std::optional<unsigned>, 3> cluster;
  std::optional<bool> allows_large_clusters;
  std::optional<CUclusterSchedulingPolicy> cluster_policy;
};

/// What the deprecated launches use.
struct PresetLaunch {
  ptx::Function::Threads block{1, 1, 1};
  unsigned shared_bytes = 0;
  /// These are set apart, so either may be the larger.
  std::vector<std::byte> parameters;
  std::size_t parameter_bytes = 0;
};

/// A program in one context.
struct Module {
  CUmodule handle = nullptr;
  CUcontext context = nullptr;
  CUlibrary library = nullptr;  ///< its owner, if it has one
  std::shared_ptr<ptx::Instance> instance;
  /// The allocations that end with it.
  std::vector<CUdeviceptr> variables;
  /// Those that have been looked up, by their symbols' indices.
  std::map<std::size_t, CUfunction> functions;
};

/// A library's kernel, which belongs to no context.
struct Kernel : std::enable_shared_from_this<Kernel> {
  CUkernel handle = nullptr;
  CUlibrary library = nullptr;
  std::string name;
  Symbol symbol;
  std::map<CUdevice, Settings> settings;
};

/// A program that gets a module in each context that uses it.
struct Library {
  CUlibrary handle = nullptr;
  /// Null if the image is bad. A driver loads lazily, so it says so only when the library is used.
  ProgramPointer program;
  CUresult refusal = CUDA_SUCCESS;
  std::string reason;
  /// Has no memory. It answers questions about kernels that come without a context.
  std::shared_ptr<ptx::Instance> unplaced;
  /// An entry outlives its module if the context is destroyed.
  std::map<CUcontext, CUmodule> modules;
  /// By their symbols' indices. All contexts share the managed variables.
  std::map<std::size_t, CUkernel> kernels;
  std::map<std::size_t, CUdeviceptr> managed;
};

struct Function : std::enable_shared_from_this<Function> {
  [[nodiscard]] const ptx::Function& declaration() const noexcept { return *symbol.function; }

  CUfunction handle = nullptr;
  CUcontext context = nullptr;
  CUdevice device = 0;
  CUmodule module = nullptr;
  std::string name;
  /// Keeps alive what `symbol` points to.
  std::shared_ptr<ptx::Instance> instance;
  Symbol symbol;
  /// These go before those of `kernel`, which is set if the module is a library's.
  Settings settings;
  std::shared_ptr<Kernel> kernel;
  PresetLaunch preset;
  /// False while it has only been enumerated.
  bool is_loaded = false;
  /// What the checks of its launches have cost so far.
  mutable std::uint64_t inspected_accesses = 0;
  mutable std::uint64_t foreseen_instructions = 0;
};

struct Link {
  CUlinkState handle = nullptr;
  JitOptions options;
  std::vector<std::string> texts;
  /// The names that no other input may define.
  std::set<std::string, std::less<>> defined;
  /// An input's failure after which the link cannot be completed.
  CUresult failure = CUDA_SUCCESS;
  /// Empty until the link is complete.
  std::string image;
};

/// Such as "kernel codec::lift<int>".
[[nodiscard]] inline std::string kernel_title(const std::string& symbol) {
  return "kernel " + text::short_kernel_name(symbol);
}

}  // namespace misfire::fake
