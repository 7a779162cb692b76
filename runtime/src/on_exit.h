#pragma once

#include <utility>

namespace misfire::detail {

/// Runs a step that cannot fail when its scope ends, by a return or by an exception.
template <class Step>
class OnExit {
 public:
  explicit OnExit(Step step) noexcept : step_{std::move(step)} {}
  OnExit(const OnExit&) = delete;
  OnExit& operator=(const OnExit&) = delete;
  ~OnExit() { step_(); }

 private:
  Step step_;
};

}  // namespace misfire::detail
