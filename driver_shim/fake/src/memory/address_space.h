// Which addresses are taken, by allocations and by reservations.
#pragma once

#include "base/released_objects.h"
#include "memory/allocation.h"

#include <list>
#include <optional>
#include <string>

namespace misfire::fake {

/// A pool may hand an address out again while the free of its earlier allocation is still queued. Work that
/// runs then finds the earlier allocation, and calls find the latest.
class AddressSpace {
 public:
  using Allocations = std::map<CUdeviceptr, std::shared_ptr<Allocation>>;

  /// Linux puts no heap, stack or library here, and nor do the sanitizers.
  static constexpr Range kDeviceSpace{0x4000'0000'0000, 0x1000'0000'0000};

  /// The allocation that holds this byte for work that runs now, or null. The reference is valid until memory
  /// is next released.
  [[nodiscard]] const std::shared_ptr<Allocation>& find(CUdeviceptr address) const;
  /// As `find`, for calls.
  [[nodiscard]] const std::shared_ptr<Allocation>& find_latest(CUdeviceptr address) const;
  /// As `find_latest`, but not pooled memory whose free is queued, nor a graph's that is not allocated.
  [[nodiscard]] const std::shared_ptr<Allocation>& find_unfreed(CUdeviceptr address) const;
  /// The lowest allocation that has any of these bytes, or null.
  [[nodiscard]] const std::shared_ptr<Allocation>& find_overlap(Range range) const;
  /// The one that holds the byte, or else one that it is a likely overrun of; or null.
  [[nodiscard]] const std::shared_ptr<Allocation>& find_nearest(CUdeviceptr address) const;
  /// The latest allocation that starts where this one of `allocations` does.
  [[nodiscard]] const Allocation& latest_at(const Allocation& allocation) const {
    return *find_latest(allocation.range.address);
  }
  /// Those that work finds.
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
  /// Lengthens the addresses that `place` gave last. False for any others.
  [[nodiscard]] bool extend(Range placed, std::size_t bytes);
  /// Whether nothing has taken these addresses, apart from allocations of the pool that start there and are
  /// freed.
  [[nodiscard]] bool is_free_for(const Pool& pool, Range range) const;
  /// If an allocation starts at the same address, this one takes its place when that is erased.
  void insert(const std::shared_ptr<Allocation>& allocation);
  void erase(Allocation& allocation);

  ReleasedObjects& released_;

 private:
  /// A reservation or an allocation that has any of these bytes; empty if there is none.
  [[nodiscard]] Range find_obstacle(Range range) const;

  Allocations allocations_;
  /// Those that wait for the address of one in `allocations_`, oldest first. No list is empty.
  std::map<CUdeviceptr, std::list<std::shared_ptr<Allocation>>> successors_;
  std::map<CUdeviceptr, Range> reservations_;
  CUdeviceptr next_address_ = kDeviceSpace.address;
  const std::shared_ptr<Allocation> none_;
};

}  // namespace misfire::fake
