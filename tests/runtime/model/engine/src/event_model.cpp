#include "event_model.h"

namespace misfire::model {

Outcome EventModel::create(const EventState& event) {
  if (Outcome refused = gate_.refusal()) return refused;
  if (cached(event) > 0) {
    --cached(event);
    return {};
  }
  if (Outcome failed = gate_.stateful(Step::create_event)) return failed;
  const Outcome uncached = is_borrowed_ ? Outcome{} : gate_.host_memory();
  if (!uncached) return {};
  const Outcome destroyed = gate_.stateful(Step::destroy_event);
  if (destroyed) ++gate_.quarantine.handles;
  return then_release(uncached, destroyed);
}

Outcome EventModel::record(EventState& event, StreamId stream) {
  Outcome outcome = gate_.recoverable(stream == kWholeContext ? Step::record_context : Step::record);
  event.recorded = outcome ? std::nullopt : std::optional{gate_.reach_of(stream)};
  return outcome;
}

Outcome EventModel::await(const EventState& event, Step step) {
  return event.recorded ? gate_.await(*event.recorded, step) : plain_failure(ErrorKind::invalid_argument);
}

Outcome EventModel::follow(const EventState& event, StreamId stream) {
  if (!event.recorded) return plain_failure(ErrorKind::invalid_argument);
  Outcome outcome = gate_.recoverable(Step::follow);
  if (!outcome) gate_.follow(stream, *event.recorded);
  return outcome;
}

Outcome EventModel::submit_stage(const Work& work) {
  if (gate_.cause() || !work) {
    Outcome refused = gate_.enter();
    agree("whether the stage's work ran", static_cast<bool>(work), !refused);
    return refused;
  }
  const Outcome outcome = work();
  return outcome ? gate_.synchronize_then_error(*outcome) : outcome;
}

Outcome EventModel::time(StreamId stream, EventState& start, EventState& end, const Work& work) {
  Outcome outcome = record(start, stream);
  if (!outcome) outcome = submit_stage(work);
  if (!outcome) outcome = record(end, stream);
  if (!outcome) outcome = await(end, Step::wait_event);
  if (!outcome && stream == kDefaultStream) outcome = gate_.synchronize();
  return outcome ? outcome : gate_.recoverable(Step::elapsed_time);
}

Outcome EventModel::run_stage(StreamId stream, Timing timing, const Work& work) {
  if (timing == Timing::off) {
    Outcome outcome = submit_stage(work);
    if (outcome) return outcome;
    return stream == kDefaultStream ? gate_.synchronize() : gate_.await_stream(stream);
  }
  EventState start{Timing::on};
  EventState end{Timing::on};
  if (Outcome failed = create(start)) return failed;
  Outcome outcome = create(end);
  if (!outcome) {
    outcome = time(stream, start, end, work);
    drop(end);
  }
  drop(start);
  return outcome;
}

}  // namespace misfire::model
