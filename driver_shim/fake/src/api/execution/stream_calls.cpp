// Streams, and the host calls that can be queued on them.
#include "api/bind.h"
#include "api/capture_rules.h"
#include "api/green_streams.h"
#include "api/waiting.h"
#include "base/device_facts.h"

#include <algorithm>
#include <span>

namespace misfire::fake {
namespace {

CUresult create_stream_with_priority(Request& request, CUstream* output, unsigned flags, int priority) {
  if (output == nullptr || (flags & ~unsigned{CU_STREAM_NON_BLOCKING}) != 0) return CUDA_ERROR_INVALID_VALUE;
  const auto found = request.named_context();
  if (!found) return found.error();
  Context& current = **found;
  Stream& stream = *request.system.streams.create();
  adopt_stream(current, stream, request.system.order);
  // A green context has no blocking streams.
  stream.flags = current.green ? unsigned{CU_STREAM_NON_BLOCKING} : flags;
  stream.attributes.priority = std::clamp(priority, kGreatestPriority, kLeastPriority);
  if (stream.flags != CU_STREAM_NON_BLOCKING) stream.legacy = current.legacy_stream;
  return answer(output, stream.handle);
}

CUresult create_stream(Request& request, CUstream* output, unsigned flags) {
  return create_stream_with_priority(request, output, flags, kLeastPriority);
}

CUresult destroy_stream(Request& request, CUstream handle) {
  const auto refuse = [&] {
    return request.fail(CUDA_ERROR_INVALID_HANDLE, "a default stream cannot be destroyed");
  };
  if (handle == nullptr) return refuse();
  const auto stream = stream_even_if_capturing(request, handle);
  if (!stream) return stream.error();
  if (handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD) return refuse();
  request.system.captures.end_begun_on(**stream);
  request.system.streams.erase(handle);
  return CUDA_SUCCESS;
}

CUresult synchronize_stream(Request& request, CUstream handle) {
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  return synchronize(request, **stream);
}

CUresult query_stream(Request& request, CUstream handle) {
  const auto stream = request.stream(handle);
  return stream ? request.system.scheduler.poll(request.lock, **stream) : stream.error();
}

CUresult queue_host_call(Request& request, const HostCall& call) {
  if (call.function == nullptr && call.callback == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto stream = request.stream(call.stream);
  if (!stream) return stream.error();
  request.enqueue(**stream, call);
  return CUDA_SUCCESS;
}

CUresult launch_host_function(Request& request, CUstream stream, CUhostFn function, void* data) {
  return queue_host_call(request, {.function = function, .stream = stream, .data = data});
}

CUresult add_callback(Request& request, CUstream stream, CUstreamCallback callback, void* data,
                      unsigned flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  return queue_host_call(request, {.callback = callback, .stream = stream, .data = data});
}

}  // namespace

void bind_stream_calls(Bindings& bindings) {
  bindings.bind<create_stream, Entry::cuStreamCreate>();
  bindings.bind<create_stream_with_priority, Entry::cuStreamCreateWithPriority>();
  bindings.bind<destroy_stream, Entry::cuStreamDestroy_v1, Entry::cuStreamDestroy>();
  bindings.bind<synchronize_stream, Entry::cuStreamSynchronize>();
  bindings.bind<query_stream, Entry::cuStreamQuery>();
  bindings.bind<launch_host_function, Entry::cuLaunchHostFunc>();
  bindings.bind<add_callback, Entry::cuStreamAddCallback>();
}

}  // namespace misfire::fake
