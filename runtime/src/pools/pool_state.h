// When a returned block may be used again. Device pools and staging pools are both this.
#pragma once

#include <misfire/runtime/detail/lease.h>
#include <misfire/runtime/stream.h>

#include <set>

#include "../spin_lock.h"
#include "idle_blocks.h"

namespace misfire::detail {

class ContextCore;

/// A block goes round: lent, then held (until the holds that were live at its return have ended), then in
/// flight (until a wait or a query covers its own uses), then idle. It leaves by being freed or quarantined.
///
/// A lease holds no reference count, which would cost more than the rest of a hit. The pool owns itself
/// instead, until the pointer that `create` gave has no copies left and nothing is lent.
///
/// Safe to use from any thread. No driver call is made under the lock: a step moves the blocks that it gives
/// up to a list called `unwanted`, and its caller frees them afterwards.
class PoolState : public std::enable_shared_from_this<PoolState> {
 public:
  using Hold = std::uint64_t;

  // pool_state.cpp: the pool's life, and its holds.

  [[nodiscard]] static Result<std::shared_ptr<PoolState>> create(const Context& context, MemoryKind kind,
                                                                 const PoolOptions& options);
  PoolState(Context context, MemoryKind kind, const PoolOptions& options) noexcept;
  PoolState(const PoolState&) = delete;
  PoolState& operator=(const PoolState&) = delete;
  ~PoolState();

  [[nodiscard]] Result<Hold> hold();
  /// Ends the hold whatever it returns: on a poisoned context, by abandoning it.
  [[nodiscard]] Status release(Hold hold);
  void abandon(Hold hold) noexcept;

  [[nodiscard]] PoolStats stats() const;
  [[nodiscard]] const Context& context() const noexcept { return context_; }

  // pool_lending.cpp

  /// `stream` is the one that the block is for, or null.
  [[nodiscard]] Result<Lease> take(std::size_t bytes, const Stream* stream);
  /// The caller must hold a reference, since the pool may stop owning itself.
  [[nodiscard]] Status give_back(Block& block);

  /// What those two do for a bound block when no wait has come between, a case in which nothing can fail or
  /// be freed. In any other case these do nothing, and give null or false.
  [[nodiscard]] Block* take_from_its_stream(std::size_t bytes, const Stream& stream) noexcept;
  [[nodiscard]] bool give_back_to_its_stream(Block& block) noexcept;

  // pool_reclaiming.cpp

  [[nodiscard]] Status trim();
  /// Answers `out_of_memory`: waits if any pool of the context has blocks in flight, then trims them all. An
  /// error holds `out_of_memory`.
  [[nodiscard]] static Status reclaim_all(const Context& context, const Error& out_of_memory);

 private:
  class Handles;

  [[nodiscard]] bool is_held(const Block& block) const noexcept MISFIRE_REQUIRES(mutex_);
  [[nodiscard]] Status advance_unheld(BlockList& unwanted) MISFIRE_REQUIRES(mutex_);
  void disown_if_unused() noexcept MISFIRE_REQUIRES(mutex_);

  [[nodiscard]] Result<Block*> find_block(std::size_t bytes, const Stream* stream);
  [[nodiscard]] Block* reuse_in_order(std::size_t bytes, const Stream& stream) noexcept
      MISFIRE_REQUIRES(mutex_);
  [[nodiscard]] Block* reuse(std::size_t bytes, const Stream* stream) noexcept MISFIRE_REQUIRES(mutex_);
  [[nodiscard]] Result<Block*> grow(std::size_t bytes);
  [[nodiscard]] Status receive(Block& block, BlockList& unwanted) MISFIRE_REQUIRES(mutex_);
  void declare_taken(const Block& block) const noexcept;
  void declare_returned(const Block& block) const noexcept;

  [[nodiscard]] Status advance(Block& block, BlockList& from, BlockList& unwanted) MISFIRE_REQUIRES(mutex_);
  [[nodiscard]] Status advance_completed(BlockList& unwanted) MISFIRE_REQUIRES(mutex_);
  [[nodiscard]] bool has_unfinished_blocks() const noexcept;
  /// Asks the device about the blocks in flight.
  [[nodiscard]] Status query_in_flight() const;
  /// Does that, and makes those that have finished idle.
  [[nodiscard]] Status collect_finished();
  /// Frees what is known to be idle or finished.
  [[nodiscard]] Status free_finished();

  const Context context_;
  ContextCore& core_;
  Hooks& hooks_;
  std::pmr::memory_resource* const memory_;
  const MemoryKind kind_;
  const PoolOptions options_;

  mutable SpinLock mutex_;
  std::shared_ptr<PoolState> self_ MISFIRE_GUARDED_BY(mutex_);
  bool has_handles_ MISFIRE_GUARDED_BY(mutex_) = true;
  BlockList lent_ MISFIRE_GUARDED_BY(mutex_);
  /// In order of return, and so of barrier.
  BlockList held_ MISFIRE_GUARDED_BY(mutex_);
  BlockList in_flight_ MISFIRE_GUARDED_BY(mutex_);
  IdleBlocks idle_ MISFIRE_GUARDED_BY(mutex_);
  std::pmr::set<Hold> holds_ MISFIRE_GUARDED_BY(mutex_);
  Hold next_hold_ MISFIRE_GUARDED_BY(mutex_) = 1;
  std::size_t abandoned_holds_ MISFIRE_GUARDED_BY(mutex_) = 0;
  /// The context's count of waits when the blocks in flight were last looked at.
  std::uint64_t waits_seen_ MISFIRE_GUARDED_BY(mutex_) = 0;
  std::size_t hits_ MISFIRE_GUARDED_BY(mutex_) = 0;
  std::size_t misses_ MISFIRE_GUARDED_BY(mutex_) = 0;
};

}  // namespace misfire::detail
