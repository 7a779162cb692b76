#pragma once

#include <misfire/runtime/error.h>

#include <stdexcept>
#include <utility>

namespace misfire::test {

/// The value of a step that a test needs and is not about. A failure ends the test, with the error's message.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error{"set-up failed: " + result.error().message()};
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

}  // namespace misfire::test
