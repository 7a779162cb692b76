// The files through which the command and the drop-in talk. Both come from one build, and nothing keeps the
// files.
//
// Each run has a folder. The command writes its orders there, and each process that calls the driver adds a
// journal. A journal is a mapped file, so it is whole however its process ends.
#pragma once

#include <misfire/host_read_checks.h>

#include <climits>
#include <cstdint>
#include <optional>

namespace misfire::detail {

inline constexpr const char* kRunFolderVariable = "MISFIRE_RUN_FOLDER";
/// Names the empty folder that the run has to itself.
inline constexpr const char* kOwnFolderVariable = "MISFIRE_DIR";
inline constexpr const char* kOrdersFile = "orders";
/// An empty file. A process that cannot record something removes it, which needs no room on the disk.
inline constexpr const char* kWholeRecordFile = "whole";

/// The drop-in depends on a library of this name, so the dynamic linker looks there for what the drop-in
/// lacks. It is a link to the real driver, or else a library of refusals.
inline constexpr const char* kFallbackLibrary = "libmisfire-fallback.so";

/// The text of the plan follows it.
struct Orders {
  /// Which calls go into the journal.
  enum class Calls : std::uint8_t { none, near_faults, all };

  std::uint64_t size = sizeof(Orders);
  Calls calls = Calls::none;
  bool skips_kernels = false;
  bool tolerates_overruns = false;
  HostReadChecks host_read_checks = HostReadChecks::filled_pages;
  /// Whether only the calls in a marked span are failed and recorded.
  bool waits_for_span = false;
  /// The number of the recorded call before which it is to become a snapshot, or 0.
  std::uint64_t stops_at = 0;
  std::uint64_t kernel_budget = 0;
  /// The run's share of the processors.
  unsigned kernel_threads = 0;
  /// Empty for the fake's default.
  std::optional<std::uint64_t> kernel_checks;
  std::uint64_t fatal_call_limit = 0;
  /// Either may be empty.
  char real_driver[PATH_MAX]{};
  char trace_file[PATH_MAX]{};
};

}  // namespace misfire::detail
