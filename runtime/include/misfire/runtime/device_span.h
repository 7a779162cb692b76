#pragma once

#include <misfire/runtime/error.h>

#include <cstddef>

namespace misfire {

namespace detail {
struct Access;

/// InvalidArgument unless `count` units from `first` on lie inside `size` of them.
[[nodiscard]] Status check_range(std::size_t size, std::size_t first, std::size_t count) noexcept;
}  // namespace detail

/// A view of device memory that knows its context. Like std::span, it is cheap to copy and must not
/// outlive what it views.
class DeviceSpan {
 public:
  /// An empty span, which belongs to every context.
  DeviceSpan() = default;

  [[nodiscard]] CUdeviceptr address() const noexcept { return address_; }
  /// The size in bytes.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// Views a part. Fails with InvalidArgument unless the range lies inside this one.
  [[nodiscard]] Result<DeviceSpan> subspan(std::size_t offset, std::size_t bytes) const noexcept;

 private:
  friend struct detail::Access;
  friend class Context;
  friend class Stream;

  CUdeviceptr address_ = 0;
  std::size_t size_ = 0;
  const void* context_ = nullptr;
  const void* only_stream_ = nullptr;
};

}  // namespace misfire
