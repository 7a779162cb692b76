#include "memory/memory.h"

#include "memory/host_budget.h"

#include <unistd.h>

#include <algorithm>
#include <bit>

namespace misfire::fake {
namespace {

/// The host reads pinned and managed memory without asking, so its pattern cannot wait for a first touch.
/// Once there is this much of it, it is left as zeros, which cost nothing.
constexpr std::size_t kPatternBytesInAll = std::size_t{128} << 20;

std::uint64_t physical_memory() {
  static const auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes;
}

/// The host writes to pinned memory unseen, so all of it must fit. A real driver takes the pages at once.
void require_room_to_pin(std::uint64_t pinned, std::size_t more) {
  if (pinned / kPatternBytesInAll == (pinned + more) / kPatternBytesInAll) return;
  const HostRoom room = host_room();
  if (more > room.spare || pinned + more > room.most) throw HostMemoryExhausted{};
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
  for (const auto& [handle, pool] : reserving_pools_) {
    if (&account_of(pool->place.home(), pool->place.device) != &account) continue;
    pool->free_blocks.drop_memory_of_run_frees();
    pool->trim(0, account);
  }
  return bytes <= account.room();
}

bool Memory::back(Allocation& allocation, std::size_t alignment) {
  Range& range = allocation.range;
  allocation.storage = std::make_shared<Storage>(range.bytes);
  if (allocation.home == Home::device) {
    range.address = place(range.bytes, alignment_for(range.bytes, alignment)).value_or(0);
  } else {
    if (allocation.is_pinned()) require_room_to_pin(pinned_.used, range.bytes);
    const std::size_t patterned =
        pinned_.used + managed_.used < kPatternBytesInAll ? Storage::kMostExposedPattern : 0;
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
  if (added->opens != 0) return *added;
  if (added->pool) {
    reserving_pools_.try_emplace(added->pool->handle, added->pool);
  } else if (added->physical) {
    added->physical->mappings.insert(added->range.address);
  } else if (added->use != Use::graph) {
    account.used += added->range.bytes;
  }
  return *added;
}

void Memory::queue_free(Allocation& allocation, StreamPosition freed) {
  if (allocation.is_freed) return;
  allocation.freed_by = callers_.current();
  if (allocation.opens != 0) opened_.erase(opened_key(allocation));
  if (allocation.pool && !allocation.pool->is_imported)
    allocation.pool->put_back(allocation, std::move(freed));
  allocation.is_freed = true;
}

void Memory::finish_free(Allocation& allocation) {
  if (allocation.use == Use::graph) return allocation.on_free();
  if (!allocation.is_gone) end(allocation);
}

void Memory::finish_queued_frees() {
  for (auto next = allocations().begin(); next != allocations().end();) {
    const std::shared_ptr<Allocation> allocation = (next++)->second;
    if (!allocation->is_freed || allocation->use == Use::graph) continue;
    end(*allocation);
    next = allocations().lower_bound(allocation->range.address);
  }
}

bool Memory::release(CUdeviceptr address) {
  const std::shared_ptr<Allocation> released = find_latest(address);
  if (!released || released->range.address != address) return false;
  if (released->use == Use::graph) {
    queue_free(*released);
    released->on_free();
    return true;
  }
  // The addresses are not free while an earlier allocation has them.
  if (find(address) != released) released->block_bytes = 0;
  finish_free(*released);
  if (released->pool) released->pool->trim_to_threshold(account_of(released->home, released->device));
  return true;
}

void Memory::end(Allocation& allocation) {
  queue_free(allocation);
  if (allocation.home != Home::device) --host_allocations_;
  if (allocation.pool && !allocation.pool->is_imported) {
    if (&latest_at(allocation) == &allocation)
      allocation.pool->free_blocks.note_free_has_run(allocation.range.address);
  } else if (allocation.physical) {
    allocation.physical->mappings.erase(allocation.range.address);
    drop_if_unused(*allocation.physical);
  } else if (allocation.opens == 0) {
    account_of(allocation.home, allocation.device).used -= allocation.range.bytes;
  }
  erase(allocation);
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
  if (physical.references != 0 || !physical.mappings.empty()) return;
  if (!physical.is_imported) account_of(physical.home(), physical.device()).used -= physical.bytes;
  physicals_.erase(physical.handle);
}

bool Memory::has_peers(CUcontext owner) const {
  return std::any_of(peers_.begin(), peers_.end(), [&](const auto& pair) { return pair.second == owner; });
}

CUmemAccess_flags Memory::rights(const Allocation& allocation, Accessor accessor) const {
  if (allocation.physical || allocation.use == Use::graph) return allocation.grants.of(accessor.device);
  if (allocation.pool) return allocation.pool->rights_of(accessor.device);
  // Opening memory on another device enables peer access to it.
  if (allocation.home == Home::device && allocation.device != accessor.device &&
      allocation.context != accessor.context && !peers_.contains({accessor.context, allocation.context})) {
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
