#pragma once

#include <misfire/runtime/detail/allocation.h>

namespace misfire {

/// Device memory with one owner and no pool. Its destructor frees it, which makes the driver wait for all
/// work in flight; once the context is poisoned it goes to the quarantine instead.
class DeviceBuffer {
 public:
  DeviceBuffer() = default;

  /// The contents are unspecified. Zero bytes give an empty buffer, with no driver call.
  [[nodiscard]] static Result<DeviceBuffer> allocate(const Context& context, std::size_t bytes) {
    if (bytes == 0) return DeviceBuffer{};
    auto memory = detail::Allocation::make(context, MemoryKind::device, bytes);
    if (!memory) return fail(memory.error());
    return DeviceBuffer{std::move(*memory)};
  }

  [[nodiscard]] DeviceSpan span() const noexcept { return memory_.span(); }
  [[nodiscard]] std::size_t size() const noexcept { return memory_.size(); }

  /// As the destructor, but returns the error.
  [[nodiscard]] Status free() && { return memory_.free(); }

 private:
  explicit DeviceBuffer(detail::Allocation memory) noexcept : memory_{std::move(memory)} {}

  detail::Allocation memory_;
};

}  // namespace misfire
