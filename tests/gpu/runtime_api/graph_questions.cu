// Graphs and stream capture.
#include "asking.h"

__device__ unsigned in_graph[2] = {5, 6};

namespace {

cudaGraph_t new_graph() {
  cudaGraph_t graph;
  MUST(cudaGraphCreate(&graph, 0));
  return graph;
}

cudaGraphExec_t run_once(cudaGraph_t graph) {
  cudaGraphExec_t exec;
  MUST(cudaGraphInstantiate(&exec, graph));
  MUST(cudaGraphLaunch(exec, nullptr));
  MUST(cudaDeviceSynchronize());
  return exec;
}

}  // namespace

CASE(capture) {
  Gpu g;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  size_t n;
  cudaGraphNode_t node;
  cudaKernelNodeParams params;
  ASK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  ASK(cudaStreamEndCapture(g.blocking, &graph));
  MUST(cudaStreamBeginCapture(g.blocking, cudaStreamCaptureModeGlobal));
  store<<<1, 1, 0, g.blocking>>>(g.buf, 3);
  MUST(cudaMemcpyAsync(g.buf + 1, g.buf, 0, D2D, g.blocking));
  MUST(cudaStreamEndCapture(g.blocking, &graph));
  MUST(cudaGraphGetNodes(graph, nullptr, &n));
  ASK(n);
  n = 1;
  MUST(cudaGraphGetRootNodes(graph, &node, &n));
  MUST(cudaGraphKernelNodeGetParams(node, &params));
  ASK(params.func == (void*)store);
  MUST(cudaGraphInstantiate(&exec, graph, 0));
  ASK(cudaGraphLaunch(exec, g.blocking));
  ASK(g.read(g.buf));
}

CASE(capture_broken) {
  Gpu g;
  cudaGraph_t graph = (cudaGraph_t)8;
  void* p;
  MUST(cudaStreamBeginCapture(g.blocking, cudaStreamCaptureModeGlobal));
  ASK(LAUNCH(tiled<<<1, 1, 0, g.blocking>>>(nullptr)));
  ASK(cudaMalloc(&p, 64));
  ASK(LAUNCH(nothing<<<1, 1, 0, g.blocking>>>()));
  ASK(cudaStreamEndCapture(g.blocking, &graph));
  ASK(graph == nullptr);
  ASK(cudaDeviceSynchronize());
}

CASE(kernel_nodes) {
  Gpu g;
  const cudaGraph_t graph = new_graph();
  cudaGraphNode_t node;
  unsigned value = 3;
  void* arguments[] = {&g.buf, &value};
  cudaKernelNodeParams good = {(void*)store, dim3(1, 2), dim3(1), 0, arguments, nullptr}, p, got;
  ASK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, nullptr));
  ASK((p = good, p.func = nullptr, cudaGraphAddKernelNode(&node, graph, nullptr, 0, &p)));
  ASK((p = good, p.blockDim = 2000, cudaGraphAddKernelNode(&node, graph, nullptr, 0, &p)));
  ASK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &good));
  ASK(cudaGraphKernelNodeGetParams(node, &got));
  ASK(got.func == (void*)store);
  ASK(got.gridDim.y);
  ASK(*(unsigned*)got.kernelParams[1]);
  ASK(cudaGraphKernelNodeGetParams(node, nullptr));
  value = 4;
  ASK(cudaGraphKernelNodeSetParams(node, &good));
  const cudaGraphExec_t exec = run_once(graph);
  ASK(g.read(g.buf));
  value = 5;
  ASK(cudaGraphExecKernelNodeSetParams(exec, node, &good));
  ASK(cudaGraphUpload(exec, g.blocking));
  MUST(cudaGraphLaunch(exec, g.blocking));
  ASK(g.read(g.buf));
  cudaGraphExecUpdateResultInfo update;
  unsigned long long flags = 1;
  ASK(cudaGraphExecUpdate(exec, graph, &update));
  ASK(update.result);
  ASK(cudaGraphExecUpdate(exec, new_graph(), &update));
  ASK(update.result);
  ASK(cudaGraphExecGetFlags(exec, &flags));
  ASK(flags);
  ASK(cudaGraphExecDestroy(exec));
  ASK(cudaGraphDestroy(graph));
  ASK(cudaGraphDestroy(nullptr));
  ASK(cudaGraphExecDestroy(nullptr));
  ASK(cudaGraphLaunch(nullptr, g.blocking));
}

CASE(copy_nodes) {
  Gpu g;
  const cudaGraph_t graph = new_graph();
  cudaGraphNode_t fill, line, to, from, block;
  unsigned* pinned;
  MUST(cudaMallocHost(&pinned, 64));
  cudaMemsetParams set = {g.buf, 0, 21, 4, 4, 1};
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(g.buf, 64, 16, 1);
  copy.dstPtr = make_cudaPitchedPtr(pinned, 64, 16, 1);
  copy.extent = make_cudaExtent(64, 1, 1);
  copy.kind = D2H;
  ASK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &set));
  ASK(cudaGraphAddMemsetNode(&line, graph, nullptr, 0, nullptr));
  ASK(cudaGraphAddMemcpyNode1D(&line, graph, &fill, 1, g.buf + 4, g.buf, 4, NO_KIND));
  ASK(cudaGraphAddMemcpyNode1D(&line, graph, &fill, 1, g.buf + 4, g.buf, 0, D2D));
  ASK(cudaGraphAddMemcpyNode1D(&line, graph, &fill, 1, g.buf + 4, g.buf, 4, D2D));
  ASK(cudaGraphAddMemcpyNodeToSymbol(&to, graph, &line, 1, in_graph, g.buf + 4, 12, 0, D2D));
  ASK(cudaGraphAddMemcpyNodeToSymbol(&to, graph, &line, 1, in_graph, g.buf + 4, 4, 4, D2D));
  ASK(cudaGraphAddMemcpyNodeFromSymbol(&from, graph, &to, 1, g.buf + 8, in_graph, 8, 0, H2D));
  ASK(cudaGraphAddMemcpyNodeFromSymbol(&from, graph, &to, 1, g.buf + 8, in_graph, 8, 0, D2D));
  ASK(cudaGraphAddMemcpyNode(&block, graph, &from, 1, nullptr));
  ASK(cudaGraphAddMemcpyNode(&block, graph, &from, 1, &copy));
  const cudaGraphExec_t exec = run_once(graph);
  ASK(pinned[4]);
  ASK(pinned[8]);
  ASK(pinned[9]);
  set.value = 22;
  ASK(cudaGraphExecMemsetNodeSetParams(exec, fill, &set));
  ASK(cudaGraphExecMemcpyNodeSetParams1D(exec, line, g.buf + 5, g.buf, 4, D2D));
  ASK(cudaGraphExecMemcpyNodeSetParamsToSymbol(exec, to, in_graph, g.buf + 5, 4, 0, D2D));
  ASK(cudaGraphExecMemcpyNodeSetParamsFromSymbol(exec, from, g.buf + 10, in_graph, 8, 0, D2D));
  ASK(cudaGraphExecMemcpyNodeSetParams(exec, block, &copy));
  MUST(cudaGraphLaunch(exec, nullptr));
  MUST(cudaDeviceSynchronize());
  ASK(pinned[5]);
  ASK(pinned[10]);
  ASK(pinned[11]);
  set.value = 23;
  ASK(cudaGraphMemsetNodeSetParams(fill, &set));
  ASK(cudaGraphMemcpyNodeSetParams1D(line, g.buf + 6, g.buf, 4, ANY));
  ASK(cudaGraphMemcpyNodeSetParamsToSymbol(to, in_graph, g.buf + 6, 4, 0, D2D));
  ASK(cudaGraphMemcpyNodeSetParamsFromSymbol(from, g.buf + 12, in_graph, 4, 0, D2D));
  ASK(cudaGraphMemcpyNodeSetParams(block, &copy));
  run_once(graph);
  ASK(pinned[12]);
}

CASE(graph_shapes) {
  Gpu g;
  const cudaGraph_t graph = new_graph();
  cudaGraph_t clone, child;
  cudaGraphNode_t empty, host, nested, record, wait, twin, from, to;
  cudaGraphNodeType type;
  size_t n;
  cudaEvent_t event;
  static int calls = 0;
  const cudaHostNodeParams call = {[](void*) { ++calls; }, nullptr};
  cudaHostNodeParams got;
  MUST(cudaEventCreate(&event));
  ASK(cudaGraphCreate(&clone, 1));
  ASK(cudaGraphAddEmptyNode(&empty, graph, nullptr, 0));
  ASK(cudaGraphAddHostNode(&host, graph, nullptr, 0, &call));
  ASK(cudaGraphAddDependencies(graph, &empty, &host, nullptr, 1));
  n = 1;
  ASK(cudaGraphGetEdges(graph, &from, &to, nullptr, &n));
  ASK(from == empty && to == host);
  ASK(cudaGraphNodeGetDependencies(host, nullptr, nullptr, &n));
  ASK(n);
  ASK(cudaGraphNodeGetDependentNodes(host, nullptr, nullptr, &n));
  ASK(n);
  ASK(cudaGraphHostNodeGetParams(host, &got));
  ASK(got.fn == call.fn);
  ASK(cudaGraphClone(&clone, graph));
  ASK(cudaGraphNodeFindInClone(&twin, host, clone));
  ASK(cudaGraphNodeGetType(twin, &type));
  ASK(type);
  ASK(cudaGraphAddChildGraphNode(&nested, graph, &host, 1, clone));
  ASK(cudaGraphChildGraphNodeGetGraph(nested, &child));
  ASK(cudaGraphAddEventRecordNode(&record, graph, &nested, 1, event));
  ASK(cudaGraphAddEventWaitNode(&wait, graph, &record, 1, event));
  run_once(graph);
  ASK(calls);
  ASK(cudaGraphRemoveDependencies(graph, &empty, &host, nullptr, 1));
  ASK(cudaGraphGetRootNodes(graph, nullptr, &n));
  ASK(n);
  ASK(cudaGraphDestroyNode(empty));
  cudaGraphExec_t exec;
  cudaGraphInstantiateParams how = {};
  how.flags = cudaGraphInstantiateFlagUpload;
  how.uploadStream = g.blocking;
  ASK(cudaGraphInstantiateWithParams(&exec, graph, &how));
  ASK(how.result_out);
  ASK(cudaGraphInstantiateWithFlags(&exec, graph, 1 << 20));
  ASK(cudaGraphInstantiate(nullptr, graph));
}

CASE(general_nodes) {
  Gpu g;
  const cudaGraph_t graph = new_graph();
  cudaGraphNode_t fill, kernel, copy;
  unsigned value = 31, *second = g.buf + 1;
  void* arguments[] = {&second, &value};
  cudaGraphNodeParams set = {cudaGraphNodeTypeMemset}, run = {cudaGraphNodeTypeKernel},
                      move = {cudaGraphNodeTypeMemcpy};
  set.memset = {g.buf, 0, 30, 4, 1, 1};
  run.kernel.func = (void*)store;
  run.kernel.gridDim = run.kernel.blockDim = dim3(1);
  run.kernel.kernelParams = arguments;
  move.memcpy.copyParams.srcPtr = make_cudaPitchedPtr(g.buf, 8, 2, 1);
  move.memcpy.copyParams.dstPtr = make_cudaPitchedPtr(g.buf + 4, 8, 2, 1);
  move.memcpy.copyParams.extent = make_cudaExtent(8, 1, 1);
  move.memcpy.copyParams.kind = D2D;
  ASK(cudaGraphAddNode(&fill, graph, nullptr, nullptr, 0, &set));
  ASK(cudaGraphAddNode(&kernel, graph, &fill, nullptr, 1, &run));
  ASK(cudaGraphAddNode(&copy, graph, &kernel, nullptr, 1, &move));
  ASK(cudaGraphAddNode(&copy, graph, nullptr, nullptr, 0, nullptr));
  run_once(graph);
  ASK(g.read(g.buf + 4));
  ASK(g.read(g.buf + 5));
}

CASE(capture_queries) {
  Gpu g;
  cudaGraph_t graph, seen;
  cudaStreamCaptureStatus status;
  unsigned long long id;
  const cudaGraphNode_t* last;
  size_t n;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  unsigned v = 0;
  ASK(cudaThreadExchangeStreamCaptureMode(&mode));
  ASK(mode);
  MUST(cudaThreadExchangeStreamCaptureMode(&mode));
  ASK(cudaStreamIsCapturing(g.blocking, nullptr));
  MUST(cudaStreamBeginCapture(g.blocking, cudaStreamCaptureModeGlobal));
  ASK(cudaMemsetAsync(g.buf, 1, 4, g.blocking));
  ASK(cudaMemcpyToSymbolAsync(in_graph, g.buf, 4, 0, D2D, g.blocking));
  ASK(cudaMemset3DAsync(make_cudaPitchedPtr(g.buf + 64, 16, 4, 4), 1, make_cudaExtent(16, 4, 2), g.blocking));
  ASK(cudaStreamIsCapturing(g.blocking, &status));
  ASK(status);
  ASK(cudaStreamIsCapturing(nullptr, &status));
  ASK(cudaStreamGetCaptureInfo(g.blocking, &status, &id, &seen, &last, nullptr, &n));
  ASK(n);
  ASK(cudaStreamUpdateCaptureDependencies(g.blocking, nullptr, nullptr, 0, cudaStreamAddCaptureDependencies));
  ASK(cudaStreamEndCapture(g.blocking, &graph));
  ASK(graph == seen);
  MUST(cudaGraphGetNodes(graph, nullptr, &n));
  ASK(n);
  ASK(cudaStreamBeginCaptureToGraph(g.blocking, graph, nullptr, nullptr, 0,
                                    cudaStreamCaptureModeThreadLocal));
  store<<<1, 1, 0, g.blocking>>>(g.buf + 1, 2);
  MUST(cudaStreamEndCapture(g.blocking, &seen));
  run_once(graph);
  ASK(g.read(g.buf + 1));
  MUST(cudaMemcpyFromSymbol(&v, in_graph, 4));
  ASK(v);
}

CASE(nodes_of_every_type) {
  Gpu g;
  const cudaGraph_t graph = new_graph();
  cudaGraphNode_t fill, copy, memory, release;
  cudaMemsetParams set = {g.buf, 0, 21, 4, 4, 1}, set_back;
  cudaMemcpy3DParms back;
  unsigned enabled;
  void* freed;
  MUST(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &set));
  ASK(cudaGraphMemsetNodeGetParams(fill, &set_back));
  ASK(set_back.value);
  MUST(cudaGraphAddMemcpyNode1D(&copy, graph, &fill, 1, g.buf + 4, g.buf, 8, D2D));
  ASK(cudaGraphMemcpyNodeGetParams(copy, &back));
  ASK(back.kind);
  ASK(back.extent.width);
  ASK(back.dstPtr.ptr == g.buf + 4);
  cudaGraphNodeParams other = {cudaGraphNodeTypeMemset};
  other.memset = {g.buf, 0, 30, 4, 4, 1};
  ASK(cudaGraphNodeSetParams(fill, &other));
  const cudaGraphExec_t exec = run_once(graph);
  ASK(g.read(g.buf + 4));
  ASK(cudaGraphExecNodeSetParams(exec, fill, &other));
  ASK(cudaGraphNodeSetEnabled(exec, copy, 0));
  ASK(cudaGraphNodeGetEnabled(exec, copy, &enabled));
  ASK(enabled);
  const cudaGraph_t owning = new_graph();
  cudaMemAllocNodeParams wanted = {};
  wanted.poolProps.allocType = cudaMemAllocationTypePinned;
  wanted.poolProps.location = {cudaMemLocationTypeDevice, 0};
  wanted.bytesize = 64;
  ASK(cudaGraphAddMemAllocNode(&memory, owning, nullptr, 0, &wanted));
  ASK(cudaGraphAddMemFreeNode(&release, owning, &memory, 1, wanted.dptr));
  ASK(cudaGraphMemFreeNodeGetParams(release, &freed));
  ASK(freed == wanted.dptr);
  ASK(cudaDeviceGraphMemTrim(0));
  cudaGraphNodeParams choice = {cudaGraphNodeTypeConditional};
  ASK(cudaGraphConditionalHandleCreate(&choice.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
  choice.conditional.size = 1;
  ASK(cudaGraphAddNode(&memory, graph, nullptr, nullptr, 0, &choice));
  ASK(choice.conditional.phGraph_out != nullptr);
  cudaUserObject_t object;
  ASK(cudaUserObjectCreate(
      &object, nullptr, [](void*) {}, 1, cudaUserObjectNoDestructorSync));
  ASK(cudaGraphRetainUserObject(graph, object));
  ASK(cudaUserObjectRelease(object));
}
