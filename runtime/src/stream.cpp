// A stream's life, and waiting on it.
#include <misfire/runtime/stream.h>

#include "access.h"

namespace misfire {

/// Destroys one of our own streams. The driver lets work that is still queued on it finish.
class Stream::Owner {
 public:
  explicit Owner(Context context) noexcept : context_{std::move(context)} {}
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  ~Owner() {
    if (handle == nullptr) return;
    const detail::ContextBinding& binding = detail::binding_of(context_);
    binding.finalize([&] {
      return detail::unless_refused(binding.destroy_handle(
          Entry::cuStreamDestroy, [this](const Driver& driver) { return driver.cuStreamDestroy(handle); }));
    });
  }

  CUstream handle = nullptr;

 private:
  Context context_;
};

Result<Stream> Stream::create(const Context& context) {
  const detail::ContextBinding& binding = detail::binding_of(context);
  if (const Status health = binding.core().gate.health(); !health) return fail(health.error());
  auto timeline = detail::try_make_shared<detail::Timeline>(binding.options().host_memory);
  if (!timeline) return fail(timeline.error());
  auto owner = detail::try_make_shared<Owner>(binding.options().host_memory, context);
  if (!owner) return fail(owner.error());

  const Status created = binding.run(detail::Operation::stateful, [&] {
    CUstream handle = nullptr;
    const CUresult code = binding.driver().cuStreamCreate(&handle, CU_STREAM_NON_BLOCKING);
    Status made = detail::check_created(binding.driver(), Entry::cuStreamCreate, code, handle != nullptr);
    if (made) (*owner)->handle = handle;
    return made;
  });
  if (!created) return fail(created.error());

  Stream stream{context, (*owner)->handle, std::move(*timeline)};
  stream.owner_ = std::move(*owner);
  return stream;
}

Stream Stream::default_of(const Context& context) noexcept {
  return Stream{context, nullptr, detail::core_of(context).default_stream};
}

Result<Stream> Stream::borrow(const Context& context, CUstream handle) {
  if (handle == nullptr || handle == CU_STREAM_LEGACY) return default_of(context);
  if (handle == CU_STREAM_PER_THREAD) {
    return fail(Error::invalid_argument("CU_STREAM_PER_THREAD names a different stream on each thread"));
  }
  const detail::ContextBinding& binding = detail::binding_of(context);
  CUcontext owner = nullptr;
  const Status looked_up =
      binding.run(detail::Operation::submission, Entry::cuStreamGetCtx,
                  [&](const Driver& driver) { return driver.cuStreamGetCtx(handle, &owner); });
  if (!looked_up) return fail(looked_up.error());
  if (owner != context.handle())
    return fail(Error::invalid_argument("the stream belongs to another context"));

  auto timeline = detail::try_make_shared<detail::Timeline>(binding.options().host_memory);
  if (!timeline) return fail(timeline.error());
  return Stream{context, handle, std::move(*timeline)};
}

Status Stream::record(Event& event) const {
  if (event.handle_ == nullptr) return fail(Error::invalid_argument("the event has been moved from"));
  if (event.context_ != context_)
    return fail(Error::invalid_argument("the event belongs to another context"));
  const detail::ContextBinding& binding = detail::binding_of(context_);
  // If this record fails, the event must not go on answering for the one before it.
  event.recorded_on_ = nullptr;
  event.recorded_at_ = binding.core().progress.begin_wait();
  Status recorded =
      binding.run(detail::Operation::submission, Entry::cuEventRecord,
                  [&](const Driver& driver) { return driver.cuEventRecord(event.handle_, handle_); });
  if (recorded) event.recorded_on_ = timeline_;
  return recorded;
}

Status Stream::follow(const Event& event) const {
  if (Status recorded = event.check_recorded(); !recorded) return recorded;
  if (event.context_ != context_)
    return fail(Error::invalid_argument("the event belongs to another context"));
  return submit(Entry::cuStreamWaitEvent,
                [&](const Driver& driver) { return driver.cuStreamWaitEvent(handle_, event.handle_, 0); });
}

Status Stream::synchronize() const {
  const detail::ContextBinding& binding = detail::binding_of(context_);
  const detail::Moment begun = binding.core().progress.begin_wait();
  Status waited = binding.run(detail::Operation::partial_wait, Entry::cuStreamSynchronize,
                              [this](const Driver& driver) { return driver.cuStreamSynchronize(handle_); });
  if (waited) binding.core().progress.end_wait(timeline_.get(), begun);
  return waited;
}

Result<bool> Stream::is_idle() const {
  const detail::ContextBinding& binding = detail::binding_of(context_);
  const detail::Moment begun = binding.core().progress.begin_wait();
  Result<bool> idle = binding.poll(Entry::cuStreamQuery,
                                   [this](const Driver& driver) { return driver.cuStreamQuery(handle_); });
  if (idle.value_or(false)) binding.core().progress.end_wait(timeline_.get(), begun);
  return idle;
}

}  // namespace misfire
