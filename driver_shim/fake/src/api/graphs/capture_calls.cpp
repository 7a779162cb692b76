// Beginning, ending and inspecting a stream capture.
#include "api/bind.h"
#include "api/capture_rules.h"
#include "graphs/edge_data.h"

#include <algorithm>
#include <utility>

namespace misfire::fake {
namespace {

Found<Stream> stream_to_capture(Request& request, CUstream handle, CUstreamCaptureMode mode) {
  if (mode > CU_STREAM_CAPTURE_MODE_RELAXED) return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  const auto stream = stream_even_if_capturing(request, handle);
  if (!stream) return stream;
  if ((*stream)->is_legacy) {
    return tl::unexpected{
        request.fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the legacy default stream cannot capture")};
  }
  if ((*stream)->capture == nullptr) return stream;
  return tl::unexpected{request.fail(CUDA_ERROR_ILLEGAL_STATE, "the stream is already capturing")};
}

CUresult begin_capture(Request& request, CUstream handle, CUstreamCaptureMode mode) {
  const auto stream = stream_to_capture(request, handle, mode);
  if (!stream) return stream.error();
  request.system.captures.begin(*request.system.graphs.create(), mode, request.system.callers.current())
      .extend(**stream, {});
  return CUDA_SUCCESS;
}

CUresult begin_relaxed_capture(Request& request, CUstream handle) {
  return begin_capture(request, handle, CU_STREAM_CAPTURE_MODE_RELAXED);
}

CUresult begin_capture_to_graph(Request& request, CUstream handle, CUgraph graph_handle,
                                const CUgraphNode* dependencies, const CUgraphEdgeData* data,
                                std::size_t count, CUstreamCaptureMode mode) {
  const auto stream = stream_to_capture(request, handle, mode);
  if (!stream) return stream.error();
  const auto graph = request.graph(graph_handle);
  if (!graph) return graph.error();
  System& system = request.system;
  if (!system.graphs.are_nodes_of(**graph, dependencies, count)) return CUDA_ERROR_INVALID_VALUE;
  if (!can_lead_to(system.graphs, dependencies, data, count, CU_GRAPH_NODE_TYPE_KERNEL))
    return CUDA_ERROR_INVALID_VALUE;
  if ((*graph)->captures != 0)
    return request.fail(CUDA_ERROR_ILLEGAL_STATE, "a stream is capturing into the graph");
  Capture& capture = system.captures.begin(**graph, mode, system.callers.current());
  capture.owns_graph = false;
  capture.extend(**stream, {dependencies, dependencies + count}, data);
  return CUDA_SUCCESS;
}

CUresult judge_capture(Request& request, const Capture& capture) {
  if (capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED && capture.thread != this_thread()) {
    return CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
  }
  if (capture.is_invalidated) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  return capture.is_joined(request.system.graphs) ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
}

CUresult end_capture(Request& request, CUstream handle, CUgraph* output) {
  const auto stream = stream_even_if_capturing(request, handle);
  if (!stream) return stream.error();
  if (output != nullptr) *output = nullptr;
  Capture* capture = (*stream)->capture;
  if (capture == nullptr) return request.fail(CUDA_ERROR_ILLEGAL_STATE, "the stream is not capturing");
  if (&capture->origin() != *stream) {
    return spoil(request, *capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED,
                 "the capture began on another stream");
  }
  const CUresult code = judge_capture(request, *capture);
  if (code == CUDA_SUCCESS && output != nullptr) {
    *output = capture->graph->handle;
    capture->owns_graph = false;
  }
  capture->trouble = {};
  request.system.captures.end(*capture);
  return code;
}

CUresult get_capture_info(Request& request, CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id,
                          CUgraph* graph, const CUgraphNode** tips, const CUgraphEdgeData** data,
                          std::size_t* count) {
  if (status == nullptr || (data != nullptr && tips == nullptr)) return CUDA_ERROR_INVALID_VALUE;
  const auto found = request.any_stream(handle);
  if (!found) return found.error();
  const Stream& stream = **found;
  if (stream.is_legacy && request.system.captures.blocks(stream)) return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  if (stream.capture == nullptr) return answer(status, CU_STREAM_CAPTURE_STATUS_NONE);
  Capture& capture = *stream.capture;
  if (capture.is_invalidated) return answer(status, CU_STREAM_CAPTURE_STATUS_INVALIDATED);
  const std::vector<CUgraphEdgeData>& edge_data = capture.tips_of[&stream].edge_data;
  if (tips != nullptr && data == nullptr && !std::ranges::all_of(edge_data, is_plain))
    return CUDA_ERROR_LOSSY_QUERY;
  if (id != nullptr) *id = capture.id;
  if (graph != nullptr) *graph = capture.graph->handle;
  if (tips != nullptr) *tips = stream.tips.data();
  if (data != nullptr) *data = edge_data.data();
  if (count != nullptr) *count = stream.tips.size();
  return answer(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
}

CUresult get_capture_info_v2(Request& request, CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                             CUgraph* graph, const CUgraphNode** tips, std::size_t* count) {
  return get_capture_info(request, stream, status, id, graph, tips, nullptr, count);
}

CUresult get_capture_info_v1(Request& request, CUstream stream, CUstreamCaptureStatus* status,
                             cuuint64_t* id) {
  return get_capture_info_v2(request, stream, status, id, nullptr, nullptr, nullptr);
}

CUresult get_capture_status(Request& request, CUstream stream, CUstreamCaptureStatus* status) {
  return get_capture_info_v1(request, stream, status, nullptr);
}

CUresult update_tips(Request& request, CUstream handle, const CUgraphNode* tips, const CUgraphEdgeData* data,
                     std::size_t count, unsigned flags) {
  const auto found = request.stream(handle);
  if (!found) return found.error();
  Stream& stream = **found;
  if (stream.capture == nullptr) return request.fail(CUDA_ERROR_ILLEGAL_STATE, "the stream is not capturing");
  if (flags > CU_STREAM_SET_CAPTURE_DEPENDENCIES ||
      !request.system.graphs.are_nodes_of(*stream.capture->graph, tips, count)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (!can_lead_to(request.system.graphs, tips, data, count, CU_GRAPH_NODE_TYPE_KERNEL))
    return CUDA_ERROR_INVALID_VALUE;
  // The program may pass back the very arrays that it was lent.
  const std::vector<CUgraphEdgeData> added_data(data, data != nullptr ? data + count : data);
  const std::vector<CUgraphNode> added(tips, tips + count);
  if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES) stream.capture->clear_tips(stream);
  stream.capture->extend(stream, added, data != nullptr ? added_data.data() : nullptr);
  return CUDA_SUCCESS;
}

CUresult update_tips_v1(Request& request, CUstream stream, const CUgraphNode* tips, std::size_t count,
                        unsigned flags) {
  return update_tips(request, stream, tips, nullptr, count, flags);
}

CUresult exchange_capture_mode(Request& request, CUstreamCaptureMode* mode) {
  if (mode == nullptr) return CUDA_ERROR_INVALID_VALUE;
  std::swap(*mode, request.system.thread().capture_mode);
  return CUDA_SUCCESS;
}

}  // namespace

void bind_capture_calls(Bindings& bindings) {
  bindings.bind<begin_relaxed_capture, Entry::cuStreamBeginCapture_v1>();
  bindings.bind<begin_capture, Entry::cuStreamBeginCapture_v2>();
  bindings.bind<begin_capture_to_graph, Entry::cuStreamBeginCaptureToGraph>();
  bindings.bind<end_capture, Entry::cuStreamEndCapture>();
  bindings.bind<get_capture_status, Entry::cuStreamIsCapturing>();
  bindings.bind<get_capture_info_v1, Entry::cuStreamGetCaptureInfo_v1>();
  bindings.bind<get_capture_info_v2, Entry::cuStreamGetCaptureInfo_v2>();
  bindings.bind<get_capture_info, Entry::cuStreamGetCaptureInfo_v3>();
  bindings.bind<update_tips_v1, Entry::cuStreamUpdateCaptureDependencies_v1>();
  bindings.bind<update_tips, Entry::cuStreamUpdateCaptureDependencies_v2>();
  bindings.bind<exchange_capture_mode, Entry::cuThreadExchangeStreamCaptureMode>();
}

}  // namespace misfire::fake
