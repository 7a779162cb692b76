#pragma once

#include <misfire/runtime/device_span.h>
#include <misfire/runtime/try.h>

#include <type_traits>

namespace misfire {

namespace detail {
template <class T, class Buffer>
class TypedBuffer;

/// The bytes of `count` elements from `first` on, in a DeviceSpan or a PinnedSpan.
template <class T, class Span>
[[nodiscard]] Result<Span> elements_of(const Span& whole, std::size_t first, std::size_t count) noexcept {
  MISFIRE_TRY(check_range(whole.size() / sizeof(T), first, count));
  return whole.subspan(first * sizeof(T), count * sizeof(T));
}
}  // namespace detail

/// A DeviceSpan that counts in elements of `T`. It converts to a DeviceSpan, and a launch takes it as one.
template <class T>
class TypedSpan {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>, "elements are copied as bytes");

 public:
  TypedSpan() = default;

  /// Views bytes as elements. Fails with InvalidArgument unless they are aligned for `T`, and whole elements.
  [[nodiscard]] static Result<TypedSpan> of(DeviceSpan bytes) noexcept {
    if (bytes.address() % alignof(T) != 0) {
      return fail(Error::invalid_argument("the span is not aligned for its elements"));
    }
    if (bytes.size() % sizeof(T) != 0) {
      return fail(Error::invalid_argument("the span does not hold a whole number of elements"));
    }
    return TypedSpan{bytes};
  }

  [[nodiscard]] CUdeviceptr address() const noexcept { return bytes_.address(); }
  /// The number of elements.
  [[nodiscard]] std::size_t size() const noexcept { return bytes_.size() / sizeof(T); }
  [[nodiscard]] const DeviceSpan& bytes() const noexcept { return bytes_; }
  operator DeviceSpan() const noexcept { return bytes_; }

  /// Views `count` elements from `first` on. Fails with InvalidArgument unless they lie inside this span.
  [[nodiscard]] Result<TypedSpan> subspan(std::size_t first, std::size_t count) const noexcept {
    return detail::elements_of<T>(bytes_, first, count).and_then(of);
  }

 private:
  template <class, class>
  friend class detail::TypedBuffer;

  explicit TypedSpan(DeviceSpan bytes) noexcept : bytes_{bytes} {}

  DeviceSpan bytes_;
};

}  // namespace misfire
