#include "api/capture_rules.h"

#include <misfire/detail/entry_facts.h>

namespace misfire::fake {
namespace {

using detail::CaptureRule;

CaptureRule rule_of(const Request& request) { return detail::facts_of(request.call.entry).capture_rule; }

CUresult check_capturing_stream(Request& request, Capture& capture) {
  constexpr CUresult kRefusal = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  const CaptureRule rule = rule_of(request);
  if (rule == CaptureRule::declined) return request.fail(kRefusal, "the stream is capturing");
  if (rule == CaptureRule::unsupported || rule == CaptureRule::waits_for_stream) {
    return spoil(request, capture, kRefusal, "the stream is capturing");
  }
  return capture.is_invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

}  // namespace

CUresult check_call_against_captures(Request& request) {
  return rule_of(request) == CaptureRule::unsafe ? check_unsafe_call(request) : CUDA_SUCCESS;
}

CUresult check_stream_against_captures(Request& request, const Stream& stream) {
  if (stream.capture != nullptr) return check_capturing_stream(request, *stream.capture);
  if (stream.is_legacy && request.system.captures.invalidate_for_legacy_use(stream)) {
    return request.fail(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                        "the legacy default stream takes turns with a blocking stream that is capturing");
  }
  const bool is_unsafe =
      rule_of(request) == CaptureRule::waits_for_stream || rule_of(request) == CaptureRule::memory_node;
  return is_unsafe ? check_unsafe_call(request) : CUDA_SUCCESS;
}

Found<Stream> stream_even_if_capturing(Request& request, CUstream handle) {
  const Found<Stream> stream = request.any_stream(handle);
  return stream && (*stream)->is_legacy ? request.stream(handle) : stream;
}

CUresult check_context_against_captures(Request& request, const Context& context) {
  if (!request.system.captures.invalidate_for_context_wait(context.handle)) return CUDA_SUCCESS;
  return request.fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a stream of the context is capturing");
}

CUresult check_unsafe_call(Request& request) {
  Captures& captures = request.system.captures;
  if (captures.empty() || !captures.invalidate_for_unsafe_call(request.system.thread().capture_mode))
    return CUDA_SUCCESS;
  return request.fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                      "a stream is capturing, in a mode that forbids this call");
}

void invalidate_capture_of(const Stream& stream) noexcept {
  if (stream.capture != nullptr) stream.capture->is_invalidated = true;
}

CUresult spoil(Request& request, Capture& capture, CUresult code, const char* reason) {
  capture.is_invalidated = true;
  return request.fail(code, reason);
}

CUgraphNodeType node_type_of(const Work& work) noexcept {
  if (std::holds_alternative<Launch>(work)) return CU_GRAPH_NODE_TYPE_KERNEL;
  if (std::holds_alternative<Copy>(work)) return CU_GRAPH_NODE_TYPE_MEMCPY;
  if (std::holds_alternative<Fill>(work)) return CU_GRAPH_NODE_TYPE_MEMSET;
  if (std::holds_alternative<HostCall>(work)) return CU_GRAPH_NODE_TYPE_HOST;
  return CU_GRAPH_NODE_TYPE_EMPTY;
}

}  // namespace misfire::fake
