// When a returned block may be used again. Device pools and staging pools are both this.
#pragma once

#include <misfire/runtime/detail/lease.h>
#include <misfire/runtime/stream.h>

#include <mutex>
#include <set>

#include "idle_blocks.h"
#include "spin_lock.h"

namespace misfire::detail {

class ContextCore;

/// A block goes round: lent, then held (until the holds that were live at its return have ended), then in
/// flight (until a wait covers its own `use`), then idle. It leaves by being freed or quarantined.
///
/// A lease holds no reference count, which would cost more than the rest of a hit. The pool owns itself
/// instead, until the pointer that `create` gave has no copies left and nothing is lent.
///
/// Safe to use from any thread. No driver call is made under the lock.
class PoolState : public std::enable_shared_from_this<PoolState> {
 public:
  using Hold = std::uint64_t;

  [[nodiscard]] static Result<std::shared_ptr<PoolState>> create(const Context& context, MemoryKind kind,
                                                                 const PoolOptions& options);

  /// Frees the idle blocks of every pool of the context.
  [[nodiscard]] static Status trim_all(ContextCore& core);

  PoolState(Context context, MemoryKind kind, const PoolOptions& options) noexcept;
  PoolState(const PoolState&) = delete;
  PoolState& operator=(const PoolState&) = delete;
  ~PoolState();

  /// `stream` is the one that the block is for, or null.
  [[nodiscard]] Result<Lease> take(std::size_t bytes, const Stream* stream);
  /// The caller must hold a reference, since the pool may stop owning itself.
  [[nodiscard]] Status give_back(Block& block);

  /// What those two do for a bound block whose stream is busy, a case in which nothing can fail or be freed.
  /// In any other case these do nothing, and give null or false.
  [[nodiscard]] Block* take_from_its_stream(std::size_t bytes, const Stream& stream) noexcept;
  [[nodiscard]] bool give_back_to_its_stream(Block& block) noexcept;

  [[nodiscard]] Result<Hold> hold();
  /// Ends the hold whatever it returns: on a poisoned context, by abandoning it.
  [[nodiscard]] Status release(Hold hold);
  void abandon(Hold hold) noexcept;

  [[nodiscard]] Status trim();
  [[nodiscard]] PoolStats stats() const;
  [[nodiscard]] const Context& context() const noexcept { return context_; }

 private:
  class Handles;

  // These need the lock.
  [[nodiscard]] Block* reuse_in_order(std::size_t bytes, const Stream& stream) noexcept;
  [[nodiscard]] Block* reuse(std::size_t bytes, const Stream* stream) noexcept;
  [[nodiscard]] bool is_held(const Block& block) const noexcept;
  [[nodiscard]] Status advance(Block& block, BlockList& from, BlockList& unwanted);
  [[nodiscard]] Status advance_completed(BlockList& unwanted);
  void declare_returned(const Block& block) const noexcept;
  void disown_if_unused() noexcept;

  void declare_taken(const Block& block) const noexcept;
  [[nodiscard]] Result<Block*> grow(std::size_t bytes);
  /// Runs `step` under the lock, then frees the blocks that it gave up.
  [[nodiscard]] Status update(FunctionRef<Status(BlockList& unwanted)> step);

  const Context context_;
  ContextCore& core_;
  Hooks& hooks_;
  std::pmr::memory_resource* const memory_;
  const MemoryKind kind_;
  const PoolOptions options_;

  mutable SpinLock mutex_;
  std::shared_ptr<PoolState> self_;
  bool has_handles_ = true;
  BlockList lent_;
  BlockList held_;  ///< in order of return, and so of barrier
  BlockList in_flight_;
  IdleBlocks idle_;
  std::pmr::set<Hold> holds_;
  Hold next_hold_ = 1;
  bool has_abandoned_hold_ = false;
  std::uint64_t waits_seen_ = 0;
  std::size_t hits_ = 0;
  std::size_t misses_ = 0;
};

}  // namespace misfire::detail
