// Runs one stage of a pipeline: timed, untimed, or merely submitted.
//
// All three first pass the gate. On a poisoned context the work does not run; otherwise the context is
// current while it does. The gate is not held meanwhile, so the work may use the runtime.
//
// Work that fails goes through `Context::synchronize_then_error` before the helper returns, so whatever the
// callable captured is still alive during the wait. Work that throws is waited for too.
#pragma once

#include <misfire/runtime/stream.h>
#include <misfire/runtime/try.h>

#include <chrono>
#include <concepts>
#include <optional>

namespace misfire {

struct StageOptions {
  /// Setting MISFIRE_DISABLE_STAGE_TIMINGS, to anything but "" or "0", turns timing off everywhere.
  Timing timing = Timing::on;
  /// The name of a ProfilerRange around the stage, or null for none.
  const char* range = nullptr;
};

/// What a stage's work returned, and the time that `run_stage` measured.
template <class T>
struct StageOutput {
  T value;
  std::chrono::microseconds elapsed;
};

namespace detail {

template <class Work>
using WorkValue = typename std::invoke_result_t<Work&>::value_type;

template <class Work>
concept WorkWithValue =
    std::same_as<std::invoke_result_t<Work&>, Result<WorkValue<Work>>> && !std::is_void_v<WorkValue<Work>>;

/// Work that returns a Status, and leaves the value of `work` in `value`.
template <class Work>
auto keeping_value(Work& work, std::optional<WorkValue<Work>>& value) {
  return [&]() -> Status {
    value.emplace(MISFIRE_TRY(work()));
    return {};
  };
}

}  // namespace detail

/// Runs `work`, which submits to `stream`, and waits for that stream. Gives the stream's device time, rounded
/// up and at least 1; with timing off, 0. A stage on the default stream waits for the whole context.
[[nodiscard]] Result<std::chrono::microseconds> run_stage(const Stream& stream,
                                                          detail::FunctionRef<Status()> work,
                                                          const StageOptions& options = {});

/// Runs a stage on the default stream.
[[nodiscard]] inline Result<std::chrono::microseconds> run_stage(const Context& context,
                                                                 detail::FunctionRef<Status()> work,
                                                                 const StageOptions& options = {}) {
  return run_stage(Stream::default_of(context), work, options);
}

/// Runs `work`, on any stream of the context, and does not wait if it succeeds. The caller must keep what
/// the work uses alive until a wait.
[[nodiscard]] Status submit_stage_without_waiting(const Context& context, detail::FunctionRef<Status()> work,
                                                  const char* range = nullptr);

// The same three for work that returns a Result with a value. If the stage fails after the work has
// succeeded, the value is destroyed only once the work is complete or the context is poisoned.

template <detail::WorkWithValue Work>
[[nodiscard]] Result<StageOutput<detail::WorkValue<Work>>> run_stage(const Stream& stream, Work&& work,
                                                                     const StageOptions& options = {}) {
  std::optional<detail::WorkValue<Work>> value;
  const auto elapsed = MISFIRE_TRY(run_stage(stream, detail::keeping_value(work, value), options));
  return StageOutput<detail::WorkValue<Work>>{std::move(*value), elapsed};
}

template <detail::WorkWithValue Work>
[[nodiscard]] Result<StageOutput<detail::WorkValue<Work>>> run_stage(const Context& context, Work&& work,
                                                                     const StageOptions& options = {}) {
  return run_stage(Stream::default_of(context), work, options);
}

template <detail::WorkWithValue Work>
[[nodiscard]] Result<detail::WorkValue<Work>> submit_stage_without_waiting(const Context& context,
                                                                           Work&& work,
                                                                           const char* range = nullptr) {
  std::optional<detail::WorkValue<Work>> value;
  MISFIRE_TRY(submit_stage_without_waiting(context, detail::keeping_value(work, value), range));
  return std::move(*value);
}

}  // namespace misfire
