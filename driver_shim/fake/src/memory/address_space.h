// Which addresses are taken, by allocations and by reservations.
#pragma once

#include "base/released_objects.h"
#include "memory/allocation.h"

#include <optional>
#include <string>

namespace misfire::fake {

class AddressSpace {
 public:
  using Allocations = std::map<CUdeviceptr, std::shared_ptr<Allocation>>;

  /// Linux puts no heap, stack or library here, and nor do the sanitizers.
  static constexpr Range kDeviceSpace{0x4000'0000'0000, 0x1000'0000'0000};

  /// The allocation that holds this byte, or null. The reference is valid until memory is next released.
  [[nodiscard]] const std::shared_ptr<Allocation>& find(CUdeviceptr address) const;
  /// As `find`, for calls: they do not know pooled memory whose free is queued.
  [[nodiscard]] const std::shared_ptr<Allocation>& find_unfreed(CUdeviceptr address) const;
  /// The lowest allocation that has any of these bytes, or null.
  [[nodiscard]] const std::shared_ptr<Allocation>& find_overlap(Range range) const;
  /// The one that holds the byte, or else one that it is a likely overrun of; or null.
  [[nodiscard]] const std::shared_ptr<Allocation>& find_nearest(CUdeviceptr address) const;
  [[nodiscard]] const Allocations& allocations() const noexcept { return allocations_; }

  /// Sets addresses aside for mappings, at `hint` if that is free. `alignment` is a power of two.
  [[nodiscard]] std::optional<CUdeviceptr> reserve(std::size_t bytes, std::size_t alignment,
                                                   CUdeviceptr hint);
  void unreserve(CUdeviceptr start) { reservations_.erase(start); }
  /// The lowest reservation that has any of these bytes; empty if there is none.
  [[nodiscard]] Range find_reservation(Range range) const;

  /// Where an access fell, such as "4 bytes past the end of the 16-byte allocation at 0x40".
  [[nodiscard]] std::string whereabouts(Range access) const;

 protected:
  explicit AddressSpace(ReleasedObjects& released) noexcept : released_{released} {}

  /// Free device addresses, with a gap after them.
  [[nodiscard]] std::optional<CUdeviceptr> place(std::size_t bytes, std::size_t alignment);
  void insert(const std::shared_ptr<Allocation>& allocation);
  void erase(Allocation& allocation);

  ReleasedObjects& released_;

 private:
  /// A reservation or an allocation that has any of these bytes; empty if there is none.
  [[nodiscard]] Range find_obstacle(Range range) const;

  Allocations allocations_;
  std::map<CUdeviceptr, Range> reservations_;
  CUdeviceptr next_address_ = kDeviceSpace.address;
  const std::shared_ptr<Allocation> none_;
};

}  // namespace misfire::fake
