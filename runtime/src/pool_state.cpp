#include "pool_state.h"

#include <algorithm>

#include "access.h"
#include "on_exit.h"

namespace misfire::detail {
namespace {

/// After the first failure the context is poisoned, and the rest go to the quarantine.
Status free_blocks(BlockList& blocks) {
  Status first;
  for (Block& block : blocks) {
    const Status freed = block.memory.free();
    if (first) first = freed;
  }
  return first;
}

void quarantine_block(Block& block, BlockList& from) noexcept {
  block.memory.quarantine();
  from.erase(block.position);
}

/// Whether a block may serve a request.
class Fits {
 public:
  Fits(const PoolOptions& options, std::size_t bytes) noexcept
      : least_{bytes}, most_{largest_fit(options, bytes)} {}

  bool operator()(const Block& block) const noexcept {
    return block.memory.size() >= least_ && block.memory.size() <= most_;
  }

 private:
  std::size_t least_;
  std::size_t most_;
};

/// The most recently returned block that will do, or null.
template <class Predicate>
Block* find_latest(BlockList& blocks, Predicate will_do) noexcept {
  const auto found = std::find_if(blocks.rbegin(), blocks.rend(), will_do);
  return found == blocks.rend() ? nullptr : &*found;
}

}  // namespace

/// Lives as long as any handle on the pool, or any guard.
class PoolState::Handles {
 public:
  explicit Handles(std::shared_ptr<PoolState> pool) noexcept : pool_{std::move(pool)} {
    pool_->self_ = pool_;
  }
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles() {
    const std::scoped_lock lock{pool_->mutex_};
    pool_->has_handles_ = false;
    pool_->disown_if_unused();
  }

 private:
  std::shared_ptr<PoolState> pool_;
};

Result<std::shared_ptr<PoolState>> PoolState::create(const Context& context, MemoryKind kind,
                                                     const PoolOptions& options) {
  ContextCore& core = core_of(context);
  if (const Status health = core.gate.health(); !health) return fail(health.error());
  // From the core's memory, since the core's weak pointer keeps the allocation.
  auto pool = try_make_shared<PoolState>(core.host_memory(), context, kind, options);
  if (!pool) return pool;
  const auto handles = try_make_shared<Handles>(core.host_memory(), *pool);
  if (!handles) return fail(handles.error());

  const std::scoped_lock lock{core.pools_mutex};
  const auto vacant = std::ranges::find_if(core.pools, &std::weak_ptr<PoolState>::expired);
  if (vacant != core.pools.end()) {
    *vacant = *pool;
  } else if (const Status listed = try_allocating([&] { core.pools.emplace_back(*pool); }); !listed) {
    return fail(listed.error());
  }
  return std::shared_ptr<PoolState>{*handles, pool->get()};
}

Status PoolState::trim_all(ContextCore& core) {
  for (std::size_t index = 0;; ++index) {
    std::unique_lock lock{core.pools_mutex};
    if (index == core.pools.size()) return {};
    const std::shared_ptr<PoolState> pool = core.pools[index].lock();
    lock.unlock();
    if (!pool) continue;
    if (Status trimmed = pool->trim(); !trimmed) return trimmed;
  }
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
  const bool in_use = std::ranges::any_of(
      in_flight_, [&](const Block& block) { return !core_.progress.is_complete(block.use); });
  BlockList blocks{memory_};
  idle_.take_all(blocks);
  blocks.splice(blocks.end(), in_flight_);
  if (has_abandoned_hold_) {
    for (Block& block : blocks) block.memory.quarantine();
    return;
  }
  binding_of(context_).finalize([&] {
    // If the wait fails it poisons, and the frees become quarantine.
    const Status waited = in_use ? context_.synchronize() : Status{};
    return with_release(unless_refused(waited), unless_refused(free_blocks(blocks)));
  });
}

Result<Lease> PoolState::take(std::size_t bytes, const Stream* stream) {
  if (stream != nullptr && stream->context() != context_) {
    return fail(Error::invalid_argument("the stream belongs to another context"));
  }
  if (const Status health = core_.gate.health(); !health) return fail(health.error());
  if (bytes == 0) return Lease{};

  std::unique_lock lock{mutex_};
  Block* block = reuse(bytes, stream);
  ++(block != nullptr ? hits_ : misses_);
  lock.unlock();
  if (block == nullptr) {
    const Result<Block*> grown = grow(bytes);
    if (!grown) return fail(grown.error());
    block = *grown;
  }

  if (stream == nullptr) {
    block->use = {};
  } else if (block->use.stream != Access::timeline(*stream)) {
    block->use = {Access::timeline(*stream)};
  }
  const bool bound = stream != nullptr && Access::is_ours(*stream);
  block->bound_to = bound ? std::optional{stream->handle()} : std::nullopt;
  declare_taken(*block);
  return Lease{*this, *block, bytes};
}

// A stream of another context has no block here, so it needs no check.
[[gnu::flatten]] Block* PoolState::take_from_its_stream(std::size_t bytes, const Stream& stream) noexcept {
  if (bytes == 0 || core_.gate.is_poisoned()) return nullptr;
  std::unique_lock lock{mutex_};
  Block* block = reuse_in_order(bytes, stream);
  if (block == nullptr) return nullptr;
  ++hits_;
  lock.unlock();
  declare_taken(*block);
  return block;
}

Block* PoolState::reuse_in_order(std::size_t bytes, const Stream& stream) noexcept {
  const Fits fits{options_, bytes};
  const auto follows_in_order = [&](const Block& block) {
    return block.bound_to && block.use.stream == Access::timeline(stream) && fits(block);
  };
  const auto take_from = [&](BlockList& waiting) {
    Block* block = find_latest(waiting, follows_in_order);
    if (block != nullptr) move_block(*block, waiting, lent_);
    return block;
  };
  Block* block = take_from(in_flight_);
  return block != nullptr ? block : take_from(held_);
}

Block* PoolState::reuse(std::size_t bytes, const Stream* stream) noexcept {
  if (Block* block = stream == nullptr ? nullptr : reuse_in_order(bytes, *stream)) return block;
  if (Block* block = idle_.take(bytes, lent_)) return block;

  // Not by way of the idle list: joining it can evict, and a hit makes no driver call.
  if (waits_seen_ == core_.progress.successful_waits()) return nullptr;
  const Fits fits{options_, bytes};
  Block* block = find_latest(in_flight_, [&](const Block& candidate) {
    return fits(candidate) && core_.progress.is_complete(candidate.use);
  });
  if (block != nullptr) {
    if (!block->bound_to) declare_returned(*block);
    move_block(*block, in_flight_, lent_);
  }
  return block;
}

Result<Block*> PoolState::grow(std::size_t bytes) {
  // The list node comes first, so that nothing can fail between allocating the memory and listing it.
  BlockList fresh{memory_};
  if (const Status made = try_allocating([&] { fresh.emplace_back(); }); !made) return fail(made.error());
  Result<Allocation> memory = Allocation::make(context_, kind_, bytes);
  if (!memory) return fail(memory.error());

  Block& block = fresh.front();
  block.memory = std::move(*memory);
  block.position = fresh.begin();
  const std::scoped_lock lock{mutex_};
  move_block(block, fresh, lent_);
  return &block;
}

Status PoolState::give_back(Block& block) {
  // Whatever was submitted to a device block's stream up to now may touch it.
  if (kind_ == MemoryKind::device && block.use.stream) block.use.until = block.use.stream->submitted.get();

  return update([&](BlockList& unwanted) {
    const OnExit after_the_last{[this] { disown_if_unused(); }};
    Status health = core_.gate.health();
    if (!health || has_abandoned_hold_) {
      quarantine_block(block, lent_);
      return health;
    }
    // Its stream may have it again from this moment.
    if (block.bound_to) declare_returned(block);
    Status earlier = advance_completed(unwanted);
    block.hold_barrier = next_hold_;
    if (is_held(block)) {
      move_block(block, lent_, held_);
      return earlier;
    }
    const Status advanced = advance(block, lent_, unwanted);
    return earlier ? advanced : earlier;
  });
}

[[gnu::flatten]] bool PoolState::give_back_to_its_stream(Block& block) noexcept {
  if (!block.bound_to) return false;
  block.use.until = block.use.stream->submitted.get();
  // Once this is released, another thread may end the pool.
  const std::scoped_lock lock{mutex_};
  if (!has_handles_ || core_.gate.is_poisoned() || !holds_.empty()) return false;
  if (waits_seen_ != core_.progress.successful_waits() || core_.progress.is_complete(block.use)) return false;
  declare_returned(block);
  move_block(block, lent_, in_flight_);
  return true;
}

Result<PoolState::Hold> PoolState::hold() {
  if (const Status health = core_.gate.health(); !health) return fail(health.error());
  const std::scoped_lock lock{mutex_};
  if (const Status listed = try_allocating([&] { holds_.insert(next_hold_); }); !listed) {
    return fail(listed.error());
  }
  return next_hold_++;
}

Status PoolState::release(Hold hold) {
  // Checked here and not only before the caller's wait: another thread may have poisoned it since.
  if (Status health = core_.gate.health(); !health) {
    abandon(hold);
    return health;
  }
  return update([&](BlockList& unwanted) {
    holds_.erase(hold);
    Status first = advance_completed(unwanted);
    while (!held_.empty() && !is_held(held_.front())) {
      const Status advanced = advance(held_.front(), held_, unwanted);
      if (first) first = advanced;
    }
    return first;
  });
}

// The hold stays in holds_ for good.
void PoolState::abandon(Hold hold) noexcept {
  const std::scoped_lock lock{mutex_};
  has_abandoned_hold_ = true;
  core_.ledger->keep_hold();
  while (!held_.empty() && hold < held_.back().hold_barrier) quarantine_block(held_.back(), held_);
}

Status PoolState::trim() {
  if (Status health = core_.gate.health(); !health) return health;
  return update([&](BlockList& unwanted) {
    idle_.take_all(unwanted);
    for (auto next = in_flight_.begin(); next != in_flight_.end();) {
      Block& block = *next++;
      if (core_.progress.is_complete(block.use)) move_block(block, in_flight_, unwanted);
    }
    return Status{};
  });
}

PoolStats PoolState::stats() const {
  const std::scoped_lock lock{mutex_};
  PoolStats stats{.hits = hits_,
                  .misses = misses_,
                  .deferred_buffers = held_.size() + in_flight_.size(),
                  .holds = holds_.size()};
  idle_.describe(stats);
  return stats;
}

bool PoolState::is_held(const Block& block) const noexcept {
  return !holds_.empty() && *holds_.begin() < block.hold_barrier;
}

/// Moves on a block that waits for no hold.
Status PoolState::advance(Block& block, BlockList& from, BlockList& unwanted) {
  if (!core_.progress.is_complete(block.use)) {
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
    if (!core_.progress.is_complete(block.use)) continue;
    const Status advanced = advance(block, in_flight_, unwanted);
    if (first) first = advanced;
  }
  return first;
}

void PoolState::disown_if_unused() noexcept {
  if (!has_handles_ && lent_.empty()) self_.reset();
}

void PoolState::declare_taken(const Block& block) const noexcept {
  hooks_.block_taken({block.memory.address(), block.memory.size(), block.bound_to, CallSite::current()});
}

void PoolState::declare_returned(const Block& block) const noexcept {
  hooks_.block_returned({block.memory.address(), block.memory.size(), block.bound_to, CallSite::current()});
}

Status PoolState::update(FunctionRef<Status(BlockList&)> step) {
  BlockList unwanted{memory_};
  std::unique_lock lock{mutex_};
  const Status stepped = step(unwanted);
  lock.unlock();
  return with_release(stepped, free_blocks(unwanted));
}

}  // namespace misfire::detail
