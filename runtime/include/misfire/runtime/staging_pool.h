// A cache of pinned host buffers, for copies that do not wait.
#pragma once

#include <misfire/runtime/context.h>
#include <misfire/runtime/detail/lease.h>
#include <misfire/runtime/pool_options.h>

#include <span>

namespace misfire {

/// Pinned memory that goes back to its pool when dropped. It remembers the copies that `Stream` queued on
/// it, and the pool neither hands it out nor frees it until a wait has covered them.
class PinnedBuffer {
 public:
  PinnedBuffer() = default;

  [[nodiscard]] std::span<std::byte> bytes() const noexcept;
  [[nodiscard]] std::size_t size() const noexcept { return lease_.size(); }

  /// Whether a copy may still read or write the bytes, going by the waits made so far. Makes no driver call.
  [[nodiscard]] bool is_in_flight() const noexcept;

  /// As the destructor, but returns the error.
  [[nodiscard]] Status recycle() && { return lease_.end(); }

 private:
  friend class StagingPool;
  friend class Stream;

  explicit PinnedBuffer(detail::Lease lease) noexcept : lease_{std::move(lease)} {}

  detail::Lease lease_;
};

/// A shared handle, safe to use from any thread. Its buffers keep the pool alive.
class StagingPool {
 public:
  [[nodiscard]] static Result<StagingPool> create(const Context& context,
                                                  const PoolOptions& options = PoolOptions::staging());

  /// The contents are unspecified. A hit makes no driver call. Zero bytes give an empty buffer.
  [[nodiscard]] Result<PinnedBuffer> take(std::size_t bytes) const;

  /// Frees the idle buffers.
  [[nodiscard]] Status trim() const;

  [[nodiscard]] PoolStats stats() const;

 private:
  explicit StagingPool(std::shared_ptr<detail::PoolState> state) noexcept : state_{std::move(state)} {}

  std::shared_ptr<detail::PoolState> state_;
};

}  // namespace misfire
