// A stream's life, and waiting on it.
#include <misfire/runtime/stream.h>
#include <misfire/runtime/try.h>

#include "access.h"

namespace misfire {

/// What the copies of one Stream share. It keeps the stream in the context's registry and, if the stream is
/// one of our own, destroys it. The driver lets work that is still queued on it finish.
class Stream::Registration {
 public:
  explicit Registration(Context owner) noexcept : context{std::move(owner)} {}
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration() {
    const detail::ContextBinding& binding = detail::binding_of(context);
    if (timeline) binding.core().streams.leave(*timeline, created != nullptr);
    if (created == nullptr) return;
    binding.finalize([&] {
      return detail::unless_refused(binding.destroy_handle(
          Entry::cuStreamDestroy, [this](const Driver& driver) { return driver.cuStreamDestroy(created); }));
    });
  }

  const Context context;
  /// Null unless this is to destroy it.
  CUstream created = nullptr;
  std::shared_ptr<detail::Timeline> timeline;
};

Stream::Stream(std::shared_ptr<const Registration> registration) noexcept
    : context_{registration->context},
      handle_{registration->timeline->handle},
      timeline_{registration->timeline.get()},
      binds_{registration->created != nullptr},
      registration_{std::move(registration)} {}

Result<Stream> Stream::create(const Context& context) {
  return create_by(context, Entry::cuStreamCreate, [](const Driver& driver, CUstream* handle) {
    return driver.cuStreamCreate(handle, CU_STREAM_NON_BLOCKING);
  });
}

Result<Stream> Stream::create_with_priority(const Context& context, int priority) {
  return create_by(context, Entry::cuStreamCreateWithPriority,
                   [priority](const Driver& driver, CUstream* handle) {
                     return driver.cuStreamCreateWithPriority(handle, CU_STREAM_NON_BLOCKING, priority);
                   });
}

Result<Stream> Stream::create_by(const Context& context, Entry entry,
                                 detail::FunctionRef<CUresult(const Driver&, CUstream*)> make) {
  const detail::ContextBinding& binding = detail::binding_of(context);
  MISFIRE_TRY(binding.core().gate.health());
  auto registration =
      MISFIRE_TRY(detail::try_make_shared<Registration>(binding.options().host_memory, context));
  auto reserved = MISFIRE_TRY(binding.core().streams.reserve());

  MISFIRE_TRY(binding.run(detail::Operation::stateful, [&] {
    CUstream handle = nullptr;
    const CUresult code = make(binding.driver(), &handle);
    Status made = detail::check_created(binding.driver(), entry, code, handle != nullptr);
    if (made) registration->created = handle;
    return made;
  }));
  registration->timeline = binding.core().streams.join(std::move(reserved), registration->created, true);
  return Stream{std::move(registration)};
}

Result<PriorityRange> Stream::priority_range(const Context& context) {
  PriorityRange range;
  MISFIRE_TRY(context.call(OperationClass::recoverable, Entry::cuCtxGetStreamPriorityRange,
                           [&](const Driver& driver) {
                             return driver.cuCtxGetStreamPriorityRange(&range.least, &range.greatest);
                           }));
  return range;
}

Result<int> Stream::priority() const {
  int priority = 0;
  MISFIRE_TRY(
      context_.call(OperationClass::recoverable, Entry::cuStreamGetPriority,
                    [&](const Driver& driver) { return driver.cuStreamGetPriority(handle_, &priority); }));
  return priority;
}

Stream Stream::default_of(const Context& context) noexcept {
  return Stream{context, nullptr, *detail::core_of(context).default_stream};
}

Result<Stream> Stream::borrow(const Context& context, CUstream handle) {
  if (handle == nullptr || handle == CU_STREAM_LEGACY) return default_of(context);
  if (handle == CU_STREAM_PER_THREAD) {
    return fail(Error::invalid_argument("CU_STREAM_PER_THREAD names a different stream on each thread"));
  }
  const detail::ContextBinding& binding = detail::binding_of(context);
  CUcontext owner = nullptr;
  MISFIRE_TRY(binding.run(detail::Operation::submission, Entry::cuStreamGetCtx,
                          [&](const Driver& driver) { return driver.cuStreamGetCtx(handle, &owner); }));
  if (owner != context.handle())
    return fail(Error::invalid_argument("the stream belongs to another context"));

  auto registration =
      MISFIRE_TRY(detail::try_make_shared<Registration>(binding.options().host_memory, context));
  auto reserved = MISFIRE_TRY(binding.core().streams.reserve());
  registration->timeline = binding.core().streams.join(std::move(reserved), handle, false);
  return Stream{std::move(registration)};
}

Status Stream::record(Event& event) const {
  if (event.handle_ == nullptr) return fail(Error::invalid_argument("the event has been moved from"));
  if (event.context_ != context_)
    return fail(Error::invalid_argument("the event belongs to another context"));
  const detail::ContextBinding& binding = detail::binding_of(context_);
  // If this record fails, the event must not go on answering for the one before it.
  event.recorded_on_ = nullptr;
  event.recorded_at_ = binding.core().progress.checkpoint(*timeline_);
  Status recorded =
      binding.run(detail::Operation::submission, Entry::cuEventRecord,
                  [&](const Driver& driver) { return driver.cuEventRecord(event.handle_, handle_); });
  if (recorded) event.recorded_on_ = timeline_->shared_from_this();
  return recorded;
}

Status Stream::follow(const Event& event) const {
  MISFIRE_TRY(event.check_recorded());
  if (event.context_ != context_)
    return fail(Error::invalid_argument("the event belongs to another context"));
  const detail::ContextBinding& binding = detail::binding_of(context_);
  Status followed =
      binding.run(detail::Operation::submission, Entry::cuStreamWaitEvent,
                  [&](const Driver& driver) { return driver.cuStreamWaitEvent(handle_, event.handle_, 0); });
  if (followed) binding.core().progress.follow(*timeline_, *event.recorded_on_, event.recorded_at_);
  return followed;
}

Status Stream::synchronize() const {
  const detail::ContextBinding& binding = detail::binding_of(context_);
  const detail::Checkpoint begun = binding.core().progress.checkpoint(*timeline_);
  Status waited = binding.run(detail::Operation::partial_wait, Entry::cuStreamSynchronize,
                              [this](const Driver& driver) { return driver.cuStreamSynchronize(handle_); });
  if (waited) binding.core().progress.reach(*timeline_, begun);
  return waited;
}

Result<bool> Stream::is_idle() const { return detail::binding_of(context_).is_idle(*timeline_); }

}  // namespace misfire
