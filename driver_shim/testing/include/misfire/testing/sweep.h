// Fails every driver call of a callable in turn, in this process.
#pragma once

#include <misfire/sweep_report.h>
#include <misfire/testing/back_end.h>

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
/// If no fault fires in any run, the sweep has tested nothing, and the report says so in `unjudged`.
template <class Callable>
[[nodiscard]] SweepReport sweep(Callable&& callable, const SweepOptions& options = {}) {
  using Returned = std::remove_cvref_t<std::invoke_result_t<Callable&, Driver>>;
  using detail::CallableResult;
  const auto run = [&](auto judge) {
    return detail::sweep_callable([&](const Driver& driver) { return judge(callable(Driver{driver})); },
                                  options);
  };

  if constexpr (std::is_void_v<Returned>) {
    return sweep([&](const Driver& driver) { return callable(Driver{driver}), true; }, options);
  } else if constexpr (std::is_same_v<Returned, bool>) {
    return run([](bool succeeded) { return CallableResult{succeeded}; });
  } else if constexpr (std::is_same_v<Returned, CUresult>) {
    return run([](CUresult code) { return CallableResult{code == CUDA_SUCCESS}; });
  } else if constexpr (!requires(Returned result) { result.has_value(); }) {
    detail::FirstValue<Returned> first;
    return run([&](Returned value) { return first.compare(std::move(value)); });
  } else if constexpr (std::is_void_v<typename Returned::value_type>) {
    return run([](const Returned& result) { return CallableResult{result.has_value()}; });
  } else {
    detail::FirstValue<typename Returned::value_type> first;
    return run([&](Returned result) {
      return result.has_value() ? first.compare(std::move(*result)) : CallableResult{false};
    });
  }
}

}  // namespace misfire
