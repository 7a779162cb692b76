// Events.
#include "bind.h"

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

CUresult record_event(Request& request, CUevent event_handle, CUstream stream_handle) {
  const auto found = request.event(event_handle);
  if (!found) return found.error();
  const auto stream = request.stream(stream_handle);
  if (!stream) return stream.error();
  Event& event = **found;
  if (event.context != (*stream)->context) {
    return request.fail(CUDA_ERROR_INVALID_HANDLE, "the event and the stream belong to different contexts");
  }
  Scheduler& scheduler = request.system.scheduler;
  if (scheduler.is_clear(**stream)) {
    event.point = {};
    event.time = scheduler.now();
  } else {
    event.point = request.enqueue(**stream, Marker{event.shared_from_this(), event.recordings + 1});
  }
  ++event.recordings;
  return CUDA_SUCCESS;
}

/// The only flags of recording and waiting are for stream capture.
CUresult refuse_event_flags(unsigned flags) {
  static_assert(unsigned{CU_EVENT_RECORD_EXTERNAL} == unsigned{CU_EVENT_WAIT_EXTERNAL});
  return flags == CU_EVENT_RECORD_EXTERNAL ? CUDA_ERROR_ILLEGAL_STATE : CUDA_ERROR_INVALID_VALUE;
}

CUresult record_event_with_flags(Request& request, CUevent event, CUstream stream, unsigned flags) {
  return flags == 0 ? record_event(request, event, stream) : refuse_event_flags(flags);
}

CUresult make_stream_wait(Request& request, CUstream stream_handle, CUevent event_handle, unsigned flags) {
  const auto stream = request.stream(stream_handle);
  if (!stream) return stream.error();
  const auto event = request.event(event_handle);
  if (!event) return event.error();
  if (flags != 0) return refuse_event_flags(flags);
  if (!(*event)->point.reached()) request.enqueue(**stream, Marker{}, {(*event)->point});
  return CUDA_SUCCESS;
}

CUresult query_event(Request& request, CUevent handle) {
  const auto event = request.event(handle);
  return event ? request.system.scheduler.poll(request.lock, (*event)->point) : event.error();
}

CUresult synchronize_event(Request& request, CUevent handle) {
  const auto event = request.event(handle);
  return event ? request.system.scheduler.wait(request.lock, (*event)->point) : event.error();
}

CUresult get_elapsed_time(Request& request, float* milliseconds, CUevent start, CUevent end) {
  if (milliseconds == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  std::shared_ptr<Event> events[2];
  for (std::size_t index = 0; CUevent handle : {start, end}) {
    const auto event = request.event(handle);
    if (!event) return event.error();
    if ((*event)->recordings == 0 || ((*event)->flags & CU_EVENT_DISABLE_TIMING) != 0) {
      return request.fail(CUDA_ERROR_INVALID_HANDLE, "an event was never recorded, or keeps no time");
    }
    events[index++] = (*event)->shared_from_this();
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
  bindings.bind<query_event, Entry::cuEventQuery>();
  bindings.bind<synchronize_event, Entry::cuEventSynchronize>();
  bindings.bind<get_elapsed_time, Entry::cuEventElapsedTime_v1, Entry::cuEventElapsedTime>();
}

}  // namespace misfire::fake
