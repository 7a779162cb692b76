#include "steps/families.h"

namespace misfire::sequences {
namespace {

void begin_capture(Session& session) {
  const StreamArgument on = session.choose_stream();
  const unsigned mode = session.rarely() ? 3 : session.choose({0U, 1U, 2U, 2U});
  if (!session.call(Entry::cuStreamBeginCapture_v2, {on.handle, mode}) || on.stream == nullptr) return;
  on.stream->capture = std::make_shared<Capture>();
  on.stream->began_capture = true;
}

void end_capture(Session& session) {
  const StreamArgument on = choose_capturing_stream(session);
  const Reply reply = session.call(Entry::cuStreamEndCapture, {on.handle, output()});
  if (on.is_capturing() && on.stream->began_capture) on.stream->capture->is_open = false;
  if (reply) adopt_graph(session, reply.outputs[0]);
}

void restart_capture(Session& session) {
  if (session.ordering.is_capturing()) end_capture(session);
  begin_capture(session);
}

void get_capture_status(Session& session) {
  session.call(Entry::cuStreamIsCapturing,
               {choose_capturing_stream(session).handle, session.output_or_null()});
}

void count_capture_dependencies(Session& session) {
  const StreamArgument on = choose_capturing_stream(session);
  session.call(Entry::cuStreamGetCaptureInfo_v2, {on.handle, output(), nullptr, nullptr, nullptr, output()});
}

void drop_capture_dependencies(Session& session) {
  const StreamArgument on = choose_capturing_stream(session);
  if (session.call(Entry::cuStreamUpdateCaptureDependencies_v1, {on.handle, nullptr, 0, session.choose(3)})) {
    session.ordering.rearranged_nodes();
  }
}

void exchange_capture_mode(Session& session) {
  const unsigned mode = session.choose(3);
  const Value address = session.declare(
      "CUstreamCaptureMode", "static_cast<CUstreamCaptureMode>(" + std::to_string(mode) + ")", mode);
  if (session.call(Entry::cuThreadExchangeStreamCaptureMode, {address}))
    session.observe(Session::contents(address));
}

}  // namespace

StreamArgument choose_capturing_stream(Session& session) {
  StreamArgument on = session.choose_stream();
  for (int tries = 0; tries < 3 && !on.is_capturing(); ++tries) on = session.choose_stream();
  return on;
}

Family capture_steps() {
  static constexpr StepKind kKinds[] = {STEP_KIND(begin_capture, 5),
                                        STEP_KIND(end_capture, 6),
                                        STEP_KIND(restart_capture, 3),
                                        STEP_KIND(get_capture_status, 3),
                                        STEP_KIND(count_capture_dependencies, 2),
                                        STEP_KIND(drop_capture_dependencies, 1),
                                        STEP_KIND(exchange_capture_mode, 1)};
  return kKinds;
}

}  // namespace misfire::sequences
