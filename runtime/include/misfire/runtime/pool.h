// A cache of device buffers.
#pragma once

#include <misfire/runtime/detail/lease.h>
#include <misfire/runtime/pool_options.h>
#include <misfire/runtime/reuse_guard.h>
#include <misfire/runtime/stream.h>

namespace misfire {

/// Device memory that goes back to its pool when dropped. The pool may hand it out again at once, so work
/// in flight needs cover: a hold on that pool, a QueuedExecution, or taking the buffer for a stream.
///
/// It can be moved and not copied. Const members are safe to use from any thread.
class PooledBuffer {
 public:
  PooledBuffer() = default;

  /// A view of the bytes that were asked for, valid until the buffer is returned or handed over.
  [[nodiscard]] DeviceSpan span() const noexcept;
  [[nodiscard]] std::size_t size() const noexcept { return lease_.size(); }

  /// Makes this a buffer that was taken for `to`, whose later work follows what `from` has been given so far.
  /// The host does not wait. All unfinished work on the buffer must be on `from`, and earlier spans must not
  /// be used again. If other streams refused the buffer before, they go on doing so. Fails with
  /// InvalidArgument if the buffer was taken for a stream other than `from`, or if a stream is of another
  /// context. After any failure the buffer is as it was.
  [[nodiscard]] Status hand_over(const Stream& from, const Stream& to);

  /// Does as the destructor, but returns the error: StatePoisoned, or a failure to cache this buffer or to
  /// free one that it evicts. The buffer is empty afterwards either way.
  [[nodiscard]] Status recycle() && { return lease_.end(); }

 private:
  friend class Pool;
  friend struct detail::Access;

  explicit PooledBuffer(detail::Lease lease) noexcept : lease_{std::move(lease)} {}

  detail::Lease lease_;
};

/// A shared handle on a pool, safe to use from any thread. Its buffers and guards keep the pool alive. When
/// the last of them goes, it waits for any work that may still use its memory, and frees it all.
///
/// A take that finds a buffer known to be free makes no driver call. Otherwise it asks the device which
/// returned buffers have finished, and if none of those will do, it allocates as `DeviceBuffer::allocate`
/// does. Zero bytes give an empty buffer. On a poisoned context every take fails with StatePoisoned.
class Pool {
 public:
  /// Makes an empty pool, with no driver call. Pass `PoolOptions::scratch()` for the scratch pool.
  [[nodiscard]] static Result<Pool> create(const Context& context, const PoolOptions& options = {});

  /// Takes a buffer whose contents are unspecified. Once returned, it waits for holds and nothing else.
  [[nodiscard]] Result<PooledBuffer> take(std::size_t bytes) const;

  /// Takes a buffer for work on `stream`. Once returned, it waits for holds, and for all the work that the
  /// stream had been given by then, whoever queued it. A stream of another context is InvalidArgument.
  ///
  /// If the stream came from `Stream::create`, the buffer is bound to it: the next take for that stream can
  /// have it at once, because the stream orders the two users, and every other stream refuses it.
  [[nodiscard]] Result<PooledBuffer> take(std::size_t bytes, const Stream& stream) const;

  /// Takes a buffer, fills it with zeros and waits for that.
  [[nodiscard]] Result<PooledBuffer> take_zeroed(std::size_t bytes) const;
  /// Takes a buffer for `stream`, and queues the fill there.
  [[nodiscard]] Result<PooledBuffer> take_zeroed(std::size_t bytes, const Stream& stream) const;

  /// Defers the reuse of every buffer that is returned to this pool while the guard lives.
  /// Take it before submitting the work that it is to cover.
  [[nodiscard]] Result<ReuseGuard> hold() const;

  /// Asks the device which returned buffers have finished, and frees those and the idle ones. A free makes
  /// the driver wait for all work. If one fails, the context is poisoned and the rest go to the quarantine.
  [[nodiscard]] Status trim() const;

  /// Whether a hold on this pool covers the buffer. True of an empty one.
  [[nodiscard]] bool owns(const PooledBuffer& buffer) const noexcept;

  /// Reports what is known so far. It makes no driver call, and works after poisoning.
  [[nodiscard]] PoolStats stats() const;
  [[nodiscard]] const Context& context() const noexcept;

 private:
  explicit Pool(std::shared_ptr<detail::PoolState> state) noexcept : state_{std::move(state)} {}

  std::shared_ptr<detail::PoolState> state_;
};

}  // namespace misfire
