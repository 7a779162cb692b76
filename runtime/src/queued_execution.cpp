#include <misfire/runtime/queued_execution.h>
#include <misfire/runtime/try.h>

#include <algorithm>

#include "access.h"
#include "device_query.h"

namespace misfire {

Result<QueuedExecution> QueuedExecution::submit(const Pool& pool, std::vector<PooledBuffer> buffers,
                                                Work work) {
  return start(pool, nullptr, std::move(buffers), work);
}

Result<QueuedExecution> QueuedExecution::submit(const Pool& pool, const Stream& stream,
                                                std::vector<PooledBuffer> buffers, Work work) {
  return start(pool, &stream, std::move(buffers), work);
}

Status QueuedExecution::check_arguments(const Pool& pool, const Stream* stream,
                                        std::span<const PooledBuffer> buffers) {
  if (stream != nullptr && stream->context() != pool.context()) {
    return fail(Error::invalid_argument("the stream belongs to another context"));
  }
  if (!std::ranges::all_of(buffers, [&](const PooledBuffer& buffer) { return pool.owns(buffer); })) {
    return fail(Error::invalid_argument("a buffer belongs to another pool, which the hold would not cover"));
  }
  return {};
}

Result<QueuedExecution> QueuedExecution::start(const Pool& pool, const Stream* stream,
                                               std::vector<PooledBuffer> buffers, Work work) {
  // All that can fail without the device comes before the work.
  std::optional<Event> done;
  Result<ReuseGuard> hold = [&]() -> Result<ReuseGuard> {
    MISFIRE_TRY(check_arguments(pool, stream, buffers));
    if (stream != nullptr) done = MISFIRE_TRY(Event::create(pool.context()));
    return pool.hold();
  }();
  if (!hold) {
    // The caller may have queued work on them already, and counted on this call to cover it.
    for (const PooledBuffer& buffer : buffers) detail::Access::lease(buffer).await_whole_context();
    return fail(hold.error());
  }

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
  cover.submitted_at = detail::core_of(cover.context).progress.now();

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

Result<bool> QueuedExecution::is_complete() {
  if (!cover_) return true;
  detail::ContextCore& core = detail::core_of(cover_->context);
  if (cover_->done) {
    cover_->is_known_complete = MISFIRE_TRY(cover_->done->is_complete());
  } else {
    MISFIRE_TRY(core.gate.health());
    const detail::Use work{nullptr, cover_->submitted_at};
    if (!MISFIRE_TRY(detail::query_device(cover_->context, work))) {
      return fail(Error::unavailable("the driver will not record an event for the whole context"));
    }
    cover_->is_known_complete = core.progress.is_complete(work);
  }
  return cover_->is_known_complete;
}

Result<ExecutionCounters> QueuedExecution::finish() && {
  FinishedExecution finished = MISFIRE_TRY(std::move(*this).finish_and_keep_buffers());
  buffers_ = std::move(finished.buffers);
  MISFIRE_TRY(return_buffers());
  return finished.counters;
}

Result<FinishedExecution> QueuedExecution::finish_and_keep_buffers() && {
  const ExecutionCounters counters = std::exchange(counters_, {});
  const Status ended = cover_ ? end_hold(*cover_, wait(*cover_)) : Status{};
  cover_.reset();
  if (!ended) return fail(detail::with_release(ended.error(), return_buffers()));
  return FinishedExecution{std::exchange(buffers_, {}), counters};
}

Result<ExecutionCounters> QueuedExecution::release_after_completion() && {
  const ExecutionCounters counters = std::exchange(counters_, {});
  if (!cover_) return counters;
  const Status returned = return_buffers();
  const Status released = std::move(cover_->guard).release();
  cover_.reset();
  MISFIRE_TRY(detail::with_release(returned, released));
  return counters;
}

Status QueuedExecution::wait(const Cover& cover) {
  if (cover.is_known_complete) return detail::core_of(cover.context).gate.health();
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
