#pragma once

#include <misfire/runtime/error.h>

#include <cstddef>

namespace misfire {

namespace detail {
struct Access;
}

/// A view of device memory that knows its context. Like std::span, it must not outlive what it views.
class DeviceSpan {
 public:
  /// An empty span, which belongs to every context.
  DeviceSpan() = default;

  [[nodiscard]] CUdeviceptr address() const noexcept { return address_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// InvalidArgument unless the range lies inside this one.
  [[nodiscard]] Result<DeviceSpan> subspan(std::size_t offset, std::size_t bytes) const noexcept;

 private:
  friend struct detail::Access;
  friend class Stream;

  CUdeviceptr address_ = 0;
  std::size_t size_ = 0;
  const void* context_ = nullptr;
  const void* only_stream_ = nullptr;
};

}  // namespace misfire
