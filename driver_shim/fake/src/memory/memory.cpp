#include "memory/memory.h"

#include <unistd.h>

#include <algorithm>
#include <bit>

namespace misfire::fake {
namespace {

/// The host reads pinned and managed memory without asking, so its pattern cannot wait for a first touch.
/// Past this much of one allocation, or once there is this much in all, it is left as zeros, which cost
/// nothing.
constexpr std::size_t kPatternBytesEach = std::size_t{16} << 20;
constexpr std::size_t kPatternBytesInAll = std::size_t{128} << 20;

std::uint64_t physical_memory() {
  static const auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes;
}

}  // namespace

/// Managed memory can move to the host, so it does not count against a device.
Memory::Memory(Callers& callers, ReleasedObjects& released, std::size_t devices, std::uint64_t device_bytes)
    : AddressSpace{released},
      callers_{callers},
      devices_(devices, Account{device_bytes}),
      pinned_{physical_memory()},
      managed_{saturated(devices, device_bytes, physical_memory())} {}

Account& Memory::account_of(Home home, CUdevice device) {
  if (home == Home::device) return devices_[static_cast<std::size_t>(device)];
  return home == Home::host ? pinned_ : managed_;
}

std::uint64_t Memory::free_bytes(CUdevice device) const {
  return devices_[static_cast<std::size_t>(device)].room();
}

bool Memory::make_room(Account& account, std::uint64_t bytes) {
  if (bytes > kDeviceSpace.bytes) return false;
  if (bytes <= account.room()) return true;
  pools_.for_each([&](Pool& pool) {
    if (&account_of(pool.place.home(), pool.place.device) == &account) pool.trim(0, account);
  });
  return bytes <= account.room();
}

bool Memory::back(Allocation& allocation, std::size_t alignment) {
  Range& range = allocation.range;
  allocation.storage = std::make_shared<Storage>(range.bytes);
  if (allocation.home == Home::device) {
    range.address =
        place(range.bytes, range.bytes < kGranularity ? alignment : std::max(alignment, kGranularity))
            .value_or(0);
  } else {
    const std::size_t patterned = pinned_.used + managed_.used < kPatternBytesInAll ? kPatternBytesEach : 0;
    range.address = address_of(allocation.storage->expose(std::min(range.bytes, patterned)));
  }
  return range.address != 0;
}

std::optional<CUdeviceptr> Memory::allocate(std::size_t bytes, CUcontext context, CUdevice device,
                                            std::size_t alignment) {
  Allocation made{.range = {0, bytes}, .context = context, .device = device};
  if (alignment > kDeviceSpace.bytes || !make_room(account_of(Home::device, device), bytes) ||
      !back(made, std::bit_ceil(std::max(alignment, Storage::kAlignment)))) {
    return std::nullopt;
  }
  return add(std::move(made)).range.address;
}

std::optional<CUdeviceptr> Memory::allocate_shared(std::size_t bytes, CUcontext context, CUdevice device,
                                                   Home home) {
  Allocation made{.range = {0, bytes}, .context = context, .device = device, .home = home};
  if (!make_room(account_of(home, device), bytes) || !back(made, Storage::kAlignment)) return std::nullopt;
  return add(std::move(made)).range.address;
}

std::optional<CUdeviceptr> Memory::allocate_from(Pool& pool, std::size_t bytes) {
  Allocation made{.range = {0, bytes},
                  .device = pool.place.device,
                  .home = pool.place.home(),
                  .use = Use::pooled,
                  .pool = pool.shared_from_this()};
  Account& account = account_of(made.home, made.device);
  // Making room may trim this pool too, and so raise its shortfall.
  if (!make_room(account, pool.shortfall(bytes)) || pool.shortfall(bytes) > account.room() ||
      !back(made, Storage::kAlignment)) {
    return std::nullopt;
  }
  return add(std::move(made)).range.address;
}

Allocation* Memory::register_host(Range range, CUcontext context, CUdevice device) {
  if (!make_room(pinned_, range.bytes)) return nullptr;
  return &add(
      {.range = range, .context = context, .device = device, .home = Home::host, .use = Use::registered});
}

void Memory::map(CUdeviceptr address, Physical& physical) {
  add({.range = {address, physical.bytes},
       .device = physical.device(),
       .home = physical.home(),
       .use = Use::mapping,
       .storage = physical.storage,
       .physical = physical.shared_from_this()});
}

std::shared_ptr<Allocation> Memory::add_for_graph(std::size_t bytes, CUdevice device) {
  Allocation made{
      .range = {0, bytes}, .device = device, .use = Use::graph, .is_freed = true, .is_gone = true};
  if (!back(made, Storage::kAlignment)) return nullptr;
  return find(add(std::move(made)).range.address);
}

bool Memory::charge(CUdevice device, std::uint64_t bytes) {
  Account& account = account_of(Home::device, device);
  if (!make_room(account, bytes)) return false;
  account.used += bytes;
  return true;
}

Allocation& Memory::add(Allocation made) {
  made.created = callers_.current();
  made.shadow = made.physical ? made.physical->shadow : std::make_shared<Shadow>();
  const auto added = std::make_shared<Allocation>(std::move(made));
  insert(added);
  added->id = ++last_id_;
  if (added->home != Home::device) ++host_allocations_;
  Account& account = account_of(added->home, added->device);
  if (added->pool) {
    added->pool->take(added->range.bytes, account);
  } else if (added->physical) {
    ++added->physical->mappings;
  } else if (added->use != Use::graph) {
    account.used += added->range.bytes;
  }
  return *added;
}

void Memory::queue_free(Allocation& allocation) {
  if (allocation.is_freed) return;
  allocation.freed_by = callers_.current();
  if (allocation.pool) allocation.pool->queue_free(allocation.range.bytes);
  allocation.is_freed = true;
}

void Memory::finish_free(const Allocation& allocation) {
  if (allocation.use == Use::graph) return allocation.on_free();
  if (find(allocation.range.address).get() == &allocation) release(allocation.range.address);
}

bool Memory::release(CUdeviceptr address) {
  const std::shared_ptr<Allocation> released = find(address);
  if (!released || released->range.address != address) return false;
  queue_free(*released);
  if (released->use == Use::graph) {
    released->on_free();
    return true;
  }
  if (released->home != Home::device) --host_allocations_;
  Account& account = account_of(released->home, released->device);
  if (released->pool) {
    released->pool->finish_free(released->range.bytes, account);
  } else if (released->physical) {
    --released->physical->mappings;
    drop_if_unused(*released->physical);
  } else {
    account.used -= released->range.bytes;
  }
  erase(*released);
  return true;
}

void Memory::release_all(CUcontext context) {
  for (auto next = allocations().begin(); next != allocations().end();) {
    const Allocation& allocation = *(next++)->second;
    if (allocation.context == context) release(allocation.range.address);
  }
  std::erase_if(peers_, [&](const auto& pair) { return pair.first == context || pair.second == context; });
}

Physical* Memory::create_physical(std::size_t bytes, const CUmemAllocationProp& properties) {
  Physical made;
  made.properties = properties;
  made.bytes = bytes;
  made.storage = std::make_shared<Storage>(bytes);
  Account& account = account_of(made.home(), made.device());
  if (!make_room(account, bytes)) return nullptr;
  Physical& created = *physicals_.create();
  made.handle = created.handle;
  created = std::move(made);
  account.used += bytes;
  return &created;
}

Physical* Memory::find_physical(CUmemGenericAllocationHandle handle) const {
  return physicals_.find(reinterpret_cast<const void*>(handle));
}

void Memory::drop_reference(Physical& physical) {
  --physical.references;
  drop_if_unused(physical);
}

void Memory::drop_if_unused(Physical& physical) {
  if (physical.references != 0 || physical.mappings != 0) return;
  account_of(physical.home(), physical.device()).used -= physical.bytes;
  physicals_.erase(physical.handle);
}

Pool& Memory::create_pool(PoolPlace place) {
  Pool& pool = *pools_.create();
  pool.place = place;
  return pool;
}

Pool& Memory::default_pool(PoolPlace place) {
  Pool*& pool = default_pools_[place];
  if (pool == nullptr) pool = &create_pool(place);
  return *pool;
}

Pool& Memory::current_pool(PoolPlace place) {
  const auto chosen = current_pools_.find(place);
  return chosen == current_pools_.end() ? default_pool(place) : *chosen->second;
}

void Memory::trim(Pool& pool, std::uint64_t kept) noexcept {
  pool.trim(kept, account_of(pool.place.home(), pool.place.device));
}

void Memory::give_back_idle_pool_memory(const hazards::Order& /*order*/) {
  pools_.for_each([&](Pool& pool) {
    if (pool.reserved.now > pool.release_threshold)
      trim(pool, pool.release_threshold / Pool::kStep * Pool::kStep);
  });
}

void Memory::destroy_pool(Pool& pool) {
  pool.release_threshold = 0;
  trim(pool, 0);
  std::erase_if(current_pools_, [&](const auto& chosen) { return chosen.second == &pool; });
  pools_.erase(pool.handle);
}

bool Memory::has_peers(CUcontext owner) const {
  return std::any_of(peers_.begin(), peers_.end(), [&](const auto& pair) { return pair.second == owner; });
}

CUmemAccess_flags Memory::rights(const Allocation& allocation, Accessor accessor) const {
  if (allocation.physical || allocation.use == Use::graph) return allocation.grants.of(accessor.device);
  if (allocation.pool) return allocation.pool->rights_of(accessor.device);
  if (allocation.home == Home::device && allocation.device != accessor.device &&
      !peers_.contains({accessor.context, allocation.context})) {
    return CU_MEM_ACCESS_FLAGS_PROT_NONE;
  }
  return allocation.is_read_only ? CU_MEM_ACCESS_FLAGS_PROT_READ : CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
}

std::string Memory::explain_refusal(Range access, Accessor accessor) const {
  std::string where = whereabouts(access);
  const auto& holder = find(access.address);
  if (!holder || !holder->range.contains(access)) return where;
  const CUmemAccess_flags allowed = rights(*holder, accessor);
  if (allowed == CU_MEM_ACCESS_FLAGS_PROT_READWRITE) return where;
  if (allowed == CU_MEM_ACCESS_FLAGS_PROT_READ) return where + ", which is read-only";
  const char* remedy = holder->physical ? "cuMemSetAccess"
                       : holder->pool   ? "cuMemPoolSetAccess"
                                        : "cuCtxEnablePeerAccess";
  return where + ", which " + remedy + " has not opened to device " + std::to_string(accessor.device);
}

}  // namespace misfire::fake
