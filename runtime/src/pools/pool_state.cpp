#include "pool_state.h"

#include <misfire/runtime/try.h>

#include <algorithm>

#include "../access.h"

namespace misfire::detail {

/// Lives as long as any handle on the pool, or any guard.
class PoolState::Handles {
 public:
  explicit Handles(std::shared_ptr<PoolState> pool) noexcept : pool_{std::move(pool)} {
    const SpinGuard lock{pool_->mutex_};
    pool_->self_ = pool_;
  }
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles() {
    const SpinGuard lock{pool_->mutex_};
    pool_->has_handles_ = false;
    pool_->disown_if_unused();
  }

 private:
  std::shared_ptr<PoolState> pool_;
};

Result<std::shared_ptr<PoolState>> PoolState::create(const Context& context, MemoryKind kind,
                                                     const PoolOptions& options) {
  ContextCore& core = core_of(context);
  MISFIRE_TRY(core.gate.health());
  // From the core's memory, since the core's weak pointer keeps the allocation.
  const auto pool = MISFIRE_TRY(try_make_shared<PoolState>(core.host_memory(), context, kind, options));
  const auto handles = MISFIRE_TRY(try_make_shared<Handles>(core.host_memory(), pool));

  const MutexLock lock{core.pools_mutex};
  const auto vacant = std::ranges::find_if(core.pools, &std::weak_ptr<PoolState>::expired);
  if (vacant != core.pools.end()) {
    *vacant = pool;
  } else {
    MISFIRE_TRY(try_allocating([&]() MISFIRE_UNDER_CALLERS_LOCK { core.pools.emplace_back(pool); }));
  }
  return std::shared_ptr<PoolState>{handles, pool.get()};
}

PoolState::PoolState(Context context, MemoryKind kind, const PoolOptions& options) noexcept
    : context_{std::move(context)},
      core_{core_of(context_)},
      hooks_{binding_of(context_).driver().hooks()},
      memory_{binding_of(context_).options().host_memory},
      kind_{kind},
      options_{options},
      lent_{memory_},
      held_{memory_},
      in_flight_{memory_},
      idle_{options, memory_},
      holds_{memory_} {}

// Buffers and guards keep their pool alive, so by now nothing is lent, and nothing is held.
PoolState::~PoolState() {
  const bool in_use = has_unfinished_blocks();
  BlockList blocks{memory_};
  idle_.take_all(blocks);
  blocks.splice(blocks.end(), in_flight_);
  if (abandoned_holds_ != 0) {
    for (Block& block : blocks) block.memory.quarantine();
    return;
  }
  binding_of(context_).finalize([&] {
    // If the wait fails it poisons, and the frees become quarantine.
    const Status waited = in_use ? context_.synchronize() : Status{};
    return with_release(unless_refused(waited), unless_refused(free_blocks(blocks)));
  });
}

void PoolState::disown_if_unused() noexcept {
  if (!has_handles_ && lent_.empty()) self_.reset();
}

Result<PoolState::Hold> PoolState::hold() {
  MISFIRE_TRY(core_.gate.health());
  const SpinGuard lock{mutex_};
  MISFIRE_TRY(try_allocating([&]() MISFIRE_UNDER_CALLERS_LOCK { holds_.insert(next_hold_); }));
  return next_hold_++;
}

Status PoolState::release(Hold hold) {
  // Checked here and not only before the caller's wait: another thread may have poisoned it since.
  if (Status health = core_.gate.health(); !health) {
    abandon(hold);
    return health;
  }
  BlockList unwanted{memory_};
  const Status advanced = [&] {
    const SpinGuard lock{mutex_};
    holds_.erase(hold);
    return advance_unheld(unwanted);
  }();
  return with_release(advanced, free_blocks(unwanted));
}

// The hold stays in holds_ for good.
void PoolState::abandon(Hold hold) noexcept {
  const SpinGuard lock{mutex_};
  ++abandoned_holds_;
  core_.ledger->keep_hold();
  while (!held_.empty() && hold < held_.back().hold_barrier) quarantine_block(held_.back(), held_);
}

bool PoolState::is_held(const Block& block) const noexcept {
  return !holds_.empty() && *holds_.begin() < block.hold_barrier;
}

Status PoolState::advance_unheld(BlockList& unwanted) {
  Status first = advance_completed(unwanted);
  while (!held_.empty() && !is_held(held_.front())) {
    const Status advanced = advance(held_.front(), held_, unwanted);
    if (first) first = advanced;
  }
  return first;
}

PoolStats PoolState::stats() const {
  const SpinGuard lock{mutex_};
  PoolStats stats{.hits = hits_,
                  .misses = misses_,
                  .deferred_buffers = held_.size() + in_flight_.size(),
                  .holds = holds_.size(),
                  .abandoned_holds = abandoned_holds_};
  for (const Block& block : held_) stats.deferred_bytes += block.memory.size();
  for (const Block& block : in_flight_) stats.deferred_bytes += block.memory.size();
  idle_.describe(stats);
  return stats;
}

}  // namespace misfire::detail
