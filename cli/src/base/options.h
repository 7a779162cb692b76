// What the command line asks for.
#pragma once

#include <misfire/host_read_checks.h>
#include <misfire/plan.h>

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace misfire::cli {

/// In an argument or a compared path, this stands for an empty folder that each run has to itself.
inline constexpr std::string_view kOwnFolder = "{dir}";

/// The names of `HostReadChecks`, in their order.
inline constexpr std::array<std::string_view, 3> kHostReadChecks{"none", "filled-pages", "all-pages"};
[[nodiscard]] inline std::string name_of(HostReadChecks checks) {
  return std::string{kHostReadChecks.at(static_cast<std::size_t>(checks))};
}

/// The default of --kernel-checks in a sweep's clean run.
inline constexpr std::uint64_t kSweptKernelChecks = 20'000'000;

struct ReportOptions {
  std::vector<std::string> files;
  std::vector<std::string> suppressions;
  std::string new_suppressions;
};

/// What `run` and `sweep` share.
struct ProgramOptions {
  std::vector<std::string> command;
  bool uses_real_driver = false;
  /// Whether the program gets Misfire's libcudart in place of NVIDIA's.
  bool replaces_cudart = true;
  Plan plan;
  /// Whether only the calls in the span that the program marks are failed.
  bool is_marked = false;
  bool skips_kernels = false;
  bool tolerates_overruns = false;
  bool allows_aborts = false;
  bool checks_leaks = false;
  std::optional<std::uint64_t> kernel_budget;
  std::optional<std::uint64_t> kernel_checks;
  std::optional<HostReadChecks> host_read_checks;
  std::optional<std::chrono::nanoseconds> timeout;
  std::string input_file;
  ReportOptions reports;
};

struct RunOptions {
  ProgramOptions program;
  std::string trace_file;
};

struct SweepOptions {
  ProgramOptions program;
  std::vector<std::string> compared;
  unsigned jobs = 1;
  std::size_t per_site = 4;
  unsigned depth = 1;
  bool every_effect = false;
  bool forks = true;
  std::size_t shard = 1;
  std::size_t shard_count = 1;
};

}  // namespace misfire::cli
