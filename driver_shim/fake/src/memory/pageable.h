// Looks at the program's own memory, which it may have freed.
#pragma once

#include <misfire/launch_report.h>

#include <span>

namespace misfire::fake {

/// Pageable bytes that something is to read later.
class PageableSource {
 public:
  enum class State { alive, freed, unmapped };

  PageableSource() = default;
  /// They are alive now.
  explicit PageableSource(AddressRange range) noexcept;

  [[nodiscard]] AddressRange range() const noexcept { return range_; }
  /// `alive` unless there is proof: they are no longer mapped, they were a block of the C library's heap that
  /// is now free, or they are on this thread's stack below `live_stack`, which may be null.
  [[nodiscard]] State state(const void* live_stack = nullptr) const noexcept;
  /// Copies their start. False if that cannot be done.
  [[nodiscard]] bool read(std::span<std::byte> to) const noexcept;

 private:
  AddressRange range_;
  bool is_heap_block_ = false;
};

}  // namespace misfire::fake
