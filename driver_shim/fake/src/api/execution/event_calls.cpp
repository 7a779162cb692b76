// Events.
#include "api/bind.h"
#include "api/call_checks.h"
#include "api/capture_rules.h"
#include "api/green_streams.h"
#include "api/waiting.h"

namespace misfire::fake {
namespace {

CUresult create_event(Request& request, Context& current, CUevent* output, unsigned flags) {
  constexpr unsigned kKnown = CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS;
  const bool shared_and_timed =
      (flags & CU_EVENT_INTERPROCESS) != 0 && (flags & CU_EVENT_DISABLE_TIMING) == 0;
  if (output == nullptr || (flags & ~kKnown) != 0 || shared_and_timed) return CUDA_ERROR_INVALID_VALUE;
  Event& event = *request.system.events.create();
  event.context = current.handle;
  event.flags = flags;
  return answer(output, event.handle);
}

CUresult destroy_event(Request& request, CUevent handle) {
  if (const auto event = request.event(handle); !event) return event.error();
  request.system.events.erase(handle);
  return CUDA_SUCCESS;
}

/// The only flag of recording and of waiting makes a node of the call, and so needs a capture.
constexpr unsigned kExternalEvent = CU_EVENT_RECORD_EXTERNAL;
static_assert(kExternalEvent == CU_EVENT_WAIT_EXTERNAL);

constexpr const char* kSharedEventInCapture =
    "a capture cannot use an event that is made for other processes";

CUresult add_external_event(Request& request, Stream& stream, Event& event, CUgraphNodeType type) {
  stream.capture->add(request.system.graphs, stream, {type, Marker{event.shared_from_this()}});
  return CUDA_SUCCESS;
}

void record_at_once(Scheduler& scheduler, Stream& stream, Event& event) {
  event.record({.stamp = scheduler.mark(stream)});
  event.time = scheduler.now();
}

void record_in_turn(Request& request, Stream& stream, Event& event, std::vector<Point> after = {}) {
  event.record(
      request.enqueue(stream, Marker{event.shared_from_this(), event.recordings + 1}, std::move(after)));
}

CUresult record_event_with_flags(Request& request, CUevent event_handle, CUstream stream_handle,
                                 unsigned flags) {
  const auto found_stream = request.stream(stream_handle);
  if (!found_stream) return found_stream.error();
  Stream& stream = **found_stream;
  const auto found_event = request.event(event_handle);
  if (!found_event) return found_event.error();
  Event& event = **found_event;
  if (flags > kExternalEvent) return CUDA_ERROR_INVALID_VALUE;
  if (flags != 0 && stream.capture == nullptr) return CUDA_ERROR_ILLEGAL_STATE;
  if (flags != 0) return add_external_event(request, stream, event, CU_GRAPH_NODE_TYPE_EVENT_RECORD);
  if (event.context != stream.context) {
    check_mixed_contexts(request, "an event", event.context, stream.context);
    return request.fail(CUDA_ERROR_INVALID_HANDLE, "the event and the stream belong to different contexts");
  }
  if (stream.capture != nullptr) {
    if (event.is_for_other_processes())
      return request.fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, kSharedEventInCapture);
    event.tips = stream.tips;
    event.record({});
    event.capture_id = stream.capture->id;
  } else if (request.system.scheduler.is_clear(stream)) {
    record_at_once(request.system.scheduler, stream, event);
  } else {
    record_in_turn(request, stream, event);
  }
  return CUDA_SUCCESS;
}

CUresult record_event(Request& request, CUevent event, CUstream stream) {
  return record_event_with_flags(request, event, stream, 0);
}

/// Unlike most calls, those for a context's events do not take null for the current context.
Found<Context> named_context(Request& request, CUcontext handle) {
  return handle != nullptr ? request.named_context(handle) : tl::unexpected{CUDA_ERROR_INVALID_CONTEXT};
}

CUresult record_context_event(Request& request, CUcontext handle, CUevent event_handle) {
  const auto context = named_context(request, handle);
  if (!context) return context.error();
  const auto event = request.event(event_handle);
  if (!event) return event.error();
  if ((*event)->context != ((*context)->green ? (*context)->green->primary : handle)) {
    return request.fail(CUDA_ERROR_INVALID_HANDLE, "the event belongs to another context");
  }
  if (const CUresult code = check_context_against_captures(request, **context); code != CUDA_SUCCESS)
    return code;
  if ((*context)->green) return record_after_green(request, **context, **event);
  std::shared_ptr<Stream>& stream = (*context)->event_stream;
  if (!stream) {
    stream = std::make_shared<Stream>();
    stream->context = handle;
  }
  Scheduler& scheduler = request.system.scheduler;
  scheduler.follow_context(*stream);
  if (!scheduler.has_work(handle) && scheduler.is_clear(*stream)) {
    record_at_once(scheduler, *stream, **event);
  } else {
    record_in_turn(request, *stream, **event, scheduler.frontier(handle));
  }
  return CUDA_SUCCESS;
}

CUresult refuse_ended_capture(Request& request) {
  return request.fail(CUDA_ERROR_INVALID_VALUE, "the event was last recorded in a capture that is over");
}

/// An event that a capture recorded stands for nodes, and nothing outside that capture can wait for those.
CUresult refuse_captured_event(Request& request, const Event& event, CUresult code) {
  Capture* capture = request.system.captures.of(event);
  if (capture == nullptr) return refuse_ended_capture(request);
  return spoil(request, *capture, code, "the event was last recorded in a capturing stream");
}

/// This is how a capture forks into other streams, and how they join it again.
CUresult wait_for_captured_event(Request& request, Stream& stream, const Event& event) {
  if (stream.is_legacy) return refuse_captured_event(request, event, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  Capture* capture = request.system.captures.of(event);
  if (stream.capture != nullptr && stream.capture != capture) {
    stream.capture->is_invalidated = true;
    return refuse_captured_event(request, event, CUDA_ERROR_STREAM_CAPTURE_MERGE);
  }
  if (capture == nullptr) return refuse_ended_capture(request);
  capture->extend(stream, event.tips);
  return CUDA_SUCCESS;
}

CUresult make_stream_wait(Request& request, CUstream stream_handle, CUevent event_handle, unsigned flags) {
  const auto found_stream = request.stream(stream_handle);
  if (!found_stream) return found_stream.error();
  Stream& stream = **found_stream;
  if (flags > kExternalEvent) return CUDA_ERROR_INVALID_VALUE;
  const auto found_event = request.event(event_handle);
  if (!found_event) {
    invalidate_capture_of(stream);
    return found_event.error();
  }
  Event& event = **found_event;
  if (flags != 0) {
    if (event.capture_id != 0 && request.system.captures.of(event) == nullptr) {
      invalidate_capture_of(stream);
      return refuse_ended_capture(request);
    }
    if (stream.capture == nullptr) return CUDA_ERROR_ILLEGAL_STATE;
    return add_external_event(request, stream, event, CU_GRAPH_NODE_TYPE_WAIT_EVENT);
  }
  if (event.capture_id != 0) return wait_for_captured_event(request, stream, event);
  if (stream.capture != nullptr && event.is_for_other_processes())
    return spoil(request, *stream.capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, kSharedEventInCapture);
  if (stream.capture != nullptr && event.recordings != 0) {
    return spoil(request, *stream.capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
                 "the stream is capturing, and the event was recorded outside the capture");
  }
  if (event.recordings == 0) return CUDA_SUCCESS;
  if (event.point.reached() && request.system.scheduler.is_clear(stream)) {
    request.system.scheduler.mark(stream, event.point.stamp);
  } else {
    request.enqueue(stream, Marker{}, {event.point});
  }
  return CUDA_SUCCESS;
}

CUresult make_context_wait(Request& request, CUcontext handle, CUevent event_handle) {
  const auto context = named_context(request, handle);
  if (!context) return context.error();
  if (const CUresult code = check_context_against_captures(request, **context); code != CUDA_SUCCESS)
    return code;
  const auto event = request.event(event_handle);
  if (!event) return event.error();
  if ((*event)->capture_id != 0) {
    return refuse_captured_event(request, **event, CUDA_ERROR_CAPTURED_EVENT);
  }
  request.system.scheduler.hold(handle, (*event)->point);
  return CUDA_SUCCESS;
}

Found<Event> event_for_host(Request& request, CUevent handle) {
  const auto event = request.event(handle);
  if (!event) return event;
  const CUresult code = (*event)->capture_id != 0
                            ? refuse_captured_event(request, **event, CUDA_ERROR_CAPTURED_EVENT)
                            : check_unsafe_call(request);
  return code == CUDA_SUCCESS ? event : tl::unexpected{code};
}

CUresult query_event(Request& request, CUevent handle) {
  const auto event = event_for_host(request, handle);
  return event ? request.system.scheduler.poll(request.lock, (*event)->point) : event.error();
}

CUresult synchronize_event(Request& request, CUevent handle) {
  const auto event = event_for_host(request, handle);
  if (!event) return event.error();
  return synchronize(request, **event);
}

CUresult get_elapsed_time(Request& request, float* milliseconds, CUevent start, CUevent end) {
  if (milliseconds == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  std::shared_ptr<Event> events[2];
  for (std::size_t index = 0; CUevent handle : {start, end}) {
    const auto event = request.event(handle);
    if (!event) return event.error();
    if ((*event)->capture_id != 0) {
      return request.system.captures.of(**event) != nullptr ? CUDA_ERROR_CAPTURED_EVENT
                                                            : refuse_ended_capture(request);
    }
    if ((*event)->recordings == 0 || ((*event)->flags & CU_EVENT_DISABLE_TIMING) != 0) {
      return request.fail(CUDA_ERROR_INVALID_HANDLE, "an event was never recorded, or keeps no time");
    }
    events[index++] = (*event)->shared_from_this();
  }
  if (events[0]->context != events[1]->context) {
    return request.fail(CUDA_ERROR_INVALID_HANDLE, "the events belong to different contexts");
  }
  for (const auto& event : events) {
    const CUresult code = request.system.scheduler.poll(request.lock, event->point);
    if (code != CUDA_SUCCESS) return code;
  }
  const auto nanoseconds = static_cast<std::int64_t>(events[1]->time - events[0]->time);
  return answer(milliseconds, static_cast<float>(static_cast<double>(nanoseconds) / 1e6));
}

}  // namespace

void bind_event_calls(Bindings& bindings) {
  bindings.bind<create_event, Entry::cuEventCreate>();
  bindings.bind<destroy_event, Entry::cuEventDestroy_v1, Entry::cuEventDestroy>();
  bindings.bind<record_event, Entry::cuEventRecord>();
  bindings.bind<record_event_with_flags, Entry::cuEventRecordWithFlags>();
  bindings.bind<make_stream_wait, Entry::cuStreamWaitEvent>();
  bindings.bind<record_context_event, Entry::cuCtxRecordEvent>();
  bindings.bind<make_context_wait, Entry::cuCtxWaitEvent>();
  bindings.bind<query_event, Entry::cuEventQuery>();
  bindings.bind<synchronize_event, Entry::cuEventSynchronize>();
  bindings.bind<get_elapsed_time, Entry::cuEventElapsedTime_v1, Entry::cuEventElapsedTime>();
}

}  // namespace misfire::fake
