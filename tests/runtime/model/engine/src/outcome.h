// The model's errors. They share no code with the runtime's, which are compared by structure.
#pragma once

#include <misfire/runtime/error.h>

#include <optional>
#include <stdexcept>
#include <string>

namespace misfire::model {

/// Ends a run: the runtime did something that the model does not allow.
struct Disagreement : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Failure {
  ErrorKind kind;
  /// The kinds, calls, codes and nesting, without the prose.
  std::string shape;
};

/// Empty for success.
using Outcome = std::optional<Failure>;

[[nodiscard]] Failure plain_failure(ErrorKind kind);
[[nodiscard]] Failure driver_failure(std::string_view call, CUresult code);
[[nodiscard]] Failure poisoned_by(const Failure& cause);
[[nodiscard]] Failure completion_failure(const Failure& primary, const Failure& wait);
/// The selection for uncertain completion when no wait was possible.
[[nodiscard]] Failure select_without_wait(const Failure& primary);
/// Whichever failed, or ResourceReleaseFailed if both did.
[[nodiscard]] Outcome then_release(const Outcome& primary, const Outcome& release);

[[nodiscard]] Failure observe(const Error& error);

template <class T>
[[nodiscard]] Outcome observe(const Result<T>& result) {
  return result ? Outcome{} : observe(result.error());
}

/// Throws a Disagreement unless they are the same.
void agree(std::string_view what, const Outcome& actual, const Outcome& predicted);
void agree(std::string_view what, std::uint64_t actual, std::uint64_t predicted);

}  // namespace misfire::model
