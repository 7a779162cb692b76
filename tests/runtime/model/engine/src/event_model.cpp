#include "event_model.h"

namespace misfire::model {

Outcome EventModel::create(const EventState& event) {
  if (Outcome refused = gate_.refusal()) return refused;
  if (cached(event) > 0) {
    --cached(event);
    return {};
  }
  if (Outcome failed = gate_.stateful(Step::create_event)) return failed;
  const Outcome uncached = gate_.host_memory();
  if (!uncached) return {};
  const Outcome destroyed = gate_.stateful(Step::destroy_event);
  if (destroyed) ++gate_.quarantine.handles;
  return then_release(uncached, destroyed);
}

Outcome EventModel::record(EventState& event, StreamId stream) {
  Outcome outcome = gate_.recoverable(Step::record);
  event.recorded = outcome ? std::nullopt : std::optional{gate_.now(stream)};
  return outcome;
}

Outcome EventModel::await(const EventState& event, Step step) {
  return event.recorded ? gate_.await(*event.recorded, step) : plain_failure(ErrorKind::invalid_argument);
}

Outcome EventModel::follow(const EventState& event, StreamId stream) {
  return event.recorded ? gate_.submit(stream, Step::follow) : plain_failure(ErrorKind::invalid_argument);
}

Outcome EventModel::submit_stage(const Work& work) {
  const Outcome outcome = work();
  return outcome ? gate_.synchronize_then_error(*outcome) : outcome;
}

Outcome EventModel::time(StreamId stream, EventState& start, EventState& end, const Work& work) {
  Outcome outcome = record(start, stream);
  if (!outcome) outcome = submit_stage(work);
  if (!outcome) outcome = record(end, stream);
  if (!outcome) outcome = await(end, Step::wait_event);
  return outcome ? outcome : gate_.recoverable(Step::elapsed_time);
}

Outcome EventModel::run_stage(StreamId stream, Timing timing, const Work& work) {
  if (timing == Timing::off) {
    Outcome outcome = submit_stage(work);
    if (outcome) return outcome;
    return stream == 0 ? gate_.synchronize() : gate_.await(gate_.now(stream), Step::wait_stream);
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
