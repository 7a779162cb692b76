#include <misfire/runtime/event.h>
#include <misfire/runtime/try.h>

#include <algorithm>
#include <cmath>

#include "access.h"

namespace misfire {

Event::Event(Context context, CUevent handle, Timing timing) noexcept
    : context_{std::move(context)}, handle_{handle}, timing_{timing} {}

Event::Event(Event&& other) noexcept
    : context_{std::move(other.context_)},
      handle_{std::exchange(other.handle_, nullptr)},
      timing_{other.timing_},
      recorded_on_{std::move(other.recorded_on_)},
      recorded_at_{std::move(other.recorded_at_)} {}

Event& Event::operator=(Event other) noexcept {
  std::swap(context_, other.context_);
  std::swap(handle_, other.handle_);
  std::swap(timing_, other.timing_);
  std::swap(recorded_on_, other.recorded_on_);
  std::swap(recorded_at_, other.recorded_at_);
  return *this;
}

Event::~Event() {
  if (handle_ != nullptr) detail::core_of(context_).events.give_back(handle_, timing_);
}

Result<CUevent> detail::take_event(const ContextBinding& binding, Timing timing) {
  ContextCore& core = binding.core();
  MISFIRE_TRY(core.gate.health());
  if (CUevent cached = core.events.take(timing)) return cached;

  CUevent handle = nullptr;
  bool exists = false;
  Status status = binding.run(Operation::stateful, [&] {
    const unsigned flags = timing == Timing::on ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING;
    const CUresult code = binding.driver().cuEventCreate(&handle, flags);
    Status made = check_created(binding.driver(), Entry::cuEventCreate, code, handle != nullptr);
    exists = made.has_value();
    return made;
  });
  if (!exists) return fail(status.error());
  if (status) status = core.events.enrol(timing);
  if (status) return handle;

  const Status destroyed = binding.destroy_handle(
      Entry::cuEventDestroy, [handle](const Driver& driver) { return driver.cuEventDestroy(handle); });
  return fail(with_release(status.error(), unless_refused(destroyed)));
}

Result<Event> Event::create(const Context& context, Timing timing) {
  CUevent handle = MISFIRE_TRY(detail::take_event(detail::binding_of(context), timing));
  return Event{context, handle, timing};
}

Status Event::check_recorded() const noexcept {
  if (recorded_on_) return {};
  return fail(Error::invalid_argument("the event has not been recorded"));
}

Status Event::synchronize() const {
  if (Status recorded = check_recorded(); !recorded) return recorded;
  const detail::ContextBinding& binding = detail::binding_of(context_);
  Status waited = binding.run(detail::Operation::partial_wait, Entry::cuEventSynchronize,
                              [this](const Driver& driver) { return driver.cuEventSynchronize(handle_); });
  if (waited) binding.core().progress.reach(*recorded_on_, recorded_at_);
  return waited;
}

Result<bool> Event::is_complete() const {
  if (const Status recorded = check_recorded(); !recorded) return fail(recorded.error());
  const detail::ContextBinding& binding = detail::binding_of(context_);
  Result<bool> complete = binding.poll(Entry::cuEventQuery,
                                       [this](const Driver& driver) { return driver.cuEventQuery(handle_); });
  if (complete.value_or(false)) binding.core().progress.reach(*recorded_on_, recorded_at_);
  return complete;
}

Result<std::chrono::microseconds> Event::elapsed_since(const Event& start) const {
  for (const Event* event : {&start, this}) {
    if (const Status recorded = event->check_recorded(); !recorded) return fail(recorded.error());
    if (event->timing_ == Timing::off) return fail(Error::invalid_argument("the event is not timed"));
  }
  if (start.context_ != context_)
    return fail(Error::invalid_argument("the event belongs to another context"));

  float milliseconds = 0;
  const Result<bool> ready = detail::binding_of(context_).poll(
      Entry::cuEventElapsedTime,
      [&](const Driver& driver) { return driver.cuEventElapsedTime(&milliseconds, start.handle_, handle_); });
  if (!ready) return fail(ready.error());
  if (!*ready) return fail(Error::invalid_argument("the events are not complete"));
  // Never zero, which stands for "not timed". fmax also drops a NaN.
  const float microseconds = std::fmin(std::fmax(std::ceil(milliseconds * 1000.0F), 1.0F), 1e18F);
  return std::chrono::microseconds{static_cast<std::int64_t>(microseconds)};
}

}  // namespace misfire
