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
  static constexpr StepKind kKinds[] = {STEP_KIND(create_stream, 8), STEP_KIND(destroy_stream, 2),
                                        STEP_KIND(inspect_stream, 2), STEP_KIND(wait_for_stream, 4),
                                        STEP_KIND(query_stream, 2)};
  return kKinds;
}

}  // namespace misfire::sequences
