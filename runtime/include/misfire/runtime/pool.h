// A cache of device buffers.
#pragma once

#include <misfire/runtime/detail/lease.h>
#include <misfire/runtime/pool_options.h>
#include <misfire/runtime/reuse_guard.h>
#include <misfire/runtime/stream.h>

namespace misfire {

/// Device memory that goes back to its pool when dropped. The pool may hand it out again at once, so work
/// in flight needs cover: a hold on that pool, a QueuedExecution, or taking the buffer for a stream.
class PooledBuffer {
 public:
  PooledBuffer() = default;

  [[nodiscard]] DeviceSpan span() const noexcept;
  [[nodiscard]] std::size_t size() const noexcept { return lease_.size(); }

  /// As the destructor, but returns the error.
  [[nodiscard]] Status recycle() && { return lease_.end(); }

 private:
  friend class Pool;

  explicit PooledBuffer(detail::Lease lease) noexcept : lease_{std::move(lease)} {}

  detail::Lease lease_;
};

/// A shared handle, safe to use from any thread. Its buffers and guards keep the pool alive.
/// A hit makes no driver call. Zero bytes give an empty buffer. A poisoned pool gives nothing.
class Pool {
 public:
  /// Pass `PoolOptions::scratch()` for the scratch pool.
  [[nodiscard]] static Result<Pool> create(const Context& context, const PoolOptions& options = {});

  /// The contents are unspecified.
  [[nodiscard]] Result<PooledBuffer> take(std::size_t bytes) const;

  /// A buffer for work on `stream`. Once returned, it waits for that work as well as for holds.
  ///
  /// If the stream came from `Stream::create`, the buffer is bound to it: the next take for that stream can
  /// have it at once, because the stream orders the two users, and every other stream refuses it.
  [[nodiscard]] Result<PooledBuffer> take(std::size_t bytes, const Stream& stream) const;

  /// Fills the buffer with zeros and waits for that.
  [[nodiscard]] Result<PooledBuffer> take_zeroed(std::size_t bytes) const;
  /// Queues the fill on `stream`.
  [[nodiscard]] Result<PooledBuffer> take_zeroed(std::size_t bytes, const Stream& stream) const;

  /// Defers the reuse of every buffer that is returned to this pool while the guard lives.
  /// Take it before submitting the work that it is to cover.
  [[nodiscard]] Result<ReuseGuard> hold() const;

  /// Frees the idle buffers.
  [[nodiscard]] Status trim() const;

  /// Whether a hold on this pool covers the buffer. True of an empty one.
  [[nodiscard]] bool owns(const PooledBuffer& buffer) const noexcept;

  [[nodiscard]] PoolStats stats() const;
  [[nodiscard]] const Context& context() const noexcept;

 private:
  explicit Pool(std::shared_ptr<detail::PoolState> state) noexcept : state_{std::move(state)} {}

  std::shared_ptr<detail::PoolState> state_;
};

}  // namespace misfire
