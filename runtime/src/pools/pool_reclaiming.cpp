// How blocks in flight become idle, and how a pool gives memory up.
#include <misfire/runtime/try.h>

#include <algorithm>

#include "../access.h"
#include "../device_query.h"
#include "pool_state.h"

namespace misfire::detail {
namespace {

/// Visits the context's pools, without the list's lock, until `visit` fails.
Status for_each_pool(ContextCore& core, FunctionRef<Status(PoolState&)> visit) {
  for (std::size_t index = 0;; ++index) {
    MutexLock lock{core.pools_mutex};
    if (index == core.pools.size()) return {};
    const std::shared_ptr<PoolState> pool = core.pools[index].lock();
    lock.unlock();
    if (pool) MISFIRE_TRY(visit(*pool));
  }
}

}  // namespace

/// Moves on a block that waits for no hold.
Status PoolState::advance(Block& block, BlockList& from, BlockList& unwanted) {
  if (!block.is_finished(core_.progress)) {
    move_block(block, from, in_flight_);
    return {};
  }
  if (!block.bound_to) declare_returned(block);
  return idle_.add(block, from, unwanted);
}

Status PoolState::advance_completed(BlockList& unwanted) {
  const std::uint64_t waits = core_.progress.successful_waits();
  if (std::exchange(waits_seen_, waits) == waits) return {};
  Status first;
  for (auto next = in_flight_.begin(); next != in_flight_.end();) {
    Block& block = *next++;
    if (!block.is_finished(core_.progress)) continue;
    const Status advanced = advance(block, in_flight_, unwanted);
    if (first) first = advanced;
  }
  return first;
}

bool PoolState::has_unfinished_blocks() const noexcept {
  const SpinGuard lock{mutex_};
  return !std::ranges::all_of(in_flight_,
                              [&](const Block& block) { return block.is_finished(core_.progress); });
}

Status PoolState::query_in_flight() const {
  QueryList unfinished{memory_};
  const auto note = [&](const Use& use) {
    if (!core_.progress.is_complete(use)) unfinished.add(use);
  };
  MISFIRE_TRY(try_allocating([&] {
    const SpinGuard lock{mutex_};
    for (const Block& block : in_flight_) {
      std::ranges::for_each(block.other_uses, note);
      note(block.use);
    }
  }));
  return unfinished.ask(context_);
}

Status PoolState::collect_finished() {
  MISFIRE_TRY(query_in_flight());
  BlockList unwanted{memory_};
  const Status advanced = [&] {
    const SpinGuard lock{mutex_};
    return advance_completed(unwanted);
  }();
  return with_release(advanced, free_blocks(unwanted));
}

Status PoolState::free_finished() {
  MISFIRE_TRY(core_.gate.health());
  BlockList unwanted{memory_};
  {
    const SpinGuard lock{mutex_};
    idle_.take_all(unwanted);
    for (auto next = in_flight_.begin(); next != in_flight_.end();) {
      Block& block = *next++;
      if (block.is_finished(core_.progress)) move_block(block, in_flight_, unwanted);
    }
  }
  return free_blocks(unwanted);
}

Status PoolState::trim() {
  MISFIRE_TRY(core_.gate.health());
  MISFIRE_TRY(query_in_flight());
  return free_finished();
}

Status PoolState::reclaim_all(const Context& context, const Error& out_of_memory) {
  ContextCore& core = core_of(context);
  bool has_waited = false;
  const Status waited = for_each_pool(core, [&](const PoolState& pool) {
    return pool.has_unfinished_blocks() && !std::exchange(has_waited, true) ? context.synchronize()
                                                                            : Status{};
  });
  if (!waited) return fail(error_after_wait(out_of_memory, waited));
  const Status freed = for_each_pool(core, [](PoolState& pool) { return pool.free_finished(); });
  if (!freed) return fail(with_release(out_of_memory, freed));
  return {};
}

}  // namespace misfire::detail
