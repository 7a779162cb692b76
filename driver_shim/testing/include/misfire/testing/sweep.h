// Fails every driver call of a callable in turn, in this process.
#pragma once

#include <misfire/sweep_report.h>
#include <misfire/testing/back_end.h>

#ifdef MISFIRE_REDIRECT
#include <cuda_runtime_api.h>
#endif

#include <concepts>
#include <functional>
#include <limits>
#include <optional>
#include <type_traits>

namespace misfire {

struct SweepOptions {
  /// With 2, each fault is also followed by each fault in the clean-up that it caused.
  unsigned depth = 1;
  /// How many of a call site's first calls are failed, besides its last.
  std::size_t per_site = std::numeric_limits<std::size_t>::max();
  BackEnd back_end;
  /// Called before each run. A crash takes the whole test program with it; printing the plan shows the cause.
  std::function<void(const Plan&)> on_run;
};

namespace detail {

struct CallableResult {
  bool succeeded = true;
  /// Whether its value is that of the first run. Empty if values cannot be compared.
  std::optional<bool> is_usual;
};

[[nodiscard]] SweepReport sweep_callable(const std::function<CallableResult(Driver)>& callable,
                                         const SweepOptions& options);

/// What a callable gives that only says whether it has succeeded.
struct NoValue {};

template <class Type>
inline constexpr bool kIsResultCode = std::is_same_v<Type, CUresult>;
#ifdef MISFIRE_REDIRECT
template <>
inline constexpr bool kIsResultCode<cudaError_t> = true;
#endif

/// Calls it, and gives an optional that is empty if it reported an error.
template <class Callable, class... Arguments>
auto value_from(Callable& callable, Arguments... arguments) {
  using Returned = std::remove_cvref_t<std::invoke_result_t<Callable&, Arguments...>>;
  const auto call = [&] { return callable(std::move(arguments)...); };
  const auto status = [](bool succeeded) { return succeeded ? std::optional{NoValue{}} : std::nullopt; };
  if constexpr (std::is_void_v<Returned>) {
    call();
    return status(true);
  } else if constexpr (std::is_same_v<Returned, bool>) {
    return status(call());
  } else if constexpr (kIsResultCode<Returned>) {
    return status(call() == Returned{});
  } else if constexpr (!requires(Returned result) { result.has_value(); }) {
    return std::optional<Returned>{call()};
  } else if constexpr (std::is_void_v<typename Returned::value_type>) {
    return status(call().has_value());
  } else {
    Returned result = call();
    // NOLINTNEXTLINE(bugprone-optional-value-conversion): it may as well be an expected.
    return result.has_value() ? std::optional<typename Returned::value_type>{std::move(*result)}
                              : std::nullopt;
  }
}

/// Remembers the first value that it is shown.
template <class Value>
class FirstValue {
 public:
  CallableResult compare(Value value) {
    if constexpr (std::equality_comparable<Value>) {
      if (first_) return {true, value == *first_};
      first_.emplace(std::move(value));
      return {true, true};
    }
    return {};
  }

 private:
  std::optional<Value> first_;
};

}  // namespace detail

/// Runs `callable(driver)` twice without faults, then once for each way in which each of its calls can fail:
/// before it takes effect, after, and with a device fault. Each run has a new fake.
///
/// The callable reports an error by throwing, or by returning `false`, a failing `CUresult`, or an empty
/// optional or expected. Any other value is compared with the clean run's, if it has `==`.
///
/// With misfire::redirect the process's own calls are failed too. The callable then needs no parameter, and a
/// failing `cudaError_t` is an error as well.
///
/// If no fault fires in any run, the sweep has tested nothing, and the report says so in `unjudged`.
template <class Callable>
[[nodiscard]] SweepReport sweep(Callable&& callable, const SweepOptions& options = {}) {
  if constexpr (std::invocable<Callable&, Driver>) {
    const auto run = [&](const Driver& driver) { return detail::value_from(callable, Driver{driver}); };
    detail::FirstValue<typename std::invoke_result_t<decltype(run), Driver>::value_type> first;
    return detail::sweep_callable(
        [&](const Driver& driver) {
          auto value = run(driver);
          return value ? first.compare(std::move(*value)) : detail::CallableResult{false};
        },
        options);
  } else {
    return sweep([&](const Driver& /*driver*/) { return callable(); }, options);
  }
}

}  // namespace misfire
