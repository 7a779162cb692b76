#pragma once

#include <misfire/runtime/context.h>

#include <optional>

namespace misfire::detail {

/// The one owner of memory from the driver. The memory ends up freed or in the quarantine, never forgotten.
class Allocation {
 public:
  Allocation() = default;
  Allocation(Allocation&& other) noexcept { swap(other); }
  Allocation& operator=(Allocation other) noexcept {
    swap(other);
    return *this;
  }
  ~Allocation();

  /// Out of memory reclaims what the context's pools can spare and tries once more, unless the context is
  /// strict.
  [[nodiscard]] static Result<Allocation> make(const Context& context, MemoryKind kind, std::size_t bytes);

  /// Frees the memory, or quarantines it and says why. Either way this is empty afterwards.
  [[nodiscard]] Status free();
  void quarantine() noexcept;

  [[nodiscard]] CUdeviceptr address() const noexcept { return address_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] DeviceSpan span() const noexcept;

 private:
  void swap(Allocation& other) noexcept;

  std::optional<Context> context_;
  MemoryKind kind_ = MemoryKind::device;
  CUdeviceptr address_ = 0;
  std::size_t size_ = 0;
};

}  // namespace misfire::detail
