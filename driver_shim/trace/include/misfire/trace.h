// The layer that records calls.
#pragma once

#include <misfire/driver.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace misfire {

/// One member of a structure that an argument points at.
struct TraceField {
  std::string_view name;
  Parameter::Kind kind{};
  std::uint64_t bits = 0;
};

/// One argument as plain data. `info(entry).parameters` has its name, type and kind.
struct TraceArgument {
  static constexpr std::size_t kMaxText = 256;

  /// As `Call::bits` gives them: for an output, the value written. Empty for a structure, and for an output
  /// that was null or whose call failed.
  std::optional<std::uint64_t> bits;
  /// The first `kMaxText` bytes of a string that is not null.
  std::string text;
  bool truncated = false;
  /// For the description of a 2D or 3D copy, an array or a launch.
  std::vector<TraceField> fields;
};

/// A call that has returned. It points at none of the caller's data, apart from the literals in `site`.
struct TraceRecord {
  std::uint64_t sequence = 0;  ///< from 1, in the order in which calls began
  unsigned thread = 0;         ///< from 1, in the order in which threads appear in the trace
  Entry entry{};
  CUresult result = CUDA_SUCCESS;
  /// The code that an injector below gave this call or arranged for its work. CUDA_SUCCESS for a call that
  /// only meets an earlier fault.
  CUresult injected = CUDA_SUCCESS;
  CallSite site;
  std::chrono::steady_clock::time_point start;
  std::chrono::nanoseconds duration{};
  std::string kernel;                  ///< the kernel that it launches or looks up, if known
  std::optional<std::uint64_t> bytes;  ///< how much it allocates, copies or fills
  std::optional<CUstream> stream;      ///< the stream that it names
  std::vector<TraceArgument> arguments;
};

/// One line in the manner of strace, with outputs in brackets and without times:
///
///     7 [1] cuMemAlloc(dptr=[?], bytesize=64) = CUDA_ERROR_OUT_OF_MEMORY (2) (injected) at upload.cpp:41
[[nodiscard]] std::string to_string(const TraceRecord& record);
std::ostream& operator<<(std::ostream& stream, const TraceRecord& record);

/// Gives `sink` each call as it returns, on the caller's thread. Sinks run concurrently when calls do, and
/// must not throw. Put the trace above an injector to see what the program sees, and below to see what the
/// driver does. The result owns the sink, and a record is valid only until the sink returns.
[[nodiscard]] Driver trace(Driver next, std::function<void(const TraceRecord&)> sink);

/// Keeps every record in memory. Copies share the log, and `driver()` keeps it alive. Safe to use from any
/// thread.
class TraceLog {
 public:
  /// Starts an empty log over `next`, which it keeps alive.
  explicit TraceLog(Driver next);

  /// The table whose calls are recorded.
  [[nodiscard]] const Driver& driver() const noexcept { return driver_; }

  /// The calls that have returned, in the order in which they began.
  [[nodiscard]] std::vector<TraceRecord> records() const;

  /// Forgets the records. Sequence and thread numbers go on.
  void clear();

 private:
  struct Records;

  std::shared_ptr<Records> records_;
  Driver driver_;
};

}  // namespace misfire
