// Reads a trace file a line at a time, so that its size does not matter.
#pragma once

#include <misfire/entry.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace misfire::cli {

/// What the program was told about its machine.
struct MachineFacts {
  std::optional<std::uint64_t> devices;
  std::optional<std::uint64_t> device_memory;
  std::optional<std::uint64_t> driver_version;
};

struct TracedCall {
  std::uint64_t line = 0;
  std::uint64_t process = 0;
  std::uint64_t sequence = 0;
  std::uint64_t thread = 0;
  std::string name;
  CUresult result = CUDA_SUCCESS;
  /// The fault that a rule arranged for the call's work.
  CUresult deferred = CUDA_SUCCESS;
  bool injected = false;
  /// Whether the header above it names the fake driver.
  bool on_fake = false;
  std::string site;
  std::string function;
  std::string kernel;
  std::uint64_t start_ns = 0;
  std::uint64_t duration_ns = 0;

  /// Work that is not ready is an answer, unless a rule made it up.
  [[nodiscard]] bool failed() const noexcept {
    return result != CUDA_SUCCESS && (result != CUDA_ERROR_NOT_READY || injected);
  }
};

struct TraceSummary {
  MachineFacts machine;
  std::vector<std::string> warnings;
};

/// Gives `take` each call and its line, which is a valid JSON object, in the order of the file. A line that
/// was cut off is left out with a warning. Throws `Failure` for any other damage.
[[nodiscard]] TraceSummary read_trace(const std::string& path,
                                      const std::function<void(TracedCall, std::string_view)>& take);

}  // namespace misfire::cli
