#pragma once

#include <misfire/runtime/detail/allocation.h>

namespace misfire {

/// Device memory with one owner and no pool. Its destructor frees it, which makes the driver wait for all
/// work in flight; once the context is poisoned it goes to the quarantine instead. It can be moved and
/// not copied. Const members are safe to use from any thread.
class DeviceBuffer {
 public:
  DeviceBuffer() = default;

  /// Allocates memory whose contents are unspecified. Zero bytes give an empty buffer, with no driver call.
  /// When the device is full, it frees what the context's pools can spare and tries once more. Running out of
  /// memory leaves the context healthy unless it is strict; any other driver error poisons it.
  [[nodiscard]] static Result<DeviceBuffer> allocate(const Context& context, std::size_t bytes) {
    if (bytes == 0) return DeviceBuffer{};
    auto memory = detail::Allocation::make(context, MemoryKind::device, bytes);
    if (!memory) return fail(memory.error());
    return DeviceBuffer{std::move(*memory)};
  }

  /// A view of the whole buffer, valid until the memory is freed.
  [[nodiscard]] DeviceSpan span() const noexcept { return memory_.span(); }
  [[nodiscard]] std::size_t size() const noexcept { return memory_.size(); }

  /// Does as the destructor, but returns the error. The buffer is empty afterwards either way.
  [[nodiscard]] Status free() && { return memory_.free(); }

 private:
  explicit DeviceBuffer(detail::Allocation memory) noexcept : memory_{std::move(memory)} {}

  detail::Allocation memory_;
};

}  // namespace misfire
