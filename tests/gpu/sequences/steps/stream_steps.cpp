#include "steps/families.h"

namespace misfire::sequences {
namespace {

void create_stream(Session& session) {
  const unsigned flags = session.rarely() ? 2 : session.choose(2);
  const Reply reply = session.choose(3) != 2
                          ? session.call(Entry::cuStreamCreate, {session.output_or_null(), flags})
                          : session.call(Entry::cuStreamCreateWithPriority,
                                         {output(), flags, session.choose({0, -1, -9, 3})});
  if (reply) session.add(session.streams, reply.outputs.at(0)).is_blocking = flags == CU_STREAM_DEFAULT;
}

void destroy_stream(Session& session) {
  const StreamArgument on = session.choose_stream();
  if (on.is_capturing()) return;
  if (session.call(Entry::cuStreamDestroy, {on.handle}) && on.stream != nullptr) on.stream->is_alive = false;
}

void inspect_stream(Session& session) {
  const Entry entry =
      session.choose({Entry::cuStreamGetFlags, Entry::cuStreamGetPriority, Entry::cuStreamGetDevice});
  session.call(entry, {session.choose_stream().handle, session.output_or_null()});
}

/// Only on created streams, since the default ones would keep a new priority for later sequences.
void change_stream_priority(Session& session) {
  const Stream* stream = session.choose_alive(session.streams);
  if (stream == nullptr) return;
  if (session.choose(3) == 2) {
    session.call(Entry::cuStreamCopyAttributes, {stream->handle, session.choose_stream().handle});
    return;
  }
  const int priority = session.choose({-1, 0, -9, 3});
  const Value value =
      session.declare("CUstreamAttrValue", ".priority = " + std::to_string(priority), priority);
  session.call(Entry::cuStreamSetAttribute,
               {stream->handle, session.rarely() ? Value{0} : NAMED(CU_STREAM_ATTRIBUTE_PRIORITY), value});
}

void wait_for_stream(Session& session) {
  const StreamArgument on = session.choose_stream();
  if (session.call(Entry::cuStreamSynchronize, {on.handle}) && on.stream != nullptr) {
    session.ordering.waited_for(on.stream->follows);
  }
}

void query_stream(Session& session) {
  const StreamArgument on = session.choose_stream();
  if (on.stream == nullptr || on.is_capturing() ||
      session.ordering.is_over(session.ordering.before_next(*on.stream) | on.stream->context->own_work)) {
    session.call(Entry::cuStreamQuery, {on.handle});
  }
}

}  // namespace

Family stream_steps() {
  static constexpr StepKind kKinds[] = {STEP_KIND(create_stream, 8),  STEP_KIND(destroy_stream, 2),
                                        STEP_KIND(inspect_stream, 2), STEP_KIND(wait_for_stream, 4),
                                        STEP_KIND(query_stream, 2),   STEP_KIND(change_stream_priority, 1)};
  return kKinds;
}

}  // namespace misfire::sequences
