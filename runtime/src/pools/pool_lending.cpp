// How a pool hands blocks out and takes them back.
#include <misfire/runtime/try.h>

#include <algorithm>

#include "../access.h"
#include "pool_state.h"

namespace misfire::detail {
namespace {

/// Whether a block may serve a request.
class Fits {
 public:
  Fits(const PoolOptions& options, std::size_t bytes) noexcept : options_{options}, bytes_{bytes} {}

  bool operator()(const Block& block) const noexcept {
    const std::size_t size = block.memory.size();
    return size == bytes_ || (size > bytes_ && size <= largest_fit(options_, bytes_));
  }

 private:
  const PoolOptions& options_;
  std::size_t bytes_;
};

/// Moves the most recently returned block that will do to `to`. Null if there is none.
template <class Predicate>
Block* move_latest(BlockList& from, BlockList& to, Predicate will_do) noexcept {
  const auto found = std::find_if(from.rbegin(), from.rend(), will_do);
  if (found == from.rend()) return nullptr;
  Block& block = *found;
  move_block(block, from, to);
  return &block;
}

}  // namespace

[[gnu::noinline]] Result<Lease> PoolState::take(std::size_t bytes, const Stream* stream) {
  if (stream != nullptr && stream->context() != context_) {
    return fail(Error::invalid_argument("the stream belongs to another context"));
  }
  MISFIRE_TRY(core_.gate.health());
  if (bytes == 0) return Lease{};

  Block* block = MISFIRE_TRY(find_block(bytes, stream));
  if (stream != nullptr) {
    block->assign(Access::timeline(*stream).shared_from_this(), Access::binds(*stream));
  } else {
    block->assign(nullptr, false);
  }
  declare_taken(*block);
  return Lease{*this, *block, bytes};
}

Result<Block*> PoolState::find_block(std::size_t bytes, const Stream* stream) {
  {
    const SpinGuard lock{mutex_};
    if (Block* block = reuse(bytes, stream)) return ++hits_, block;
  }
  // Whether or not any of them would fit: blocks of sizes that nobody asks for again must not pile up either.
  const Status collected = collect_finished();
  {
    const SpinGuard lock{mutex_};
    if (Block* block = collected ? reuse(bytes, stream) : nullptr) return ++hits_, block;
    ++misses_;
  }
  MISFIRE_TRY(collected);
  return grow(bytes);
}

// A stream of another context has no block here, so it needs no check.
Block* PoolState::take_from_its_stream(std::size_t bytes, const Stream& stream) noexcept {
  if (bytes == 0 || core_.gate.is_poisoned()) return nullptr;
  Block* block = nullptr;
  {
    const SpinGuard lock{mutex_};
    block = reuse_in_order(bytes, stream);
    if (block == nullptr) return nullptr;
    ++hits_;
  }
  declare_taken(*block);
  return block;
}

Block* PoolState::reuse_in_order(std::size_t bytes, const Stream& stream) noexcept {
  // The new user has to be bound as well, or it could take the block to a stream that does not wait.
  if (!Access::binds(stream)) return nullptr;
  const Fits fits{options_, bytes};
  const auto follows_in_order = [&](const Block& block) {
    return block.bound_to && block.use.stream.get() == &Access::timeline(stream) && fits(block);
  };
  Block* block = move_latest(in_flight_, lent_, follows_in_order);
  return block != nullptr ? block : move_latest(held_, lent_, follows_in_order);
}

Block* PoolState::reuse(std::size_t bytes, const Stream* stream) noexcept {
  if (Block* block = stream == nullptr ? nullptr : reuse_in_order(bytes, *stream)) return block;
  if (Block* block = idle_.take(bytes, lent_)) return block;

  // Not by way of the idle list: joining it can evict, and a hit makes no driver call.
  if (waits_seen_ == core_.progress.successful_waits()) return nullptr;
  const Fits fits{options_, bytes};
  Block* block = move_latest(in_flight_, lent_, [&](const Block& candidate) {
    return fits(candidate) && candidate.is_finished(core_.progress);
  });
  if (block != nullptr && !block->bound_to) declare_returned(*block);
  return block;
}

Result<Block*> PoolState::grow(std::size_t bytes) {
  // The list node comes first, so that nothing can fail between allocating the memory and listing it.
  BlockList fresh{memory_};
  MISFIRE_TRY(try_allocating([&] { fresh.emplace_back(memory_); }));
  Block& block = fresh.front();
  block.memory = MISFIRE_TRY(Allocation::make(context_, kind_, bytes));
  block.position = fresh.begin();
  const SpinGuard lock{mutex_};
  move_block(block, fresh, lent_);
  return &block;
}

Status PoolState::give_back(Block& block) {
  // Whatever anyone has submitted to a device block's stream up to now may touch it.
  if (kind_ == MemoryKind::device && block.use.stream) block.use.until = core_.progress.now();

  BlockList unwanted{memory_};
  const Status received = [&] {
    const SpinGuard lock{mutex_};
    Status status = receive(block, unwanted);
    disown_if_unused();
    return status;
  }();
  return with_release(received, free_blocks(unwanted));
}

Status PoolState::receive(Block& block, BlockList& unwanted) {
  Status health = core_.gate.health();
  if (!health || abandoned_holds_ != 0) {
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
}

bool PoolState::give_back_to_its_stream(Block& block) noexcept {
  if (!block.bound_to) return false;
  // Once this is released, another thread may end the pool.
  const SpinGuard lock{mutex_};
  if (!has_handles_ || core_.gate.is_poisoned() || !holds_.empty()) return false;
  if (waits_seen_ != core_.progress.successful_waits()) return false;
  // Read under the lock, so that any wait that covers it is one that the pool has yet to see.
  block.use.until = core_.progress.now();
  declare_returned(block);
  move_block(block, lent_, in_flight_);
  return true;
}

void PoolState::declare_taken(const Block& block) const noexcept {
  hooks_.block_taken({block.memory.address(), block.memory.size(), block.bound_to, CallSite::current()});
}

void PoolState::declare_returned(const Block& block) const noexcept {
  hooks_.block_returned({block.memory.address(), block.memory.size(), block.bound_to, CallSite::current()});
}

}  // namespace misfire::detail
