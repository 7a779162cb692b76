#include "steps/families.h"

namespace misfire::sequences {
namespace {

Event* create_event_with(Session& session, unsigned flags) {
  const Reply reply = session.call(Entry::cuEventCreate, {output(), flags});
  return reply ? &session.add(session.events, reply.outputs[0]) : nullptr;
}

void create_event(Session& session) {
  const unsigned flags = session.choose({0U, 0U, 0U, 2U, 2U, 1U, 3U, 4U, 8U});
  if (session.rarely()) {
    session.call(Entry::cuEventCreate, {nullptr, flags});
  } else {
    create_event_with(session, flags);
  }
}

void destroy_event(Session& session) {
  Event* event = session.choose_alive(session.events);
  if (event == nullptr || session.rarely()) {
    session.call(Entry::cuEventDestroy, {nullptr});
  } else if (!event->is_in_graph && session.call(Entry::cuEventDestroy, {event->handle})) {
    event->is_alive = false;
  }
}

/// 1 makes a node of a record or of a wait.
unsigned choose_event_flags(Session& session) {
  return session.rarely() ? 2 : session.choose({0U, 0U, 0U, 0U, 1U});
}

void record_on(Session& session, const StreamArgument& on, Event& event, unsigned flags) {
  const Reply reply = flags == 0
                          ? session.call(Entry::cuEventRecord, {event.handle, on.handle})
                          : session.call(Entry::cuEventRecordWithFlags, {event.handle, on.handle, flags});
  if (!reply || on.stream == nullptr) return;
  event.is_in_graph |= flags != 0;
  if (flags != 0) return;
  session.ordering.queued(*on.stream);
  event.follows = on.is_capturing() ? WorkSet{} : on.stream->follows;
  event.capture = on.is_capturing() ? on.stream->capture : nullptr;
}

void wait_on(Session& session, const StreamArgument& on, Event& event, unsigned flags) {
  if (!session.call(Entry::cuStreamWaitEvent, {on.handle, event.handle, flags}) || on.stream == nullptr)
    return;
  event.is_in_graph |= flags != 0;
  if (flags == 0 && !on.is_capturing() && event.capture && event.capture->is_open) {
    on.stream->capture = event.capture;
    on.stream->began_capture = false;
  }
  if (on.is_capturing()) return;
  if (!event.is_in_graph) on.stream->follows |= event.follows;
  // A driver may skip a wait that has nothing to wait for, so this one passes on no other stream's work.
  session.ordering.queued(*on.stream->context);
}

template <auto use>
void use_event(Session& session) {
  Event null{{nullptr}};
  Event* event = session.rarely() ? &null : some_event(session);
  const StreamArgument on = session.choose_stream();
  if (event != nullptr) use(session, on, *event, choose_event_flags(session));
}

void record_event(Session& session) { use_event<record_on>(session); }

void make_stream_wait(Session& session) { use_event<wait_on>(session); }

/// Under capture, this is a fork or a join.
void link_streams(Session& session) {
  Event* event = some_event(session);
  if (event == nullptr) return;
  record_on(session, choose_capturing_stream(session), *event, 0);
  wait_on(session, session.choose_stream(), *event, 0);
}

void wait_for_event(Session& session) {
  const Event* event = some_event(session);
  if (event != nullptr && session.call(Entry::cuEventSynchronize, {event->handle}) && !event->is_in_graph) {
    session.ordering.waited_for(event->follows);
  }
}

bool is_settled(const Session& session, const Event* event) {
  return event != nullptr && !event->is_in_graph && session.ordering.is_over(event->follows);
}

void query_event(Session& session) {
  const Event* event = some_event(session);
  if (is_settled(session, event)) session.call(Entry::cuEventQuery, {event->handle});
}

void measure_events(Session& session) {
  const Event* start = some_event(session);
  const Event* end = some_event(session);
  if (!is_settled(session, start) || !is_settled(session, end)) return;
  session.call(Entry::cuEventElapsedTime, {session.output_or_null(), start->handle, end->handle});
}

void record_context_event(Session& session) {
  Event* event = some_event(session);
  Context& context = session.choose_context();
  if (event == nullptr || !session.call(Entry::cuCtxRecordEvent, {context.handle, event->handle})) return;
  session.ordering.queued(context);
  event->follows = session.ordering.all_work_of(context);
  event->capture = nullptr;
}

void make_context_wait(Session& session) {
  const Event* event = some_event(session);
  Context& context = session.choose_context();
  if (event != nullptr && session.call(Entry::cuCtxWaitEvent, {context.handle, event->handle})) {
    session.ordering.queued(context);
  }
}

}  // namespace

Event* some_event(Session& session) {
  Event* event = session.choose_alive(session.events);
  return event != nullptr ? event : create_event_with(session, 0);
}

Family event_steps() {
  static constexpr StepKind kKinds[] = {STEP_KIND(create_event, 3),      STEP_KIND(destroy_event, 1),
                                        STEP_KIND(record_event, 8),      STEP_KIND(make_stream_wait, 8),
                                        STEP_KIND(wait_for_event, 3),    STEP_KIND(query_event, 2),
                                        STEP_KIND(measure_events, 2),    STEP_KIND(record_context_event, 1),
                                        STEP_KIND(make_context_wait, 1), STEP_KIND(link_streams, 8)};
  return kKinds;
}

}  // namespace misfire::sequences
