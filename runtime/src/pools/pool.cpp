// The public faces of PoolState.
#include <misfire/runtime/pool.h>
#include <misfire/runtime/staging_pool.h>
#include <misfire/runtime/try.h>

#include "../access.h"
#include "pool_state.h"

namespace misfire {
namespace {

/// Out of line, so that the fast path before it needs hardly any stack.
[[gnu::noinline]] void drop_slowly(detail::PoolState& state, detail::Block& block) noexcept {
  const std::shared_ptr<detail::PoolState> pool = state.shared_from_this();
  detail::binding_of(pool->context()).finalize([&] {
    return detail::unless_refused(pool->give_back(block));
  });
}

}  // namespace

[[gnu::flatten]] void detail::Lease::drop() noexcept {
  if (!pool_->give_back_to_its_stream(*block_)) drop_slowly(*pool_, *block_);
}

Status detail::Lease::end() {
  if (pool_ == nullptr) return {};
  PoolState& pool = *std::exchange(pool_, nullptr);
  Block& block = *std::exchange(block_, nullptr);
  size_ = 0;
  if (pool.give_back_to_its_stream(block)) return {};
  return pool.shared_from_this()->give_back(block);
}

void detail::Lease::await_whole_context() const noexcept {
  if (block_ == nullptr) return;
  block_->assign(nullptr, false);
  block_->use.until = core_of(pool_->context()).progress.now();
}

Status PooledBuffer::hand_over(const Stream& from, const Stream& to) {
  detail::Block* block = lease_.block();
  if (block == nullptr) return {};
  const Context& context = lease_.pool()->context();
  if (from.context() != context || to.context() != context) {
    return fail(Error::invalid_argument("the stream belongs to another context"));
  }
  if (block->use.stream && block->use.stream.get() != &detail::Access::timeline(from)) {
    return fail(Error::invalid_argument("the buffer was taken for another stream"));
  }
  Event handed = MISFIRE_TRY(Event::create(context));
  MISFIRE_TRY(from.record(handed));
  MISFIRE_TRY(to.follow(handed));
  const bool refused_others = block->refuses_other_streams;
  block->assign(detail::Access::timeline(to).shared_from_this(), detail::Access::binds(to));
  block->refuses_other_streams |= refused_others;
  return {};
}

DeviceSpan PooledBuffer::span() const noexcept {
  const detail::Block* block = lease_.block();
  if (block == nullptr) return {};
  return detail::Access::span(lease_.pool()->context(), block->memory.address(), lease_.size(),
                              block->refuses_other_streams ? block->use.stream.get() : nullptr);
}

Result<Pool> Pool::create(const Context& context, const PoolOptions& options) {
  auto state = detail::PoolState::create(context, MemoryKind::device, options);
  if (!state) return fail(state.error());
  return Pool{std::move(*state)};
}

Result<PooledBuffer> Pool::take(std::size_t bytes) const {
  auto lease = state_->take(bytes, nullptr);
  if (!lease) return fail(lease.error());
  return PooledBuffer{std::move(*lease)};
}

[[gnu::flatten]] Result<PooledBuffer> Pool::take(std::size_t bytes, const Stream& stream) const {
  if (detail::Block* block = state_->take_from_its_stream(bytes, stream)) {
    return PooledBuffer{detail::Lease{*state_, *block, bytes}};
  }
  auto lease = state_->take(bytes, &stream);
  if (!lease) return fail(lease.error());
  return PooledBuffer{std::move(*lease)};
}

// In both forms a failure leaves the fill complete or the context poisoned, so the buffer can be dropped.
Result<PooledBuffer> Pool::take_zeroed(std::size_t bytes) const {
  Result<PooledBuffer> buffer = take(bytes);
  if (!buffer || bytes == 0) return buffer;
  const Stream stream = Stream::default_of(context());
  Status zeroed = stream.fill(buffer->span(), std::byte{0});
  if (zeroed) zeroed = stream.synchronize();
  if (!zeroed) return fail(zeroed.error());
  return buffer;
}

Result<PooledBuffer> Pool::take_zeroed(std::size_t bytes, const Stream& stream) const {
  Result<PooledBuffer> buffer = take(bytes, stream);
  if (!buffer) return buffer;
  if (const Status zeroed = stream.fill(buffer->span(), std::byte{0}); !zeroed) return fail(zeroed.error());
  return buffer;
}

Result<ReuseGuard> Pool::hold() const {
  const Result<detail::PoolState::Hold> taken = state_->hold();
  if (!taken) return fail(taken.error());
  return ReuseGuard{state_, *taken};
}

Status Pool::trim() const { return state_->trim(); }

bool Pool::owns(const PooledBuffer& buffer) const noexcept {
  return buffer.lease_.pool() == nullptr || buffer.lease_.pool() == state_.get();
}

PoolStats Pool::stats() const { return state_->stats(); }

const Context& Pool::context() const noexcept { return state_->context(); }

std::span<std::byte> PinnedBuffer::bytes() const noexcept {
  if (lease_.block() == nullptr) return {};
  return {reinterpret_cast<std::byte*>(lease_.block()->memory.address()), lease_.size()};
}

bool PinnedBuffer::is_in_flight() const noexcept {
  return lease_.block() != nullptr &&
         !lease_.block()->is_finished(detail::core_of(lease_.pool()->context()).progress);
}

PinnedSpan PinnedBuffer::span() noexcept {
  PinnedSpan span;
  span.bytes_ = bytes();
  span.pool_ = lease_.pool();
  span.block_ = lease_.block();
  return span;
}

Result<PinnedSpan> PinnedSpan::subspan(std::size_t offset, std::size_t bytes) const noexcept {
  MISFIRE_TRY(detail::check_range(size(), offset, bytes));
  PinnedSpan part = *this;
  part.bytes_ = bytes_.subspan(offset, bytes);
  return part;
}

Result<StagingPool> StagingPool::create(const Context& context, const PoolOptions& options) {
  auto state = detail::PoolState::create(context, MemoryKind::pinned, options);
  if (!state) return fail(state.error());
  return StagingPool{std::move(*state)};
}

Result<PinnedBuffer> StagingPool::take(std::size_t bytes) const {
  auto lease = state_->take(bytes, nullptr);
  if (!lease) return fail(lease.error());
  return PinnedBuffer{std::move(*lease)};
}

Status StagingPool::trim() const { return state_->trim(); }

PoolStats StagingPool::stats() const { return state_->stats(); }

}  // namespace misfire
