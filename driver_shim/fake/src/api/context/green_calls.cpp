// Green contexts. Each has streams and a share of the multiprocessors, and all else is the primary context's.
#include "api/bind.h"

#include "api/capture_rules.h"
#include "api/context/activation.h"
#include "api/context/device_resources.h"
#include "api/green_streams.h"
#include "base/device_facts.h"
#include "streams/event.h"

#include <algorithm>

namespace misfire::fake {
namespace {

/// A green context's two handles have the same value.
Found<Context> find_green(Request& request, CUgreenCtx handle) {
  if (handle == nullptr) return tl::unexpected{CUDA_ERROR_INVALID_CONTEXT};
  const auto found = request.named_context(reinterpret_cast<CUcontext>(handle));
  if (!found || (*found)->green) return found;
  return tl::unexpected{request.fail(CUDA_ERROR_INVALID_CONTEXT, "the context is not a green one")};
}

CUresult create_green(Request& request, CUgreenCtx* output, CUdevResourceDesc description, CUdevice ordinal,
                      unsigned flags) {
  const auto device = request.device(ordinal);
  if (!device) return device.error();
  const std::optional<Multiprocessors> share = described_by(description);
  if (output == nullptr || !share || flags != CU_GREEN_CTX_DEFAULT_STREAM) return CUDA_ERROR_INVALID_VALUE;
  if (share->device != ordinal)
    return request.fail(CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION, "the resources are another device's");
  System& system = request.system;
  Context& primary = retain_primary_of(system, ordinal);
  Context& context = *system.contexts.create();
  context.device = ordinal;
  context.green = Green{primary.handle, *share};
  activate(system, context, primary.flags);
  ++(*device)->green_contexts;
  return answer(output, reinterpret_cast<CUgreenCtx>(context.handle));
}

void abandon_streams(System& system, Device& device, Green& green) {
  const ReleasedObjects::EndingContext ending{system.released};
  for (const auto& stream : std::exchange(green.streams, {})) {
    if (system.streams.find(stream->handle) == nullptr) continue;
    device.abandoned_streams.insert(stream->handle);
    system.captures.end_begun_on(*stream);
    system.streams.erase(stream->handle);
  }
}

/// Its work goes on in the primary context. Unlike cuCtxDestroy, this leaves it current.
CUresult destroy_green(Request& request, CUgreenCtx handle) {
  const auto found = find_green(request, handle);
  if (!found) return found.error();
  const std::shared_ptr<Context> context = (*found)->shared_from_this();
  System& system = request.system;
  Device& device = **request.device(context->device);
  abandon_streams(system, device, *context->green);
  deactivate(system, request.lock, *context);
  system.contexts.erase(context->handle);
  --device.green_contexts;
  release_primary_of(system, request.lock, device);
  return CUDA_SUCCESS;
}

CUresult context_from_green(Request& request, CUcontext* output, CUgreenCtx handle) {
  const auto green = find_green(request, handle);
  return green ? answer(output, (*green)->handle) : green.error();
}

CUresult get_green_resource(Request& request, CUgreenCtx handle, CUdevResource* output,
                            CUdevResourceType type) {
  const auto green = find_green(request, handle);
  return green ? answer_resource(output, type, (*green)->green->share) : green.error();
}

CUresult get_context_resource(Request& request, CUcontext handle, CUdevResource* output,
                              CUdevResourceType type) {
  if (handle == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  const auto found = request.named_context(handle);
  if (!found) return found.error();
  const Context& context = **found;
  return answer_resource(output, type,
                         context.green ? context.green->share : all_multiprocessors(context.device));
}

CUresult get_green_id(Request& request, CUgreenCtx handle, unsigned long long* output) {
  const auto found = request.named_context(reinterpret_cast<CUcontext>(handle));
  if (!found) return found.error();
  return (*found)->green ? answer(output, (*found)->id) : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult create_green_stream(Request& request, CUstream* output, CUgreenCtx handle, unsigned flags,
                             int priority) {
  const auto green = find_green(request, handle);
  if (!green) return green.error();
  if (output == nullptr || flags != CU_STREAM_NON_BLOCKING) return CUDA_ERROR_INVALID_VALUE;
  Stream& stream = *request.system.streams.create();
  stream.flags = flags;
  stream.attributes.priority = std::clamp(priority, kGreatestPriority, kLeastPriority);
  adopt_stream(**green, stream, request.system.order);
  return answer(output, stream.handle);
}

CUresult get_green_of_stream(Request& request, CUstream handle, CUgreenCtx* output) {
  const auto stream = request.any_stream(handle);
  return stream ? answer(output, reinterpret_cast<CUgreenCtx>((*stream)->green)) : stream.error();
}

struct GreenAndEvent {
  Context& context;
  Event& event;
};

/// Recording and waiting involve all its streams, so they invalidate each capture of one.
OrError<GreenAndEvent> find_green_and_event(Request& request, CUgreenCtx handle, CUevent event_handle) {
  const auto green = find_green(request, handle);
  if (!green) return tl::unexpected{green.error()};
  const auto event = request.event(event_handle);
  if (!event) return tl::unexpected{event.error()};
  const CUresult code = check_context_against_captures(request, **green);
  if (code != CUDA_SUCCESS) return tl::unexpected{code};
  return GreenAndEvent{**green, **event};
}

CUresult record_green_event(Request& request, CUgreenCtx handle, CUevent event_handle) {
  const auto found = find_green_and_event(request, handle, event_handle);
  if (!found) return found.error();
  if (found->event.context != found->context.green->primary)
    return request.fail(CUDA_ERROR_INVALID_HANDLE, "the event belongs to another context");
  return record_after_green(request, found->context, found->event);
}

CUresult make_green_wait(Request& request, CUgreenCtx handle, CUevent event_handle) {
  const auto found = find_green_and_event(request, handle, event_handle);
  if (!found) return found.error();
  System& system = request.system;
  const Event& event = found->event;
  if (event.capture_id != 0) {
    Capture* capture = system.captures.of(event);
    if (capture == nullptr) return CUDA_ERROR_INVALID_VALUE;
    return spoil(request, *capture, CUDA_ERROR_CAPTURED_EVENT,
                 "the event was last recorded in a capturing stream");
  }
  system.scheduler.hold(found->context.handle, event.point);
  return CUDA_SUCCESS;
}

}  // namespace

void bind_green_calls(Bindings& bindings) {
  bindings.bind<create_green, Entry::cuGreenCtxCreate>();
  bindings.bind<destroy_green, Entry::cuGreenCtxDestroy>();
  bindings.bind<context_from_green, Entry::cuCtxFromGreenCtx>();
  bindings.bind<get_green_resource, Entry::cuGreenCtxGetDevResource>();
  bindings.bind<get_context_resource, Entry::cuCtxGetDevResource>();
  bindings.bind<get_green_id, Entry::cuGreenCtxGetId>();
  bindings.bind<create_green_stream, Entry::cuGreenCtxStreamCreate>();
  bindings.bind<get_green_of_stream, Entry::cuStreamGetGreenCtx>();
  bindings.bind<record_green_event, Entry::cuGreenCtxRecordEvent>();
  bindings.bind<make_green_wait, Entry::cuGreenCtxWaitEvent>();
}

}  // namespace misfire::fake
