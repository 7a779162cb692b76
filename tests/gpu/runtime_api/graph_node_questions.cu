// Memory nodes, conditional nodes, and the parameters and attributes of nodes.
#include "asking.h"

__global__ void count_up_to(cudaGraphConditionalHandle handle, unsigned* count, unsigned limit) {
  cudaGraphSetConditional(handle, ++*count < limit);
}

__global__ void steer(cudaGraphConditionalHandle handle, const unsigned* value) {
  cudaGraphSetConditional(handle, *value);
}

namespace {

/// Adds a conditional node to what the stream is capturing, and gives its bodies.
cudaGraph_t* capture_conditional(cudaStream_t stream, cudaGraphConditionalHandle handle,
                                 cudaGraphConditionalNodeType type, unsigned bodies) {
  cudaStreamCaptureStatus status;
  cudaGraph_t graph;
  const cudaGraphNode_t* tips;
  size_t count;
  MUST(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &tips, nullptr, &count));
  cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
  parameters.conditional = {handle, type, bodies};
  cudaGraphNode_t node;
  MUST(cudaGraphAddNode(&node, graph, tips, nullptr, count, &parameters));
  MUST(cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1, cudaStreamSetCaptureDependencies));
  return parameters.conditional.phGraph_out;
}

void capture_into(cudaGraph_t graph, cudaStream_t stream, const std::function<void()>& queue) {
  MUST(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  queue();
  MUST(cudaStreamEndCapture(stream, &graph));
}

}  // namespace

CASE(conditional_nodes) {
  Gpu g;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaGraphConditionalHandle loop, choice;
  MUST(cudaGraphCreate(&graph, 0));
  ASK(cudaGraphConditionalHandleCreate(&loop, graph, 1, cudaGraphCondAssignDefault));
  ASK(cudaGraphConditionalHandleCreate(&choice, graph));
  capture_into(graph, g.nonblocking, [&] {
    const cudaGraph_t body = *capture_conditional(g.nonblocking, loop, cudaGraphCondTypeWhile, 1);
    capture_into(body, g.blocking, [&] { count_up_to<<<1, 1, 0, g.blocking>>>(loop, g.buf, 3); });
    steer<<<1, 1, 0, g.nonblocking>>>(choice, g.buf);
    const cudaGraph_t* cases = capture_conditional(g.nonblocking, choice, cudaGraphCondTypeSwitch, 5);
    for (unsigned index = 0; index < 5; ++index)
      capture_into(cases[index], g.blocking, [&] { store<<<1, 1, 0, g.blocking>>>(g.buf + 1, 10 + index); });
  });
  ASK(cudaGraphInstantiate(&exec, graph));
  for (int launch = 0; launch < 3; ++launch) {
    ASK(cudaGraphLaunch(exec, nullptr));
    ASK(g.read(g.buf));
    ASK(g.read(g.buf + 1));
  }
}

CASE(captured_allocations) {
  Gpu g;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaGraphNode_t root;
  cudaMemAllocNodeParams found;
  unsigned *scratch, *result;
  size_t count = 1;
  unsigned long long reserved = 1;
  MUST(cudaGraphCreate(&graph, 0));
  capture_into(graph, g.blocking, [&] {
    ASK(cudaMallocAsync(&scratch, 256, g.blocking));
    ASK(cudaMallocAsync(&result, 64, g.blocking));
    store<<<1, 1, 0, g.blocking>>>(scratch, 8);
    ASK(cudaMemcpyAsync(result, scratch, 4, ANY, g.blocking));
    ASK(cudaFreeAsync(scratch, g.blocking));
  });
  MUST(cudaGraphGetRootNodes(graph, &root, &count));
  ASK(cudaGraphMemAllocNodeGetParams(root, &found));
  ASK(found.bytesize);
  ASK(found.dptr == scratch);
  ASK(found.poolProps.location.type);
  ASK(cudaGraphInstantiateWithFlags(&exec, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  ASK(cudaGraphLaunch(exec, g.blocking));
  ASK(cudaGraphLaunch(exec, g.blocking));
  ASK(g.read(result));
  ASK(memory_type(result));
  ASK(cudaFree(result));
  ASK(cudaDeviceGraphMemTrim(0));
  ASK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &reserved));
  ASK(reserved);
  ASK(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrReservedMemHigh, &reserved));
}

CASE(node_attributes_and_events) {
  Gpu g;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaGraphNode_t nodes[2], record;
  cudaEvent_t first, second, found;
  cudaKernelNodeAttrValue value = {};
  size_t count = 2;
  MUST(cudaGraphCreate(&graph, 0));
  capture_into(graph, g.blocking, [&] {
    nothing<<<1, 1, 0, g.blocking>>>();
    nothing<<<1, 1, 0, g.blocking>>>();
  });
  MUST(cudaGraphGetNodes(graph, nodes, &count));
  value.priority = -1;
  ASK(cudaGraphKernelNodeSetAttribute(nodes[0], cudaKernelNodeAttributePriority, &value));
  ASK(cudaGraphKernelNodeCopyAttributes(nodes[1], nodes[0]));
  for (cudaGraphNode_t node : nodes) {
    ASK(cudaGraphKernelNodeGetAttribute(node, cudaKernelNodeAttributePriority, &value));
    ASK(value.priority);
  }
  MUST(cudaEventCreate(&first));
  MUST(cudaEventCreate(&second));
  MUST(cudaGraphAddEventRecordNode(&record, graph, nodes, 2, first));
  ASK(cudaGraphEventRecordNodeSetEvent(record, second));
  ASK(cudaGraphEventRecordNodeGetEvent(record, &found));
  ASK(found == second);
  ASK(cudaGraphEventWaitNodeGetEvent(record, &found));
  MUST(cudaGraphInstantiate(&exec, graph));
  ASK(cudaGraphExecEventRecordNodeSetEvent(exec, record, first));
  ASK(cudaGraphDebugDotPrint(graph, "/dev/null", cudaGraphDebugDotFlagsVerbose));
}

CASE(changes_to_captured_copies) {
  Gpu g;
  unsigned* pinned;
  MUST(cudaMallocHost(&pinned, 64));
  for (const cudaMemcpyKind kind : {H2H, H2D, D2H, D2D, ANY}) {
    unsigned* to = kind == H2H || kind == D2H ? pinned : g.buf;
    const unsigned* from = (kind == H2H || kind == H2D ? pinned : g.buf) + 4;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaGraphNode_t node;
    cudaMemcpy3DParms found;
    size_t count = 1;
    MUST(cudaGraphCreate(&graph, 0));
    capture_into(graph, g.blocking, [&] { MUST(cudaMemcpyAsync(to, from, 4, kind, g.blocking)); });
    MUST(cudaGraphGetNodes(graph, &node, &count));
    MUST(cudaGraphMemcpyNodeGetParams(node, &found));
    ASK(found.kind);
    MUST(cudaGraphInstantiate(&exec, graph));
    ASK(cudaGraphExecMemcpyNodeSetParams1D(exec, node, to, from, 8, kind));
    ASK(cudaGraphExecMemcpyNodeSetParams1D(exec, node, to, from, 8, ANY));
  }
}
