// A cache of pinned host buffers, for copies that do not wait.
#pragma once

#include <misfire/runtime/context.h>
#include <misfire/runtime/detail/lease.h>
#include <misfire/runtime/pinned_span.h>
#include <misfire/runtime/pool_options.h>

#include <span>

namespace misfire {

/// Pinned memory that goes back to its pool when dropped. It remembers the copies that `Stream` queued on
/// it, and the pool neither hands it out nor frees it until they are complete. Copies that others queue on
/// its bytes are theirs to wait for. It can be moved and not copied. Use it from one thread at a time.
class PinnedBuffer {
 public:
  PinnedBuffer() = default;

  /// The bytes that were asked for, for the host to read and write.
  [[nodiscard]] std::span<std::byte> bytes() const noexcept;
  /// A view of the same bytes, from which to take a part for a copy.
  [[nodiscard]] PinnedSpan span() noexcept;
  [[nodiscard]] std::size_t size() const noexcept { return lease_.size(); }

  /// Whether a copy may still read or write the bytes, going by the waits made so far. Makes no driver call.
  [[nodiscard]] bool is_in_flight() const noexcept;

  /// Does as the destructor, but returns the error, as `PooledBuffer::recycle` does.
  [[nodiscard]] Status recycle() && { return lease_.end(); }

 private:
  friend class StagingPool;

  explicit PinnedBuffer(detail::Lease lease) noexcept : lease_{std::move(lease)} {}

  detail::Lease lease_;
};

/// A shared handle on a pool, safe to use from any thread. Its buffers keep the pool alive. It takes, trims
/// and fails as a `Pool` does.
class StagingPool {
 public:
  /// Makes an empty pool, with no driver call.
  [[nodiscard]] static Result<StagingPool> create(const Context& context,
                                                  const PoolOptions& options = PoolOptions::staging());

  /// Takes a buffer that no copy uses. Its contents are unspecified. Zero bytes give an empty buffer.
  [[nodiscard]] Result<PinnedBuffer> take(std::size_t bytes) const;

  /// Frees the idle buffers, and the returned ones whose copies have finished.
  [[nodiscard]] Status trim() const;

  /// Reports what is known so far. It makes no driver call, and works after poisoning.
  [[nodiscard]] PoolStats stats() const;

 private:
  explicit StagingPool(std::shared_ptr<detail::PoolState> state) noexcept : state_{std::move(state)} {}

  std::shared_ptr<detail::PoolState> state_;
};

}  // namespace misfire
