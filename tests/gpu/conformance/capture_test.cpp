#include "graph_questions.h"

#include <thread>

namespace misfire::conformance {
namespace {

void make_wait(const Gpu& gpu, CUstream waiter, CUstream other) {
  CUevent event = gpu.event();
  SUCCEEDS(gpu.cu.cuEventRecord(event, other));
  SUCCEEDS(gpu.cu.cuStreamWaitEvent(waiter, event, 0));
}

CONFORMANCE(Capture, KeepsWorkForLater) {
  const Gpu gpu{cu, ContextKind::primary};
  CUstream stream = gpu.non_blocking;
  unsigned* pinned = gpu.allocate_pinned(2);
  CUgraph graph = nullptr;
  int calls = 0;
  SUCCEEDS(cu.cuStreamBeginCapture(stream, kGlobal));
  ANSWERS(capture_status(cu, stream), CU_STREAM_CAPTURE_STATUS_ACTIVE);
  SUCCEEDS(gpu.store(gpu.buffer, 6, stream));
  SUCCEEDS(cu.cuMemsetD32Async(gpu.buffer + 4, 7, 1, stream));
  SUCCEEDS(cu.cuMemsetD32Async(gpu.buffer, 7, 0, stream));
  SUCCEEDS(cu.cuMemcpyDtoHAsync(pinned, gpu.buffer, 8, stream));
  SUCCEEDS(cu.cuLaunchHostFunc(stream, count_call, &calls));
  SUCCEEDS(cu.cuStreamWriteValue32(stream, gpu.buffer + 8, 8, 0));
  SUCCEEDS(cu.cuStreamEndCapture(stream, &graph));
  ANSWERS(capture_status(cu, stream), CU_STREAM_CAPTURE_STATUS_NONE);
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(gpu.read(gpu.buffer), 0);

  const auto nodes = nodes_of(cu, graph);
  ASSERT_EQ(nodes.size(), 5U);
  ANSWERS(count_edges(cu, graph), 4);
  ANSWERS(type_of(cu, nodes[0]), CU_GRAPH_NODE_TYPE_KERNEL);
  ANSWERS(type_of(cu, nodes[1]), CU_GRAPH_NODE_TYPE_MEMSET);
  ANSWERS(type_of(cu, nodes[2]), CU_GRAPH_NODE_TYPE_MEMCPY);
  ANSWERS(type_of(cu, nodes[3]), CU_GRAPH_NODE_TYPE_HOST);
  ANSWERS(type_of(cu, nodes[4]), CU_GRAPH_NODE_TYPE_BATCH_MEM_OP);

  CUgraphExec executable = instantiate(cu, graph);
  SUCCEEDS(cu.cuGraphLaunch(executable, stream));
  SUCCEEDS(cu.cuGraphLaunch(executable, stream));
  SUCCEEDS(cu.cuStreamSynchronize(stream));
  ANSWERS(pinned[0], 6);
  ANSWERS(pinned[1], 7);
  ANSWERS(gpu.read(gpu.buffer + 8), 8);
  ANSWERS(calls, 2);
}

CONFORMANCE(Capture, ChecksHowItBeginsAndEnds) {
  const Gpu gpu{cu};
  CUstream stream = gpu.non_blocking;
  auto graph = untouched<CUgraph>();
  ANSWERS(cu.cuStreamBeginCapture(nullptr, kGlobal), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  ANSWERS(cu.cuStreamBeginCapture(stream, static_cast<CUstreamCaptureMode>(3)), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamEndCapture(stream, &graph), CUDA_ERROR_ILLEGAL_STATE);
  HOLDS(graph == nullptr);
  ANSWERS(cu.cuStreamEndCapture(nullptr, &graph), CUDA_ERROR_ILLEGAL_STATE);
  ANSWERS(cu.cuStreamIsCapturing(stream, nullptr), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, 0), CUDA_ERROR_ILLEGAL_STATE);
  SUCCEEDS(cu.cuStreamBeginCapture(stream, kGlobal));
  ANSWERS(cu.cuStreamBeginCapture(stream, kGlobal), CUDA_ERROR_ILLEGAL_STATE);
  SUCCEEDS(cu.cuStreamEndCapture(stream, nullptr));

  SUCCEEDS(cu.cuStreamBeginCapture(stream, kGlobal));
  ANSWERS(cu.cuStreamSynchronize(stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  ANSWERS(capture_status(cu, stream), CU_STREAM_CAPTURE_STATUS_INVALIDATED);
  ANSWERS(gpu.store(gpu.buffer, 7, stream), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  ANSWERS(cu.cuEventRecord(gpu.event(), stream), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  ANSWERS(cu.cuStreamQuery(stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  graph = untouched<CUgraph>();
  ANSWERS(cu.cuStreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  HOLDS(graph == nullptr);
  ANSWERS(capture_status(cu, stream), CU_STREAM_CAPTURE_STATUS_NONE);
}

CONFORMANCE(Capture, ForksAndJoinsThroughEvents) {
  const Gpu gpu{cu};
  CUstream origin = gpu.non_blocking;
  CUstream branch = new_stream(cu);
  CUgraph graph = nullptr;
  SUCCEEDS(cu.cuStreamBeginCapture(origin, kGlobal));
  SUCCEEDS(gpu.store(gpu.buffer, 1, origin));
  make_wait(gpu, branch, origin);
  ANSWERS(capture_status(cu, branch), CU_STREAM_CAPTURE_STATUS_ACTIVE);
  SUCCEEDS(cu.cuMemcpyDtoDAsync(gpu.buffer + 4, gpu.buffer, 4, branch));
  SUCCEEDS(gpu.store(gpu.buffer + 8, 2, origin));
  make_wait(gpu, origin, branch);
  SUCCEEDS(cu.cuMemcpyDtoDAsync(gpu.buffer + 16, gpu.buffer + 4, 8, origin));
  SUCCEEDS(cu.cuStreamEndCapture(origin, &graph));
  ANSWERS(capture_status(cu, branch), CU_STREAM_CAPTURE_STATUS_NONE);
  ANSWERS(count_edges(cu, graph), 4);
  run(cu, instantiate(cu, graph));
  ANSWERS(gpu.read(gpu.buffer + 16), 1);
  ANSWERS(gpu.read(gpu.buffer + 20), 2);
}

CONFORMANCE(Capture, HasToJoinWhatItForked) {
  const Gpu gpu{cu};
  CUstream origin = gpu.non_blocking;
  CUstream branch = new_stream(cu);
  CUgraph graph = nullptr;
  const auto fork = [&] {
    SUCCEEDS(cu.cuStreamBeginCapture(origin, kGlobal));
    SUCCEEDS(gpu.launch(gpu.nothing, origin));
    make_wait(gpu, branch, origin);
  };
  fork();
  SUCCEEDS(gpu.launch(gpu.nothing, origin));
  SUCCEEDS(cu.cuStreamEndCapture(origin, &graph));
  fork();
  SUCCEEDS(gpu.launch(gpu.nothing, branch));
  ANSWERS(cu.cuStreamEndCapture(origin, &graph), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
  ANSWERS(capture_status(cu, branch), CU_STREAM_CAPTURE_STATUS_NONE);
  fork();
  ANSWERS(cu.cuStreamEndCapture(branch, &graph), CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  ANSWERS(cu.cuStreamEndCapture(origin, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  fork();
  SUCCEEDS(gpu.launch(gpu.nothing, branch));
  SUCCEEDS(cu.cuStreamDestroy(branch));
  ANSWERS(cu.cuStreamEndCapture(origin, &graph), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
}

CONFORMANCE(Capture, CannotMergeWithAnother) {
  const Gpu gpu{cu};
  CUevent event = gpu.event();
  CUgraph graph = nullptr;
  SUCCEEDS(cu.cuStreamBeginCapture(gpu.non_blocking, kRelaxed));
  SUCCEEDS(cu.cuStreamBeginCapture(gpu.blocking, kRelaxed));
  SUCCEEDS(cu.cuEventRecord(event, gpu.non_blocking));
  ANSWERS(cu.cuStreamWaitEvent(gpu.blocking, event, 0), CUDA_ERROR_STREAM_CAPTURE_MERGE);
  ANSWERS(cu.cuStreamEndCapture(gpu.blocking, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  ANSWERS(cu.cuStreamEndCapture(gpu.non_blocking, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

CONFORMANCE(Capture, LeavesItsEventsUselessUntilTheyAreRecordedAgain) {
  const Gpu gpu{cu};
  CUevent event = gpu.event();
  CUgraph graph = nullptr;
  float milliseconds = 0;
  SUCCEEDS(cu.cuStreamBeginCapture(gpu.non_blocking, kGlobal));
  SUCCEEDS(cu.cuEventRecord(event, gpu.non_blocking));
  SUCCEEDS(cu.cuStreamEndCapture(gpu.non_blocking, &graph));
  ANSWERS(cu.cuEventQuery(event), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuEventSynchronize(event), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuEventElapsedTime(&milliseconds, event, event), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamWaitEvent(gpu.blocking, event, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuCtxWaitEvent(gpu.context, event), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuStreamBeginCapture(gpu.non_blocking, kGlobal));
  ANSWERS(cu.cuStreamWaitEvent(gpu.non_blocking, event, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamEndCapture(gpu.non_blocking, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  SUCCEEDS(cu.cuEventRecord(event, gpu.blocking));
  SUCCEEDS(cu.cuEventSynchronize(event));
}

CONFORMANCE(Capture, MakesNodesOfExternalEvents) {
  const Gpu gpu{cu};
  CUstream stream = new_stream(cu);
  CUevent before = gpu.event();
  CUevent after = gpu.event();
  CUgraph graph = nullptr;
  SUCCEEDS(cu.cuStreamBeginCapture(stream, kGlobal));
  SUCCEEDS(cu.cuStreamWaitEvent(stream, before, CU_EVENT_WAIT_EXTERNAL));
  SUCCEEDS(cu.cuMemcpyDtoDAsync(gpu.buffer + 4, gpu.buffer, 4, stream));
  SUCCEEDS(cu.cuEventRecordWithFlags(after, stream, CU_EVENT_RECORD_EXTERNAL));
  SUCCEEDS(cu.cuStreamEndCapture(stream, &graph));
  ANSWERS(type_of(cu, nodes_of(cu, graph).at(0)), CU_GRAPH_NODE_TYPE_WAIT_EVENT);
  ANSWERS(type_of(cu, nodes_of(cu, graph).at(2)), CU_GRAPH_NODE_TYPE_EVENT_RECORD);
  CUgraphExec executable = instantiate(cu, graph);
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(gpu.store(gpu.buffer, 9, gpu.non_blocking));
  SUCCEEDS(cu.cuEventRecord(before, gpu.non_blocking));
  SUCCEEDS(cu.cuGraphLaunch(executable, stream));
  ANSWERS(cu.cuEventQuery(after), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuEventSynchronize(after));
  ANSWERS(gpu.read(gpu.buffer + 4), 9);
}

CONFORMANCE(Capture, LendsItsGraphAndItsDependencies) {
  const Gpu gpu{cu};
  CUstream stream = gpu.non_blocking;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
  cuuint64_t id = 0;
  cuuint64_t again = 0;
  auto graph = untouched<CUgraph>();
  CUgraph ended = nullptr;
  const CUgraphNode* tips = nullptr;
  const CUgraphEdgeData* data = nullptr;
  std::size_t count = 77;
  SUCCEEDS(cu.cuStreamGetCaptureInfo(stream, &status, &id, &graph, &tips, &data, &count));
  HOLDS(status == CU_STREAM_CAPTURE_STATUS_NONE && id == 0 && graph == untouched<CUgraph>() && count == 77);
  ANSWERS(cu.cuStreamGetCaptureInfo_v1(stream, nullptr, &id), CUDA_ERROR_INVALID_VALUE);

  SUCCEEDS(cu.cuStreamBeginCapture(stream, kGlobal));
  SUCCEEDS(gpu.launch(gpu.nothing, stream));
  SUCCEEDS(cu.cuStreamGetCaptureInfo(stream, &status, &id, &graph, &tips, &data, &count));
  ASSERT_EQ(count, 1U);
  HOLDS(id != 0 && tips[0] == nodes_of(cu, graph).at(0) && data[0].type == 0);
  SUCCEEDS(cu.cuStreamGetCaptureInfo_v1(stream, &status, &again));
  ANSWERS(again, id);
  ANSWERS(cu.cuStreamGetCaptureInfo(stream, &status, nullptr, nullptr, nullptr, &data, &count),
          CUDA_ERROR_INVALID_VALUE);
  CUgraphNode added = add_empty(cu, graph, tips[0]);
  ANSWERS(cu.cuStreamUpdateCaptureDependencies(stream, &added, nullptr, 1, 2), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(
      cu.cuStreamUpdateCaptureDependencies(stream, &added, nullptr, 1, CU_STREAM_ADD_CAPTURE_DEPENDENCIES));
  SUCCEEDS(cu.cuStreamGetCaptureInfo_v2(stream, &status, nullptr, nullptr, &tips, &count));
  ANSWERS(count, 2);
  SUCCEEDS(cu.cuStreamUpdateCaptureDependencies_v1(stream, &added, 1, CU_STREAM_SET_CAPTURE_DEPENDENCIES));
  SUCCEEDS(gpu.launch(gpu.nothing, stream));
  ANSWERS(cu.cuGraphDestroy(graph), CUDA_ERROR_ILLEGAL_STATE);
  ANSWERS(cu.cuGraphDestroyNode(added), CUDA_ERROR_ILLEGAL_STATE);
  SUCCEEDS(cu.cuStreamEndCapture(stream, &ended));
  HOLDS(ended == graph);
  ANSWERS(count_edges(cu, ended), 2);
}

CONFORMANCE(Capture, CanAddToAGraph) {
  const Gpu gpu{cu};
  CUstream stream = gpu.non_blocking;
  CUgraph graph = new_graph(cu);
  CUgraph ended = nullptr;
  CUgraphNode first = add_empty(cu, graph);
  ANSWERS(cu.cuStreamBeginCaptureToGraph(stream, nullptr, nullptr, nullptr, 0, kGlobal),
          CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuStreamBeginCaptureToGraph(stream, graph, &first, nullptr, 1, kGlobal));
  SUCCEEDS(gpu.launch(gpu.nothing, stream));
  SUCCEEDS(cu.cuStreamEndCapture(stream, &ended));
  HOLDS(ended == graph);
  ANSWERS(count_edges(cu, graph), 1);
}

CONFORMANCE(Capture, LeavesPageableMemoryToTheLaunch) {
  const Gpu gpu{cu};
  CUstream stream = gpu.non_blocking;
  CUgraph graph = nullptr;
  unsigned word = 1;
  SUCCEEDS(cu.cuStreamBeginCapture(stream, kGlobal));
  SUCCEEDS(cu.cuMemcpyHtoDAsync(gpu.buffer, &word, 4, stream));
  SUCCEEDS(cu.cuStreamEndCapture(stream, &graph));
  CUgraphExec upload = instantiate(cu, graph);
  word = 2;
  gpu.occupy(stream);
  SUCCEEDS(cu.cuGraphLaunch(upload, stream));
  ANSWERS(cu.cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
  word = 3;
  SUCCEEDS(cu.cuStreamSynchronize(stream));
  ANSWERS(gpu.read(gpu.buffer), 2);

  SUCCEEDS(cu.cuStreamBeginCapture(stream, kGlobal));
  SUCCEEDS(cu.cuMemcpyDtoHAsync(&word, gpu.buffer, 4, stream));
  SUCCEEDS(cu.cuStreamEndCapture(stream, &graph));
  CUgraphExec download = instantiate(cu, graph);
  gpu.occupy(stream);
  SUCCEEDS(cu.cuGraphLaunch(download, stream));
  ANSWERS(word, 2);
}

CONFORMANCE(Capture, EndsOnItsOwnThreadUnlessRelaxed) {
  const Gpu gpu{cu};
  CUgraph graph = nullptr;
  const auto end_elsewhere = [&](CUstreamCaptureMode mode) {
    CUresult code = CUDA_ERROR_UNKNOWN;
    SUCCEEDS(cu.cuStreamBeginCapture(gpu.non_blocking, mode));
    std::thread{[&] { code = cu.cuStreamEndCapture(gpu.non_blocking, &graph); }}.join();
    ANSWERS(capture_status(cu, gpu.non_blocking), CU_STREAM_CAPTURE_STATUS_NONE);
    return code;
  };
  ANSWERS(end_elsewhere(kGlobal), CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
  ANSWERS(end_elsewhere(kThreadLocal), CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
  SUCCEEDS(end_elsewhere(kRelaxed));
}

CONFORMANCE(Capture, EndsWithItsStreamItsThreadOrItsContext) {
  const Gpu survivor{cu};
  const Gpu gpu{cu};
  CUdeviceptr address = 0;
  SUCCEEDS(cu.cuStreamBeginCapture(gpu.non_blocking, kGlobal));
  SUCCEEDS(cu.cuStreamDestroy(gpu.non_blocking));
  SUCCEEDS(cu.cuMemAlloc(&address, 4));
  std::thread{[&] {
    SUCCEEDS(cu.cuCtxSetCurrent(gpu.context));
    SUCCEEDS(cu.cuStreamBeginCapture(CU_STREAM_PER_THREAD, kGlobal));
  }}.join();
  SUCCEEDS(cu.cuCtxSynchronize());
  SUCCEEDS(cu.cuStreamBeginCapture(gpu.blocking, kGlobal));
  SUCCEEDS(cu.cuCtxDestroy(gpu.context));
  SUCCEEDS(cu.cuMemAlloc(&address, 4));
}

}  // namespace
}  // namespace misfire::conformance
