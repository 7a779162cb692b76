#include "gpu/conformance/graph_questions.h"

namespace misfire::conformance {
namespace {

/// Adds a conditional node to a graph.
struct ConditionalNode {
  ConditionalNode(const Gpu& gpu, CUgraph graph, CUgraphConditionalHandle handle,
                  CUgraphConditionalNodeType type = CU_GRAPH_COND_TYPE_IF, unsigned size = 1) {
    CUgraphNodeParams parameters{.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    parameters.conditional = {handle, type, size, nullptr, gpu.context};
    code = gpu.cu.cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters);
    if (code == CUDA_SUCCESS)
      bodies.assign(parameters.conditional.phGraph_out, parameters.conditional.phGraph_out + size);
  }

  CUresult code;
  CUgraphNode node = nullptr;
  std::vector<CUgraph> bodies;
};

CUgraphConditionalHandle condition_of(const Gpu& gpu, CUgraph graph, unsigned value) {
  CUgraphConditionalHandle handle = 0;
  SUCCEEDS(gpu.cu.cuGraphConditionalHandleCreate(&handle, graph, gpu.context, value,
                                                 CU_GRAPH_COND_ASSIGN_DEFAULT));
  return handle;
}

/// Its bodies store 10, 11 and so on.
CUgraph choosing_graph(const Gpu& gpu, CUgraphConditionalNodeType type, unsigned size, unsigned value) {
  CUgraph graph = new_graph(gpu.cu);
  const ConditionalNode choice{gpu, graph, condition_of(gpu, graph, value), type, size};
  for (unsigned stored = 10; CUgraph body : choice.bodies) add_store(gpu, body, gpu.buffer, stored++);
  return graph;
}

unsigned stored_by(const Gpu& gpu, CUgraphExec executable) {
  SUCCEEDS(gpu.cu.cuMemsetD32(gpu.buffer, 0, 1));
  run(gpu.cu, executable);
  return gpu.read(gpu.buffer);
}

CUgraphInstantiateResult flaw_at_instantiation(const Driver& cu, CUgraph graph) {
  CUgraphExec executable = nullptr;
  CUDA_GRAPH_INSTANTIATE_PARAMS parameters{};
  ANSWERS(cu.cuGraphInstantiateWithParams(&executable, graph, &parameters), CUDA_ERROR_INVALID_VALUE);
  return parameters.result_out;
}

CONFORMANCE(ConditionalNodes, RunTheBodyThatTheirValueChooses) {
  const Gpu gpu{cu};
  const auto chosen = [&](CUgraphConditionalNodeType type, unsigned size, unsigned value) {
    return stored_by(gpu, instantiate(cu, choosing_graph(gpu, type, size, value)));
  };
  ANSWERS(chosen(CU_GRAPH_COND_TYPE_IF, 1, 0), 0);
  ANSWERS(chosen(CU_GRAPH_COND_TYPE_IF, 1, 5), 10);
  ANSWERS(chosen(CU_GRAPH_COND_TYPE_IF, 2, 0), 11);
  ANSWERS(chosen(CU_GRAPH_COND_TYPE_WHILE, 1, 0), 0);
  ANSWERS(chosen(CU_GRAPH_COND_TYPE_SWITCH, 3, 2), 12);
  ANSWERS(chosen(CU_GRAPH_COND_TYPE_SWITCH, 3, 3), 0);

  CUgraph graph = new_graph(cu);
  CUgraph body = ConditionalNode{gpu, graph, condition_of(gpu, graph, 1)}.bodies.at(0);
  add_store(gpu, ConditionalNode{gpu, body, condition_of(gpu, graph, 1)}.bodies.at(0), gpu.buffer, 9);
  ANSWERS(stored_by(gpu, instantiate(cu, graph)), 9);
}

CONFORMANCE(ConditionalNodes, TakeANewDefaultFromAnUpdateButNoNewShape) {
  const Gpu gpu{cu};
  CUgraphExec executable = instantiate(cu, choosing_graph(gpu, CU_GRAPH_COND_TYPE_IF, 2, 1));
  CUgraphExecUpdateResultInfo info{};
  SUCCEEDS(cu.cuGraphExecUpdate(executable, choosing_graph(gpu, CU_GRAPH_COND_TYPE_IF, 2, 0), &info));
  ANSWERS(stored_by(gpu, executable), 11);
  ANSWERS(cu.cuGraphExecUpdate(executable, choosing_graph(gpu, CU_GRAPH_COND_TYPE_SWITCH, 2, 0), &info),
          CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  ANSWERS(info.result, CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED);
}

CONFORMANCE(ConditionalNodes, NeedAHandleOfTheirOwnAndKeepTheirGraphSingle) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  CUgraph clone = nullptr;
  CUgraphConditionalHandle handle = 0;
  ANSWERS(cu.cuGraphConditionalHandleCreate(&handle, graph, nullptr, 0, 0), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuGraphConditionalHandleCreate(&handle, graph, gpu.context, 0, 2), CUDA_ERROR_INVALID_VALUE);
  handle = condition_of(gpu, graph, 0);
  ANSWERS(flaw_at_instantiation(cu, graph), CUDA_GRAPH_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED);
  ANSWERS(cu.cuGraphClone(&clone, graph), CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(ConditionalNode(gpu, graph, handle, CU_GRAPH_COND_TYPE_IF, 3).code, CUDA_ERROR_INVALID_VALUE);
  ANSWERS(ConditionalNode(gpu, graph, handle, CU_GRAPH_COND_TYPE_WHILE, 2).code, CUDA_ERROR_INVALID_VALUE);
  ANSWERS(ConditionalNode(gpu, new_graph(cu), handle).code, CUDA_ERROR_INVALID_VALUE);
  CUgraph body = ConditionalNode{gpu, graph, handle}.bodies.at(0);
  ANSWERS(ConditionalNode(gpu, graph, handle).code, CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuGraphDestroy(body), CUDA_ERROR_INVALID_VALUE);
  CUgraphExec executable = instantiate(cu, graph);
  ANSWERS(cu.cuGraphInstantiate(&executable, graph, 0), CUDA_ERROR_NOT_SUPPORTED);
}

CONFORMANCE(ConditionalNodes, HaveBodiesThatOnlyTheDeviceRuns) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  CUgraph body = ConditionalNode{gpu, graph, condition_of(gpu, graph, 0)}.bodies.at(0);
  CUgraphNode node = nullptr;
  int calls = 0;
  const CUDA_HOST_NODE_PARAMS host{count_call, &calls};
  SUCCEEDS(cu.cuGraphAddHostNode(&node, body, nullptr, 0, &host));
  ANSWERS(flaw_at_instantiation(cu, graph), CUDA_GRAPH_INSTANTIATE_NODE_OPERATION_NOT_SUPPORTED);
  SUCCEEDS(cu.cuGraphDestroyNode(node));
  SUCCEEDS(cu.cuStreamBeginCaptureToGraph(gpu.blocking, body, nullptr, nullptr, 0, kRelaxed));
  ANSWERS(cu.cuStreamBeginCaptureToGraph(gpu.non_blocking, body, nullptr, nullptr, 0, kRelaxed),
          CUDA_ERROR_ILLEGAL_STATE);
  SUCCEEDS(cu.cuMemcpyHtoDAsync(gpu.buffer, &calls, 4, gpu.blocking));
  SUCCEEDS(cu.cuStreamEndCapture(gpu.blocking, &body));
  ANSWERS(flaw_at_instantiation(cu, graph), CUDA_GRAPH_INSTANTIATE_MULTIPLE_CTXS_NOT_SUPPORTED);
}

}  // namespace
}  // namespace misfire::conformance
