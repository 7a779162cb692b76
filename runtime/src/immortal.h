#pragma once

#include <cstddef>
#include <new>

namespace misfire::detail {

/// The process's one `T`. It is never destroyed, so a context in a static variable can still use it at exit.
template <class T>
T& immortal() noexcept {
  alignas(T) static std::byte storage[sizeof(T)];
  static T* const instance = new (storage) T{};
  return *instance;
}

}  // namespace misfire::detail
