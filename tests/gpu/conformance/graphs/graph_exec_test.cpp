#include "gpu/conformance/graph_questions.h"

namespace misfire::conformance {
namespace {

CONFORMANCE(ExecutableGraphs, CheckTheirFlagsAndNeedAContext) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  CUgraphExec executable = nullptr;
  cuuint64_t flags = 9;
  SUCCEEDS(cu.cuGraphInstantiate(&executable, graph, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH));
  SUCCEEDS(cu.cuGraphExecGetFlags(executable, &flags));
  ANSWERS(flags, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
  SUCCEEDS(cu.cuGraphInstantiate(&executable, graph, CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY));
  SUCCEEDS(cu.cuGraphExecGetFlags(executable, &flags));
  ANSWERS(flags, 0);
  ANSWERS(cu.cuGraphInstantiate(&executable, graph, CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD),
          CUDA_ERROR_INVALID_VALUE);
  CUDA_GRAPH_INSTANTIATE_PARAMS parameters{16};
  ANSWERS(cu.cuGraphInstantiateWithParams(&executable, graph, &parameters), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(parameters.result_out, CUDA_GRAPH_INSTANTIATE_ERROR);
  parameters = {CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD, gpu.blocking};
  SUCCEEDS(cu.cuGraphInstantiateWithParams(&executable, graph, &parameters));
  ANSWERS(parameters.result_out, CUDA_GRAPH_INSTANTIATE_SUCCESS);
  SUCCEEDS(cu.cuCtxSetCurrent(nullptr));
  SUCCEEDS(cu.cuGraphLaunch(executable, gpu.blocking));
  ANSWERS(cu.cuGraphLaunch(executable, nullptr), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuGraphInstantiate(&executable, graph, 0), CUDA_ERROR_INVALID_CONTEXT);
  SUCCEEDS(cu.cuCtxDestroy(gpu.context));
  SUCCEEDS(cu.cuGraphDestroy(graph));
}

CONFORMANCE(ExecutableGraphs, NeverOverlapThemselves) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  CUgraphNode node = nullptr;
  const StoreNode store{gpu, gpu.buffer, 1};
  SUCCEEDS(cu.cuGraphAddKernelNode(&node, graph, nullptr, 0, &store.parameters));
  CUgraphExec executable = instantiate(cu, graph);
  const Gpu other{cu};
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(cu.cuGraphLaunch(executable, gpu.non_blocking));
  SUCCEEDS(cu.cuGraphLaunch(executable, other.non_blocking));
  SUCCEEDS(cu.cuStreamSynchronize(other.non_blocking));
  SUCCEEDS(cu.cuStreamQuery(gpu.non_blocking));
}

CONFORMANCE(ExecutableGraphs, TakeNewKernelParametersForLaterLaunches) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  CUgraphNode empty = add_empty(cu, graph);
  CUgraphNode node = nullptr;
  StoreNode store{gpu, gpu.buffer, 1};
  SUCCEEDS(cu.cuGraphAddKernelNode(&node, graph, &empty, 1, &store.parameters));
  CUgraphExec executable = instantiate(cu, graph);
  gpu.occupy(nullptr);
  SUCCEEDS(cu.cuGraphLaunch(executable, nullptr));
  store.to += 4;
  store.value = 2;
  SUCCEEDS(cu.cuGraphExecKernelNodeSetParams(executable, node, &store.parameters));
  store.value = 3;
  SUCCEEDS(cu.cuGraphKernelNodeSetParams(node, &store.parameters));
  run(cu, executable);
  ANSWERS(gpu.read(gpu.buffer), 1);
  ANSWERS(gpu.read(gpu.buffer + 4), 2);

  CUDA_KERNEL_NODE_PARAMS kept{};
  ANSWERS(cu.cuGraphKernelNodeGetParams(empty, &kept), CUDA_ERROR_INVALID_VALUE);
  ASSERT_EQ(cu.cuGraphKernelNodeGetParams(node, &kept), CUDA_SUCCESS);
  HOLDS(kept.func == gpu.store_kernel && kept.ctx == gpu.context && kept.extra == nullptr);
  ANSWERS(*static_cast<unsigned*>(kept.kernelParams[1]), 3);
  ANSWERS(cu.cuGraphKernelNodeSetParams(empty, &kept), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuGraphExecKernelNodeSetParams(executable, empty, &kept), CUDA_ERROR_INVALID_VALUE);
  kept.gridDimX = 0;
  ANSWERS(cu.cuGraphExecKernelNodeSetParams(executable, node, &kept), CUDA_ERROR_INVALID_VALUE);

  CUDA_KERNEL_NODE_PARAMS_v1 old{};
  CUgraphNode later = nullptr;
  SUCCEEDS(cu.cuGraphKernelNodeGetParams_v1(node, &old));
  SUCCEEDS(cu.cuGraphExecKernelNodeSetParams_v1(executable, node, &old));
  run(cu, executable);
  ANSWERS(gpu.read(gpu.buffer + 4), 3);
  old = {gpu.nothing, 1, 1, 1, 1, 1, 1};
  SUCCEEDS(cu.cuGraphKernelNodeSetParams_v1(node, &old));
  SUCCEEDS(cu.cuGraphAddKernelNode_v1(&later, graph, nullptr, 0, &old));
  ANSWERS(cu.cuGraphExecKernelNodeSetParams_v1(executable, later, &old), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(ExecutableGraphs, TakeNewCopiesFillsAndHostFunctions) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  CUgraphNode nodes[3] = {};
  int calls[2] = {};
  CUDA_MEMSET_NODE_PARAMS fill{gpu.buffer, 0, 1, 4, 1, 1};
  CUDA_MEMCPY3D copy = word_copy(gpu.buffer + 4, gpu.buffer);
  CUDA_HOST_NODE_PARAMS host{count_call, &calls[0]};
  SUCCEEDS(cu.cuGraphAddMemsetNode(&nodes[0], graph, nullptr, 0, &fill, gpu.context));
  SUCCEEDS(cu.cuGraphAddMemcpyNode(&nodes[1], graph, &nodes[0], 1, &copy, gpu.context));
  SUCCEEDS(cu.cuGraphAddHostNode(&nodes[2], graph, &nodes[1], 1, &host));
  CUgraphExec executable = instantiate(cu, graph);
  fill.value = 2;
  copy.dstDevice = gpu.buffer + 8;
  host.userData = &calls[1];
  SUCCEEDS(cu.cuGraphExecMemsetNodeSetParams(executable, nodes[0], &fill, gpu.context));
  SUCCEEDS(cu.cuGraphExecMemcpyNodeSetParams(executable, nodes[1], &copy, gpu.context));
  SUCCEEDS(cu.cuGraphExecHostNodeSetParams(executable, nodes[2], &host));
  run(cu, executable);
  ANSWERS(gpu.read(gpu.buffer + 8), 2);
  HOLDS(calls[0] == 0 && calls[1] == 1);

  fill.value = 3;
  copy.dstDevice = gpu.buffer + 12;
  SUCCEEDS(cu.cuGraphMemsetNodeSetParams(nodes[0], &fill));
  SUCCEEDS(cu.cuGraphMemcpyNodeSetParams(nodes[1], &copy));
  SUCCEEDS(cu.cuGraphHostNodeGetParams(nodes[2], &host));
  HOLDS(host.userData == &calls[0]);
  CUgraphExecUpdateResultInfo result{};
  SUCCEEDS(cu.cuGraphExecUpdate(executable, graph, &result));
  run(cu, executable);
  ANSWERS(gpu.read(gpu.buffer + 12), 3);
  ANSWERS(calls[0], 1);
}

CONFORMANCE(ExecutableGraphs, AreUpdatedOnlyFromAGraphOfTheirShape) {
  const Gpu gpu{cu};
  const StoreNode store{gpu, gpu.buffer, 1};
  CUgraph graph = new_graph(cu);
  CUgraphNode second = add_empty(cu, graph, add_empty(cu, graph));
  CUgraphNode last = nullptr;
  SUCCEEDS(cu.cuGraphAddKernelNode(&last, graph, &second, 1, &store.parameters));
  CUgraphExec executable = instantiate(cu, graph);
  CUgraphExecUpdateResultInfo result{};
  SUCCEEDS(cu.cuGraphExecUpdate(executable, graph, nullptr));

  CUgraph other = new_graph(cu);
  ANSWERS(cu.cuGraphExecUpdate(executable, other, &result), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  ANSWERS(result.result, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
  CUgraphNode root = add_empty(cu, other);
  last = add_empty(cu, other, add_empty(cu, other, root));
  ANSWERS(cu.cuGraphExecUpdate(executable, other, &result), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  ANSWERS(result.result, CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED);
  HOLDS(result.errorNode == last);
  ANSWERS(cu.cuGraphExecUpdate_v1(executable, other, &result.errorNode, &result.result),
          CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  SUCCEEDS(cu.cuGraphDestroyNode(last));
  SUCCEEDS(cu.cuGraphAddKernelNode(&last, other, &root, 1, &store.parameters));
  ANSWERS(cu.cuGraphExecUpdate(executable, other, &result), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  ANSWERS(result.result, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
}

}  // namespace
}  // namespace misfire::conformance
