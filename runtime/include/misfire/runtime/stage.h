// Runs one stage of a pipeline: timed, untimed, or merely submitted.
//
// In all three, work that fails goes through `Context::synchronize_then_error` before the helper returns,
// so whatever the callable captured is still alive during the wait. Work that throws is waited for too.
// The gate is not held while the work runs.
#pragma once

#include <misfire/runtime/stream.h>

#include <chrono>

namespace misfire {

struct StageOptions {
  /// Setting MISFIRE_DISABLE_STAGE_TIMINGS, to anything but "" or "0", turns timing off everywhere.
  Timing timing = Timing::on;
  /// The name of an NVTX range around the stage, which costs next to nothing unless a profiler listens.
  const char* range = nullptr;
};

/// Runs `work`, which submits to `stream`, and waits for it. Gives the device time, rounded up and at
/// least 1; with timing off, 0.
[[nodiscard]] Result<std::chrono::microseconds> run_stage(const Stream& stream,
                                                          detail::FunctionRef<Status()> work,
                                                          const StageOptions& options = {});

/// The same on the default stream.
[[nodiscard]] inline Result<std::chrono::microseconds> run_stage(const Context& context,
                                                                 detail::FunctionRef<Status()> work,
                                                                 const StageOptions& options = {}) {
  return run_stage(Stream::default_of(context), work, options);
}

/// Runs `work`, on any stream of the context, and does not wait if it succeeds. The caller must keep what
/// the work uses alive until a wait.
[[nodiscard]] Status submit_stage_without_waiting(const Context& context, detail::FunctionRef<Status()> work,
                                                  const char* range = nullptr);

}  // namespace misfire
