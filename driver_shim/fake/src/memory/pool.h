// A pool for stream-ordered allocation. It counts its memory apart from its addresses, and so has no
// fragmentation.
#pragma once

#include "memory/free_blocks.h"

#include <array>

namespace misfire::fake {

/// How much of one kind of memory is taken.
struct Account {
  [[nodiscard]] std::uint64_t room() const noexcept { return capacity - used; }

  std::uint64_t capacity = 0;
  std::uint64_t used = 0;
};

/// Where a pool's memory lies. Each place has a default pool and a current one.
struct PoolPlace {
  CUmemAllocationType type = CU_MEM_ALLOCATION_TYPE_PINNED;
  CUmemLocationType location = CU_MEM_LOCATION_TYPE_DEVICE;
  CUdevice device = 0;

  [[nodiscard]] Home home() const noexcept {
    if (type == CU_MEM_ALLOCATION_TYPE_MANAGED) return Home::managed;
    return location == CU_MEM_LOCATION_TYPE_DEVICE ? Home::device : Home::host;
  }

  friend auto operator<=>(const PoolPlace&, const PoolPlace&) = default;
};

/// Its allocations share ownership, since they outlive its handle.
class Pool : public std::enable_shared_from_this<Pool> {
 public:
  /// A pool takes memory in multiples of this.
  static constexpr std::uint64_t kStep = std::uint64_t{32} << 20;

  struct Gauge {
    std::uint64_t now = 0;
    std::uint64_t highest = 0;
  };

  /// How much more the pool must reserve to serve an allocation; SIZE_MAX if it may not grow so far. Of the
  /// memory whose frees no wait has covered, all but `withheld` bytes count as reusable.
  [[nodiscard]] std::uint64_t shortfall(std::size_t bytes, std::uint64_t withheld) const noexcept;

  /// The account has room for `missing`, which is the shortfall.
  void take(std::size_t bytes, std::uint64_t missing, Account& account) noexcept;
  /// The default position is that of a free which takes effect at once.
  void put_back(const Allocation& allocation, StreamPosition freed);

  /// Gives back what is unused, but keeps at least so much.
  void trim(std::uint64_t kept, Account& account) noexcept;
  /// As a wait does.
  void trim_to_threshold(Account& account) noexcept;

  [[nodiscard]] bool follows_events() const noexcept { return reuse[0]; }
  [[nodiscard]] bool is_opportunistic() const noexcept { return reuse[1]; }
  [[nodiscard]] bool adds_dependencies() const noexcept { return reuse[2]; }
  [[nodiscard]] CUmemAccess_flags rights_of(CUdevice device) const;

  CUmemoryPool handle = nullptr;
  PoolPlace place;
  CUmemAllocationHandleType handle_types = CU_MEM_HANDLE_TYPE_NONE;
  std::uint64_t most_bytes = SIZE_MAX;
  std::uint64_t release_threshold = 0;
  /// The three attributes that choose when memory is reused, in their order.
  std::array<bool, 3> reuse{true, true, true};
  Grants grants;
  Gauge used;
  Gauge reserved;
  FreeBlocks free_blocks;
  /// Set once it has been exported, or if it was imported.
  std::optional<SharedFile> file;
  /// It then only holds the pointers that are imported into it, and takes no memory.
  bool is_imported = false;

 private:
  /// Unlike `used`, this counts padding.
  std::uint64_t occupied_ = 0;
};

}  // namespace misfire::fake
