#include "api/execution/launch_events.h"

namespace misfire::fake {
namespace {

Found<Event> event_for_launch(Request& request, const Stream& stream,
                              const std::optional<LaunchAttributes::EventRecord>& record,
                              unsigned allowed_flags) {
  if (!record) return nullptr;
  const Found<Event> event = request.event(record->event);
  if (!event) return event;
  const auto refuse = [&](CUresult code, const char* why) { return tl::unexpected{request.fail(code, why)}; };
  if ((*event)->context != stream.context)
    return refuse(CUDA_ERROR_INVALID_HANDLE, "the event and the stream belong to different contexts");
  if (record->flags != 0) {
    return refuse(
        record->flags == CU_EVENT_RECORD_EXTERNAL ? CUDA_ERROR_ILLEGAL_STATE : CUDA_ERROR_INVALID_VALUE,
        "a launch records its events without flags");
  }
  if (((*event)->flags & ~allowed_flags) != CU_EVENT_DISABLE_TIMING)
    return refuse(CUDA_ERROR_NOT_SUPPORTED,
                  "a launch's event should have only the flag CU_EVENT_DISABLE_TIMING");
  return event;
}

void record_for_launch(Request& request, Stream& stream, Event* event) {
  if (event == nullptr) return;
  if (stream.capture != nullptr) {
    event->tips = stream.tips;
    event->record({});
    event->capture_id = stream.capture->id;
  } else {
    // Not through the request, whose deferred fault is the kernel's.
    event->record(
        request.system.scheduler.submit(stream, {Marker{event->shared_from_this(), event->recordings + 1}}));
  }
}

}  // namespace

OrError<LaunchEvents> LaunchEvents::find(Request& request, const Stream& stream,
                                         const LaunchAttributes& attributes) {
  const auto end = event_for_launch(request, stream, attributes.programmatic_event, CU_EVENT_BLOCKING_SYNC);
  if (!end) return tl::unexpected{end.error()};
  const auto start = event_for_launch(request, stream, attributes.launch_completion_event, 0);
  if (!start) return tl::unexpected{start.error()};
  return LaunchEvents{*start, *end};
}

void LaunchEvents::enqueue(Request& request, Stream& stream, Launch launch) const {
  // An edge can only come from a whole node.
  const bool is_captured = stream.capture != nullptr;
  if (!is_captured) record_for_launch(request, stream, at_start);
  request.enqueue(stream, std::move(launch));
  if (is_captured) record_for_launch(request, stream, at_start);
  record_for_launch(request, stream, at_end);
}

}  // namespace misfire::fake
