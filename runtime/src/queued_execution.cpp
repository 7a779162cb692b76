#include <misfire/runtime/queued_execution.h>

#include <algorithm>

#include "access.h"

namespace misfire {

Result<QueuedExecution> QueuedExecution::submit(const Pool& pool, std::vector<PooledBuffer> buffers,
                                                Work work) {
  return start(pool, nullptr, std::move(buffers), work);
}

Result<QueuedExecution> QueuedExecution::submit(const Pool& pool, const Stream& stream,
                                                std::vector<PooledBuffer> buffers, Work work) {
  if (stream.context() != pool.context()) {
    return fail(Error::invalid_argument("the stream belongs to another context"));
  }
  return start(pool, &stream, std::move(buffers), work);
}

Result<QueuedExecution> QueuedExecution::start(const Pool& pool, const Stream* stream,
                                               std::vector<PooledBuffer> buffers, Work work) {
  if (!std::ranges::all_of(buffers, [&](const PooledBuffer& buffer) { return pool.owns(buffer); })) {
    return fail(Error::invalid_argument("a buffer belongs to another pool, which the hold would not cover"));
  }
  // All that can fail without the device comes before the work.
  std::optional<Event> done;
  if (stream != nullptr) {
    Result<Event> event = Event::create(pool.context());
    if (!event) return fail(event.error());
    done = std::move(*event);
  }
  Result<ReuseGuard> hold = pool.hold();
  if (!hold) return fail(hold.error());

  // From here on, if `work` throws, this object's destructor does the waiting.
  QueuedExecution queued;
  queued.buffers_ = std::move(buffers);
  Cover& cover = queued.cover_.emplace(Cover{pool.context(), std::move(*hold)});
  const auto give_up = [&](const Error& error) {
    queued.cover_.reset();
    return fail(detail::with_release(error, queued.return_buffers()));
  };

  const Result<ExecutionCounters> counters = work(queued.buffers_);
  // Not release_after_recoverable_error: the gate never saw an error that the work made up itself.
  if (!counters) return give_up(std::move(cover.guard).synchronize_then_error(counters.error()));
  queued.counters_ = *counters;

  if (stream != nullptr) {
    if (const Status recorded = stream->record(*done); !recorded) {
      return give_up(std::move(cover.guard).release_after_recoverable_error(recorded.error()));
    }
    cover.done = std::move(done);
  }
  return queued;
}

QueuedExecution::~QueuedExecution() {
  if (!cover_) return;
  detail::binding_of(cover_->context).finalize([this] {
    const Status waited = wait(*cover_);
    const Status returned = return_buffers();
    return detail::with_release(end_hold(*cover_, waited), returned);
  });
}

Result<ExecutionCounters> QueuedExecution::finish() && {
  if (!cover_) return counters_;
  const Status ended = end_hold(*cover_, wait(*cover_));
  cover_.reset();
  if (const Status status = detail::with_release(ended, return_buffers()); !status)
    return fail(status.error());
  return std::exchange(counters_, {});
}

Result<ExecutionCounters> QueuedExecution::release_after_completion() && {
  if (!cover_) return counters_;
  const Status returned = return_buffers();
  const Status released = std::move(cover_->guard).release();
  cover_.reset();
  if (const Status status = detail::with_release(returned, released); !status) return fail(status.error());
  return std::exchange(counters_, {});
}

Status QueuedExecution::wait(const Cover& cover) {
  return cover.done ? cover.done->synchronize() : cover.guard.synchronize_pool_context();
}

// A failed wait has left the context poisoned, which abandons the hold; or it was a wait for the event, and
// the gate's own wait has since completed the work.
Status QueuedExecution::end_hold(Cover& cover, const Status& waited) {
  if (waited) return std::move(cover.guard).release();
  return fail(std::move(cover.guard).release_after_recoverable_error(waited.error()));
}

Status QueuedExecution::return_buffers() {
  Status first;
  for (PooledBuffer& buffer : buffers_) {
    const Status returned = detail::unless_refused(std::move(buffer).recycle());
    if (first) first = returned;
  }
  buffers_.clear();
  return first;
}

void QueuedExecution::swap(QueuedExecution& other) noexcept {
  cover_.swap(other.cover_);
  buffers_.swap(other.buffers_);
  std::swap(counters_, other.counters_);
}

}  // namespace misfire
