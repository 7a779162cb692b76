// All the memory of one fake: what is allocated, what it is charged to, and who may touch it.
#pragma once

#include "base/registry.h"
#include "memory/address_space.h"
#include "memory/pool.h"

#include <set>
#include <vector>

namespace misfire::fake {

/// On whose behalf a kernel touches memory.
struct Accessor {
  CUcontext context = nullptr;
  CUdevice device = 0;
};

/// Every allocation starts in `add` and ends in `end`. Sizes are not zero, and an empty or null result
/// means that there is no room.
class Memory : public AddressSpace {
 public:
  Memory(Callers& callers, ReleasedObjects& released, std::size_t devices, std::uint64_t device_bytes);

  [[nodiscard]] std::optional<CUdeviceptr> allocate(std::size_t bytes, CUcontext context, CUdevice device,
                                                    std::size_t alignment = Storage::kAlignment);
  /// Pinned or managed memory, whose address is the host's too. Throws HostMemoryExhausted.
  [[nodiscard]] std::optional<CUdeviceptr> allocate_shared(std::size_t bytes, CUcontext context,
                                                           CUdevice device, Home home);
  [[nodiscard]] std::optional<CUdeviceptr> allocate_from(Pool& pool, std::size_t bytes,
                                                         const StreamPosition& position,
                                                         const hazards::Order& order);
  /// No allocation overlaps the range. The same goes for `map`.
  [[nodiscard]] Allocation* register_host(Range range, CUcontext context, CUdevice device);
  void map(CUdeviceptr address, Physical& physical);

  /// Device addresses and bytes that are charged to nobody. The allocation starts as freed and gone, and its
  /// graph brings it to life any number of times.
  [[nodiscard]] std::shared_ptr<Allocation> add_for_graph(std::size_t bytes, CUdevice device);
  void erase_for_graph(Allocation& allocation) { erase(allocation); }
  /// For device memory that belongs to no one allocation.
  [[nodiscard]] bool charge(CUdevice device, std::uint64_t bytes);
  void refund(CUdevice device, std::uint64_t bytes) { account_of(Home::device, device).used -= bytes; }

  /// The first half of a release, for a free that takes effect in stream order.
  void queue_free(Allocation& allocation, StreamPosition freed = {});
  /// The second half, unless its context has ended it since.
  void finish_free(Allocation& allocation);
  /// For when a fault has dropped the queued work, and the program goes on.
  void finish_queued_frees();
  /// False unless an allocation starts at the address.
  bool release(CUdeviceptr address);
  /// Ends the context's allocations, and its peer access in both directions.
  void release_all(CUcontext context);

  [[nodiscard]] Physical* create_physical(std::size_t bytes, const CUmemAllocationProp& properties);
  [[nodiscard]] Physical* find_physical(CUmemGenericAllocationHandle handle) const;
  void drop_reference(Physical& physical);

  /// Stands for this fake in the tickets that it gives out.
  [[nodiscard]] std::uint64_t exporter_id();
  /// As `Storage::share`.
  const SharedFile& share(Storage& storage, const SharedLabel& label);
  /// Gives addresses to another process's allocation, in either a context or an imported pool.
  [[nodiscard]] std::optional<CUdeviceptr> open_shared(SharedFile file, CUcontext context, Pool* pool);
  /// What that context or pool has opened with this id, and has not freed; or null.
  [[nodiscard]] Allocation* find_opened(const void* opener, std::uint64_t id) const;
  [[nodiscard]] Physical& import_physical(SharedFile file);

  [[nodiscard]] Pool& create_pool(PoolPlace place);
  [[nodiscard]] Pool* find_pool(CUmemoryPool handle) const { return pools_.find(handle); }
  [[nodiscard]] Pool& default_pool(PoolPlace place);
  [[nodiscard]] Pool& current_pool(PoolPlace place);
  void make_current(Pool& pool) { current_pools_[pool.place] = &pool; }
  void trim(Pool& pool, std::uint64_t kept) noexcept;
  /// Trims each pool to its release threshold. A wait for a stream, an event or a context ends with this,
  /// and `was_waited_for` says which frees it covered.
  void give_back_idle_pool_memory(const PositionTest& was_waited_for);
  [[nodiscard]] bool has_managed() const noexcept { return managed_.used != 0; }
  [[nodiscard]] bool has_pool_memory() const noexcept { return !reserving_pools_.empty(); }
  /// It is not a default pool.
  void destroy_pool(Pool& pool);

  /// Each is false if it changes nothing.
  [[nodiscard]] bool enable_peer(CUcontext user, CUcontext owner) {
    return peers_.emplace(user, owner).second;
  }
  [[nodiscard]] bool disable_peer(CUcontext user, CUcontext owner) {
    return peers_.erase({user, owner}) != 0;
  }
  /// Whether a context on another device can reach this one's memory.
  [[nodiscard]] bool has_peers(CUcontext owner) const;

  [[nodiscard]] CUmemAccess_flags rights(const Allocation& allocation, Accessor accessor) const;
  /// `whereabouts`, and what keeps the accessor from the memory there.
  [[nodiscard]] std::string explain_refusal(Range access, Accessor accessor) const;

  [[nodiscard]] std::uint64_t free_bytes(CUdevice device) const;
  /// False only if no allocation `is_host_visible`.
  [[nodiscard]] bool has_host_visible() const noexcept { return host_allocations_ != 0 || has_shared_; }

 private:
  using OpenedKey = std::pair<const void*, std::uint64_t>;
  [[nodiscard]] static OpenedKey opened_key(const Allocation& allocation) noexcept;
  [[nodiscard]] Account& account_of(Home home, CUdevice device);
  /// Takes back what pools hold unused, if that is needed.
  [[nodiscard]] bool make_room(Account& account, std::uint64_t bytes);
  /// Gives the allocation its bytes and its address.
  [[nodiscard]] bool back(Allocation& allocation, std::size_t alignment);
  /// Gives the allocation the addresses of a block that was free, if they will do.
  [[nodiscard]] bool reuse_block(Allocation& allocation, const FreeBlock& block);
  Allocation& add(Allocation made);
  void end(Allocation& allocation);
  void drop_if_unused(Physical& physical);

  Callers& callers_;
  std::vector<Account> devices_;
  Account pinned_;
  Account managed_;
  std::uint64_t last_id_ = 0;
  std::size_t host_allocations_ = 0;
  bool has_shared_ = false;
  std::uint64_t exporter_id_ = 0;
  std::map<OpenedKey, CUdeviceptr> opened_;
  Registry<Physical, 0xb0> physicals_{callers_, released_};
  Registry<Pool, 0xb1> pools_{callers_, released_};
  std::map<PoolPlace, Pool*> default_pools_;
  std::map<PoolPlace, Pool*> current_pools_;
  /// Those that have memory reserved, whether or not they have been destroyed.
  std::map<CUmemoryPool, std::shared_ptr<Pool>> reserving_pools_;
  std::set<std::pair<CUcontext, CUcontext>> peers_;
};

}  // namespace misfire::fake
