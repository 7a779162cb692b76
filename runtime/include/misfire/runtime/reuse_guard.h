#pragma once

#include <misfire/runtime/error.h>

#include <cstdint>
#include <memory>
#include <utility>

namespace misfire {

namespace detail {
class PoolState;
}

/// Owns one hold on a pool, and ends it either released or abandoned. An abandoned hold is never lifted:
/// the buffers that wait for it, those returned later and finally the pool's idle ones go to the quarantine.
///
/// Use a guard from one thread at a time. Ending it a second time is InvalidArgument.
class [[nodiscard]] ReuseGuard {
 public:
  ReuseGuard(ReuseGuard&& other) noexcept = default;
  ReuseGuard& operator=(ReuseGuard other) noexcept {
    pool_.swap(other.pool_);
    std::swap(hold_, other.hold_);
    return *this;
  }
  /// If the guard is live, does as `synchronize_and_release`, and sends the error to the context's sink.
  ~ReuseGuard();

  /// Releases the hold without waiting: the caller vouches that the work is complete. On a poisoned context
  /// nobody can, so the hold is abandoned. If the pool cannot cache the buffers, they are freed:
  /// HostAllocationFailed.
  [[nodiscard]] Status release() &&;

  /// Waits, then releases. If completion is uncertain, abandons and says why.
  [[nodiscard]] Status synchronize_and_release() &&;

  /// For any error with work perhaps in flight. Waits unless poisoned, then releases or abandons. The result
  /// holds `primary`.
  Error synchronize_then_error(const Error& primary) &&;

  /// Only for an error that the gate has just returned from a driver call, with nothing submitted since.
  /// Never waits: the gate did, and a second wait would cover other threads' later work as well.
  Error release_after_recoverable_error(const Error& primary) &&;

  /// Waits for the whole context, and keeps the hold whatever the outcome.
  [[nodiscard]] Status synchronize_pool_context() const;

  /// Keeps the hold for good, without waiting. It does nothing to a guard that has ended.
  void abandon() && noexcept;

  /// Whether the guard has neither ended nor been moved from.
  [[nodiscard]] bool is_live() const noexcept { return pool_ != nullptr; }

 private:
  friend class Pool;

  ReuseGuard(std::shared_ptr<detail::PoolState> pool, std::uint64_t hold) noexcept
      : pool_{std::move(pool)}, hold_{hold} {}

  std::shared_ptr<detail::PoolState> pool_;
  std::uint64_t hold_;
};

}  // namespace misfire
