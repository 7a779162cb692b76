// The members of Memory that keep pools, and allocate from them.
#include "memory/memory.h"

#include <algorithm>

namespace misfire::fake {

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

void Memory::give_back_idle_pool_memory(const PositionTest& was_waited_for) {
  std::erase_if(reserving_pools_, [&](const auto& item) {
    Pool& pool = *item.second;
    pool.free_blocks.settle(was_waited_for);
    pool.trim_to_threshold(account_of(pool.place.home(), pool.place.device));
    return pool.reserved.now == 0;
  });
}

void Memory::destroy_pool(Pool& pool) {
  pool.release_threshold = 0;
  pool.free_blocks.drop_memory_of_run_frees();
  trim(pool, 0);
  std::erase_if(current_pools_, [&](const auto& chosen) { return chosen.second == &pool; });
  pools_.erase(pool.handle);
}

bool Memory::reuse_block(Allocation& allocation, const FreeBlock& block) {
  const Pool& pool = *allocation.pool;
  const std::size_t bytes = allocation.range.bytes;
  const Range wanted{block.range.address, bytes};
  if (!is_free_for(pool, wanted) || (bytes > block.range.bytes && !extend(block.range, bytes))) return false;
  allocation.range = wanted;
  allocation.block_bytes = std::max(bytes, block.range.bytes);
  allocation.storage = std::make_shared<Storage>(bytes);
  if (!block.is_open)
    allocation.earlier_free = {hazards::Access::Kind::release, block.freed_by, block.freed.stamp};
  return true;
}

std::optional<CUdeviceptr> Memory::allocate_from(Pool& pool, std::size_t bytes,
                                                 const StreamPosition& position,
                                                 const hazards::Order& order) {
  Allocation made{.range = {0, bytes},
                  .device = pool.place.device,
                  .home = pool.place.home(),
                  .use = Use::pooled,
                  .pool = pool.shared_from_this()};
  Account& account = account_of(made.home, made.device);
  FreeBlocks& free_blocks = pool.free_blocks;
  if (pool.is_opportunistic()) free_blocks.open_known(order);
  const FreeBlock* found = free_blocks.best_fit(bytes, position, pool.follows_events());
  // A block that is too small grows or goes, so a pool has no more blocks than it has had allocations at
  // once.
  if (found == nullptr) found = free_blocks.largest(position);
  // Making room may trim this pool too, and so raise its shortfall.
  const auto fits = [&](std::uint64_t withheld) {
    return make_room(account, pool.shortfall(bytes, withheld)) &&
           pool.shortfall(bytes, withheld) <= account.room();
  };
  std::uint64_t withheld = free_blocks.withheld_from(position.lane, found);
  if (!fits(withheld)) {
    if (withheld == 0 || !pool.adds_dependencies() || !fits(0)) return std::nullopt;
    withheld = 0;
  }
  const std::uint64_t shortfall = pool.shortfall(bytes, withheld);
  if (made.home != Home::device) {
    if (!back(made, Storage::kAlignment)) return std::nullopt;
  } else if (found == nullptr || !reuse_block(made, free_blocks.take(found->range.address))) {
    // As the first allocation of a real pool's step is, so that the block can serve any size.
    if (!back(made, kGranularity)) return std::nullopt;
    made.block_bytes = bytes;
  }
  const Allocation& added = add(std::move(made));
  pool.take(bytes, shortfall, account);
  added.shadow->usable_after = position.stamp;
  return added.range.address;
}

}  // namespace misfire::fake
