#include "capture_rules.h"

#include <algorithm>

namespace misfire::fake {
namespace {

/// Calls without a stream that the capture modes forbid.
constexpr std::string_view kUnsafeCalls[] = {"cuArray3DCreate",
                                             "cuArrayCreate",
                                             "cuArrayDestroy",
                                             "cuCtxSetLimit",
                                             "cuCtxSetSharedMemConfig",
                                             "cuGraphExecDestroy",
                                             "cuGraphInstantiate",
                                             "cuGraphInstantiateWithFlags",
                                             "cuGraphInstantiateWithParams",
                                             "cuLibraryUnload",
                                             "cuMemAlloc",
                                             "cuMemAllocHost",
                                             "cuMemAllocManaged",
                                             "cuMemAllocPitch",
                                             "cuMemFree",
                                             "cuMemFreeHost",
                                             "cuMemHostAlloc",
                                             "cuMemHostRegister",
                                             "cuMemHostUnregister",
                                             "cuModuleUnload"};

/// The modes forbid these on a stream that is not capturing.
constexpr std::string_view kStreamWaits[] = {"cuStreamQuery", "cuStreamSynchronize"};
/// These too. On a capturing stream they would add memory nodes.
constexpr std::string_view kOrderedMemoryCalls[] = {"cuMemAllocAsync", "cuMemAllocFromPoolAsync",
                                                    "cuMemFreeAsync"};

/// What a capturing stream takes, besides launches, copies and fills.
constexpr std::string_view kCapturedCalls[] = {"cuEventRecord",          "cuEventRecordWithFlags",
                                               "cuStreamCopyAttributes", "cuStreamGetAttribute",
                                               "cuStreamGetCtx",         "cuStreamGetPriority",
                                               "cuStreamSetAttribute",   "cuStreamUpdateCaptureDependencies",
                                               "cuStreamWaitEvent",      "cuStreamWriteValue32",
                                               "cuStreamWriteValue64"};

bool is_among(std::string_view name, std::span<const std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool can_be_captured(std::string_view name) {
  if (name.starts_with("cuMemcpy") || name.starts_with("cuMemset")) {
    return name.ends_with("Async") && !name.ends_with("BatchAsync");
  }
  return name.starts_with("cuLaunch") || is_among(name, kCapturedCalls);
}

CUresult check_capturing_stream(Request& request, Capture& capture, std::string_view name) {
  const bool adds_memory_node = is_among(name, kOrderedMemoryCalls);
  if (!adds_memory_node && !can_be_captured(name)) {
    return spoil(request, capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the stream is capturing");
  }
  if (capture.is_invalidated) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  if (!adds_memory_node) return CUDA_SUCCESS;
  capture.is_invalidated = true;
  return request.unmodelled("the memory nodes of graphs");
}

}  // namespace

CUresult check_call_against_captures(Request& request) {
  return is_among(info(request.call.entry).name, kUnsafeCalls) ? check_unsafe_call(request) : CUDA_SUCCESS;
}

CUresult check_stream_against_captures(Request& request, const Stream& stream) {
  const std::string_view name = info(request.call.entry).name;
  if (stream.capture != nullptr) return check_capturing_stream(request, *stream.capture, name);
  if (stream.is_legacy && request.system.captures.invalidate_for_legacy_use(stream)) {
    return request.fail(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                        "the legacy default stream takes turns with a blocking stream that is capturing");
  }
  const bool is_unsafe = is_among(name, kStreamWaits) || is_among(name, kOrderedMemoryCalls);
  return is_unsafe ? check_unsafe_call(request) : CUDA_SUCCESS;
}

CUresult check_context_against_captures(Request& request, const Context& context) {
  if (!request.system.captures.invalidate_for_context_wait(context.handle)) return CUDA_SUCCESS;
  return request.fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a stream of the context is capturing");
}

CUresult check_unsafe_call(Request& request) {
  Captures& captures = request.system.captures;
  if (captures.empty() || !captures.invalidate_for_unsafe_call()) return CUDA_SUCCESS;
  return request.fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                      "a stream is capturing, in a mode that forbids this call");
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
  // A captured copy is not staged, so these bytes are those of cuStreamWriteValue.
  if (std::holds_alternative<StagedCopy>(work)) return CU_GRAPH_NODE_TYPE_BATCH_MEM_OP;
  return CU_GRAPH_NODE_TYPE_EMPTY;
}

}  // namespace misfire::fake
