// Two ways to pass an error on without a test after every call: by returning it, and by throwing it.
#pragma once

#include <misfire/runtime/error.h>

#include <type_traits>
#include <utility>

namespace misfire {

namespace detail {

/// Not inline, so that code built without exceptions can include this header.
[[noreturn]] void throw_error(Error error);

template <class T>
T take_value(Result<T>& result) {
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

}  // namespace detail

/// Gives the value of a Result, or nothing for a Status. Throws ErrorException if it holds an error.
template <class T>
T value_or_throw(Result<T> result) {
  if (!result) detail::throw_error(std::move(result.error()));
  return detail::take_value(result);
}

}  // namespace misfire

/// Gives the value of a Result, or nothing for a Status. If it holds an error, the enclosing function returns
/// that error, so the function must be declared to return a Result or a Status:
///
///     const Stream stream = MISFIRE_TRY(Stream::create(context));
///     MISFIRE_TRY(stream.synchronize());
///
/// It needs GCC or Clang. Do not use it between the braces of an initializer list or of an aggregate: when it
/// returns from there, they do not destroy the elements that came before it.
#define MISFIRE_TRY(...) MISFIRE_DETAIL_TRY(__COUNTER__, __VA_ARGS__)

// The number gives nested uses different names.
#define MISFIRE_DETAIL_TRY(number, ...) MISFIRE_DETAIL_TRY_NUMBERED(number, __VA_ARGS__)
#define MISFIRE_DETAIL_TRY_NUMBERED(number, ...)                                                        \
  __extension__({                                                                                       \
    auto misfire_result_##number = (__VA_ARGS__);                                                       \
    if (!misfire_result_##number) return ::misfire::fail(::std::move(misfire_result_##number.error())); \
    ::misfire::detail::take_value(misfire_result_##number);                                             \
  })
