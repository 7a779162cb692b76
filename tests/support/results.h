#pragma once

#include <misfire/runtime/try.h>

#include <utility>

namespace misfire::test {

/// The value of a step that a test needs and is not about. A failure ends the test, with the error's message.
template <class T>
T must(Result<T> result) {
  return value_or_throw(std::move(result));
}

}  // namespace misfire::test
