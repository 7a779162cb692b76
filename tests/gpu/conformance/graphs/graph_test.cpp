#include "gpu/conformance/graph_questions.h"

namespace misfire::conformance {
namespace {

constexpr CUresult kBadGraphArgument = CUDA_ERROR_INVALID_VALUE;

CONFORMANCE(Graphs, TakeNoNullHandles) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  CUgraphExec executable = nullptr;
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  ANSWERS(cu.cuGraphCreate(&graph, 1), kBadGraphArgument);
  ANSWERS(cu.cuGraphCreate(nullptr, 0), kBadGraphArgument);
  ANSWERS(cu.cuGraphDestroy(nullptr), kBadGraphArgument);
  ANSWERS(cu.cuGraphClone(&graph, nullptr), kBadGraphArgument);
  ANSWERS(cu.cuGraphDestroyNode(nullptr), kBadGraphArgument);
  ANSWERS(cu.cuGraphNodeGetType(nullptr, &type), kBadGraphArgument);
  ANSWERS(cu.cuGraphInstantiate(nullptr, graph, 0), kBadGraphArgument);
  ANSWERS(cu.cuGraphInstantiate(&executable, nullptr, 0), kBadGraphArgument);
  ANSWERS(cu.cuGraphInstantiateWithParams(&executable, graph, nullptr), kBadGraphArgument);
  ANSWERS(cu.cuGraphLaunch(nullptr, gpu.blocking), kBadGraphArgument);
  ANSWERS(cu.cuGraphUpload(nullptr, gpu.blocking), kBadGraphArgument);
  ANSWERS(cu.cuGraphExecDestroy(nullptr), kBadGraphArgument);
}

CONFORMANCE(Graphs, ListTheirNodesAndEdges) {
  SUCCEEDS(cu.cuInit(0));
  CUgraph graph = new_graph(cu);
  CUgraphNode first = add_empty(cu, graph);
  CUgraphNode second = add_empty(cu, graph, first);
  CUgraphNode from[3] = {second, second, second};
  CUgraphNode to[3] = {};
  CUgraphEdgeData data[3] = {};
  std::size_t count = 3;
  SUCCEEDS(cu.cuGraphGetNodes(graph, from, &count));
  HOLDS(count == 2 && from[0] == first && from[1] == second && from[2] == nullptr);
  SUCCEEDS(cu.cuGraphGetRootNodes(graph, from, &count));
  HOLDS(count == 1 && from[0] == first);
  SUCCEEDS(cu.cuGraphGetNodes(graph, from, &count));
  ANSWERS(count, 1);
  SUCCEEDS(cu.cuGraphGetEdges(graph, from, to, data, &count));
  HOLDS(count == 1 && from[0] == first && to[0] == second);
  SUCCEEDS(cu.cuGraphGetEdges_v1(graph, to, from, &count));
  HOLDS(to[0] == first && from[0] == second);
  SUCCEEDS(cu.cuGraphNodeGetDependencies(second, from, data, &count));
  HOLDS(count == 1 && from[0] == first);
  SUCCEEDS(cu.cuGraphNodeGetDependentNodes(first, from, data, &count));
  HOLDS(count == 1 && from[0] == second);
  ANSWERS(cu.cuGraphGetEdges(graph, from, nullptr, nullptr, &count), kBadGraphArgument);
  ANSWERS(cu.cuGraphGetEdges(graph, nullptr, nullptr, data, &count), kBadGraphArgument);
  ANSWERS(cu.cuGraphGetNodes(graph, from, nullptr), kBadGraphArgument);
  SUCCEEDS(cu.cuGraphNodeGetDependentNodes_v1(second, nullptr, &count));
  ANSWERS(count, 0);
  SUCCEEDS(cu.cuGraphNodeGetDependencies_v1(first, nullptr, &count));
  ANSWERS(cu.cuGraphGetNodes(graph, from, &count), kBadGraphArgument);
  SUCCEEDS(cu.cuGraphDestroyNode(first));
  ANSWERS(nodes_of(cu, graph).size(), 1);
  ANSWERS(count_edges(cu, graph), 0);
  SUCCEEDS(cu.cuGraphDestroy(graph));
}

CONFORMANCE(Graphs, CheckTheirEdges) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  CUgraph other = new_graph(cu);
  CUgraphNode first = add_empty(cu, graph);
  CUgraphNode second = add_empty(cu, graph, first);
  CUgraphNode node = nullptr;
  const CUgraphNode twice[] = {first, first};
  ANSWERS(cu.cuGraphAddEmptyNode(&node, other, &first, 1), kBadGraphArgument);
  ANSWERS(cu.cuGraphAddEmptyNode(&node, graph, twice, 2), kBadGraphArgument);
  ANSWERS(cu.cuGraphAddEmptyNode(&node, graph, nullptr, 1), kBadGraphArgument);
  ANSWERS(cu.cuGraphAddEmptyNode(nullptr, graph, nullptr, 0), kBadGraphArgument);
  ANSWERS(cu.cuGraphAddDependencies(graph, &first, &second, nullptr, 1), kBadGraphArgument);
  ANSWERS(cu.cuGraphAddDependencies(graph, &first, &first, nullptr, 1), kBadGraphArgument);
  ANSWERS(cu.cuGraphAddDependencies(other, &second, &first, nullptr, 1), kBadGraphArgument);
  ANSWERS(cu.cuGraphRemoveDependencies(graph, &second, &first, nullptr, 1), kBadGraphArgument);

  auto executable = untouched<CUgraphExec>();
  CUDA_GRAPH_INSTANTIATE_PARAMS parameters{};
  SUCCEEDS(cu.cuGraphAddDependencies_v1(graph, &second, &first, 1));
  ANSWERS(cu.cuGraphInstantiate(&executable, graph, 0), kBadGraphArgument);
  ANSWERS(cu.cuGraphInstantiate_v2(&executable, graph, &node, nullptr, 0), kBadGraphArgument);
  ANSWERS(cu.cuGraphInstantiateWithParams(&executable, graph, &parameters), kBadGraphArgument);
  ANSWERS(parameters.result_out, CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE);
  HOLDS(parameters.hErrNode_out != nullptr && executable == untouched<CUgraphExec>());
  SUCCEEDS(cu.cuGraphRemoveDependencies_v1(graph, &second, &first, 1));
  SUCCEEDS(cu.cuGraphInstantiate_v1(&executable, graph, nullptr, nullptr, 0));
}

CONFORMANCE(Graphs, CheckTheParametersOfTheirNodes) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  CUgraphNode node = nullptr;
  const auto add_kernel = [&](CUDA_KERNEL_NODE_PARAMS parameters) {
    return cu.cuGraphAddKernelNode(&node, graph, nullptr, 0, &parameters);
  };
  const auto add_fill = [&](CUDA_MEMSET_NODE_PARAMS parameters) {
    return cu.cuGraphAddMemsetNode(&node, graph, nullptr, 0, &parameters, gpu.context);
  };
  ANSWERS(cu.cuGraphAddKernelNode(&node, graph, nullptr, 0, nullptr), kBadGraphArgument);
  ANSWERS(add_kernel({nullptr, 1, 1, 1, 1, 1, 1}), CUDA_ERROR_INVALID_HANDLE);
  ANSWERS(add_kernel({gpu.nothing, 0, 1, 1, 1, 1, 1}), kBadGraphArgument);
  ANSWERS(add_kernel({gpu.nothing, 1, 1, 1, 2000, 1, 1}), kBadGraphArgument);
  ANSWERS(add_kernel({gpu.store_kernel, 1, 1, 1, 1, 1, 1}), kBadGraphArgument);
  ANSWERS(add_fill({gpu.buffer, 0, 7, 3, 4, 1}), kBadGraphArgument);
  ANSWERS(add_fill({gpu.buffer, 0, 7, 4, 0, 1}), kBadGraphArgument);
  ANSWERS(add_fill({gpu.buffer, 0, 7, 4, 4, 0}), kBadGraphArgument);
  ANSWERS(add_fill({gpu.buffer, 0, 7, 4, 1 << 20, 1}), kBadGraphArgument);
  ANSWERS(add_fill({gpu.buffer + 1, 0, 7, 4, 4, 1}), kBadGraphArgument);
  CUDA_MEMCPY3D copy = word_copy(gpu.buffer, 16);
  ANSWERS(cu.cuGraphAddMemcpyNode(&node, graph, nullptr, 0, &copy, gpu.context), kBadGraphArgument);
  copy = word_copy(gpu.buffer, gpu.buffer + 4);
  copy.WidthInBytes = 0;
  ANSWERS(cu.cuGraphAddMemcpyNode(&node, graph, nullptr, 0, &copy, gpu.context), kBadGraphArgument);
  const CUDA_HOST_NODE_PARAMS host{};
  ANSWERS(cu.cuGraphAddHostNode(&node, graph, nullptr, 0, &host), kBadGraphArgument);
  ANSWERS(cu.cuGraphAddChildGraphNode(&node, graph, nullptr, 0, nullptr), kBadGraphArgument);
  ANSWERS(cu.cuGraphAddEventRecordNode(&node, graph, nullptr, 0, nullptr), kBadGraphArgument);
  ANSWERS(cu.cuGraphAddEventWaitNode(&node, graph, nullptr, 0, nullptr), kBadGraphArgument);
  ANSWERS(nodes_of(cu, graph).size(), 0);
}

CONFORMANCE(Graphs, RunTheirNodesInTheOrderOfTheirEdges) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  CUevent done = gpu.event();
  CUgraphNode sources[2] = {};
  CUgraphNode copy_node = nullptr;
  CUgraphNode node = nullptr;
  int calls = 0;
  CUDA_MEMCPY3D copy = word_copy(gpu.buffer + 16, gpu.buffer);
  copy.WidthInBytes = 8;
  const StoreNode store{gpu, gpu.buffer, 5};
  const CUDA_MEMSET_NODE_PARAMS fill{gpu.buffer + 4, 0, 0x101, 1, 2, 1};
  const CUDA_HOST_NODE_PARAMS host{count_call, &calls};
  SUCCEEDS(cu.cuGraphAddMemcpyNode(&copy_node, graph, nullptr, 0, &copy, gpu.context));
  SUCCEEDS(cu.cuGraphAddKernelNode(&sources[0], graph, nullptr, 0, &store.parameters));
  SUCCEEDS(cu.cuGraphAddMemsetNode(&sources[1], graph, nullptr, 0, &fill, gpu.context));
  const CUgraphNode sinks[] = {copy_node, copy_node};
  SUCCEEDS(cu.cuGraphAddDependencies(graph, sources, sinks, nullptr, 2));
  SUCCEEDS(cu.cuGraphAddHostNode(&node, graph, &copy_node, 1, &host));
  CUgraphNode last = nullptr;
  SUCCEEDS(cu.cuGraphAddEventRecordNode(&last, graph, &node, 1, done));
  CUgraphExec executable = instantiate(cu, graph);
  SUCCEEDS(cu.cuGraphUpload(executable, gpu.non_blocking));
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(cu.cuGraphLaunch(executable, gpu.non_blocking));
  SUCCEEDS(cu.cuGraphDestroy(graph));
  SUCCEEDS(cu.cuGraphExecDestroy(executable));
  ANSWERS(cu.cuStreamQuery(gpu.non_blocking), CUDA_ERROR_NOT_READY);
  ANSWERS(gpu.read(gpu.buffer), 0);
  SUCCEEDS(cu.cuEventSynchronize(done));
  ANSWERS(calls, 1);
  ANSWERS(gpu.read(gpu.buffer + 16), 5);
  ANSWERS(gpu.read(gpu.buffer + 20), 0x0101);
}

CONFORMANCE(Graphs, TakeNodesOfAnyTypeThroughOneCall) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  const StoreNode store{gpu, gpu.buffer + 8, 3};
  int calls = 0;
  CUgraphNode last = add_empty(cu, graph);
  const auto add = [&](CUgraphNodeType type, auto set) {
    CUgraphNodeParams parameters{.type = type};
    set(parameters);
    CUgraphNode before = last;
    SUCCEEDS(cu.cuGraphAddNode(&last, graph, &before, nullptr, 1, &parameters));
    ANSWERS(type_of(cu, last), type);
  };
  add(CU_GRAPH_NODE_TYPE_MEMSET, [&](auto& p) { p.memset = {gpu.buffer, 0, 2, 4, 1, 1, gpu.context}; });
  add(CU_GRAPH_NODE_TYPE_MEMCPY, [&](auto& p) {
    p.memcpy = {0, 0, gpu.context, word_copy(gpu.buffer + 4, gpu.buffer)};
  });
  add(CU_GRAPH_NODE_TYPE_KERNEL,
      [&](auto& p) { p.kernel = {gpu.store_kernel, 1, 1, 1, 1, 1, 1, 0, store.parameters.kernelParams}; });
  add(CU_GRAPH_NODE_TYPE_HOST, [&](auto& p) { p.host = {count_call, &calls}; });
  add(CU_GRAPH_NODE_TYPE_GRAPH, [&](auto& p) { p.graph = {new_graph(cu)}; });
  add(CU_GRAPH_NODE_TYPE_WAIT_EVENT, [&](auto& p) { p.eventWait = {gpu.event()}; });
  add(CU_GRAPH_NODE_TYPE_EVENT_RECORD, [&](auto& p) { p.eventRecord = {gpu.event()}; });
  CUgraphNodeParams empty{.type = CU_GRAPH_NODE_TYPE_EMPTY};
  SUCCEEDS(cu.cuGraphAddNode_v1(&last, graph, nullptr, 0, &empty));
  run(cu, instantiate(cu, graph));
  ANSWERS(gpu.read(gpu.buffer + 4), 2);
  ANSWERS(gpu.read(gpu.buffer + 8), 3);
  ANSWERS(calls, 1);
}

CONFORMANCE(Graphs, OwnACopyOfEachChild) {
  const Gpu gpu{cu};
  CUgraph child = new_graph(cu);
  CUgraph parent = new_graph(cu);
  CUgraph embedded = nullptr;
  CUgraphNode nodes[4] = {};
  const StoreNode store{gpu, gpu.buffer, 4};
  const CUDA_MEMCPY3D inner = word_copy(gpu.buffer + 4, gpu.buffer);
  const CUDA_MEMCPY3D outer = word_copy(gpu.buffer + 8, gpu.buffer + 4);
  SUCCEEDS(cu.cuGraphAddMemcpyNode(&nodes[0], child, nullptr, 0, &inner, gpu.context));
  SUCCEEDS(cu.cuGraphAddKernelNode(&nodes[1], parent, nullptr, 0, &store.parameters));
  SUCCEEDS(cu.cuGraphAddChildGraphNode(&nodes[2], parent, &nodes[1], 1, child));
  SUCCEEDS(cu.cuGraphAddMemcpyNode(&nodes[3], parent, &nodes[2], 1, &outer, gpu.context));
  SUCCEEDS(cu.cuGraphChildGraphNodeGetGraph(nodes[2], &embedded));
  HOLDS(embedded != child);
  add_empty(cu, embedded);
  ANSWERS(cu.cuGraphDestroy(embedded), kBadGraphArgument);
  ANSWERS(cu.cuGraphChildGraphNodeGetGraph(nodes[1], &embedded), kBadGraphArgument);
  SUCCEEDS(cu.cuGraphDestroy(child));

  CUgraph clone = nullptr;
  CUgraphNode found = nullptr;
  SUCCEEDS(cu.cuGraphClone(&clone, parent));
  SUCCEEDS(cu.cuGraphNodeFindInClone(&found, nodes[2], clone));
  HOLDS(found == nodes_of(cu, clone).at(1));
  ANSWERS(cu.cuGraphNodeFindInClone(&found, nodes[2], parent), kBadGraphArgument);
  SUCCEEDS(cu.cuGraphDestroy(parent));
  run(cu, instantiate(cu, clone));
  ANSWERS(gpu.read(gpu.buffer + 8), 4);
}

CONFORMANCE(Graphs, CanBeEditedButNotRunAfterATrap) {
  constexpr CUresult kTrapped = CUDA_ERROR_LAUNCH_FAILED;
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  CUgraph clone = nullptr;
  CUgraphNode kernel = nullptr;
  CUgraphNode node = nullptr;
  CUDA_KERNEL_NODE_PARAMS stop{gpu.stop, 1, 1, 1, 1, 1, 1};
  CUDA_HOST_NODE_PARAMS host{count_call, nullptr};
  const CUDA_MEMSET_NODE_PARAMS fill{gpu.buffer, 0, 0, 1, 4, 1};
  const CUDA_MEMCPY3D copy = word_copy(gpu.buffer, gpu.buffer + 4);
  CUgraphExecUpdateResultInfo result{};
  CUevent event = gpu.event();
  cuuint64_t flags = 0;
  SUCCEEDS(cu.cuGraphAddKernelNode(&kernel, graph, nullptr, 0, &stop));
  CUgraphExec executable = instantiate(cu, graph);
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuGraphLaunch(executable, gpu.blocking));
  ANSWERS(cu.cuStreamSynchronize(gpu.blocking), kTrapped);

  ANSWERS(cu.cuGraphLaunch(executable, gpu.blocking), kTrapped);
  ANSWERS(cu.cuGraphUpload(executable, gpu.blocking), kTrapped);
  ANSWERS(cu.cuGraphExecKernelNodeSetParams(executable, kernel, &stop), kTrapped);
  ANSWERS(cu.cuGraphKernelNodeSetParams(kernel, &stop), kTrapped);
  SUCCEEDS(cu.cuGraphKernelNodeGetParams(kernel, &stop));
  ANSWERS(cu.cuGraphAddKernelNode(&node, graph, nullptr, 0, &stop), kTrapped);
  ANSWERS(cu.cuGraphAddMemsetNode(&node, graph, nullptr, 0, &fill, gpu.context), kTrapped);
  ANSWERS(cu.cuGraphAddMemcpyNode(&node, graph, nullptr, 0, &copy, gpu.context), kTrapped);
  SUCCEEDS(cu.cuGraphAddEventRecordNode(&node, new_graph(cu), nullptr, 0, event));
  SUCCEEDS(cu.cuGraphAddEventWaitNode(&node, new_graph(cu), nullptr, 0, event));
  ANSWERS(cu.cuStreamBeginCapture(gpu.blocking, kGlobal), kTrapped);
  ANSWERS(cu.cuStreamEndCapture(gpu.blocking, &clone), kTrapped);
  SUCCEEDS(cu.cuGraphExecGetFlags(executable, &flags));
  SUCCEEDS(cu.cuGraphExecUpdate(executable, graph, &result));
  SUCCEEDS(cu.cuGraphExecDestroy(executable));
  ANSWERS(cu.cuGraphInstantiate(&executable, graph, 0), kTrapped);
  SUCCEEDS(cu.cuGraphClone(&clone, graph));
  SUCCEEDS(cu.cuGraphNodeFindInClone(&node, kernel, clone));
  SUCCEEDS(cu.cuGraphAddChildGraphNode(&node, graph, nullptr, 0, clone));
  SUCCEEDS(cu.cuGraphChildGraphNodeGetGraph(node, &clone));
  SUCCEEDS(cu.cuGraphAddHostNode(&node, graph, nullptr, 0, &host));
  SUCCEEDS(cu.cuGraphHostNodeGetParams(node, &host));
  SUCCEEDS(cu.cuGraphHostNodeSetParams(node, &host));
  SUCCEEDS(cu.cuGraphAddDependencies(graph, &kernel, &node, nullptr, 1));
  ANSWERS(count_edges(cu, graph), 1);
  ANSWERS(type_of(cu, add_empty(cu, graph)), CU_GRAPH_NODE_TYPE_EMPTY);
  SUCCEEDS(cu.cuGraphDestroyNode(node));
  SUCCEEDS(cu.cuGraphDestroy(graph));
}

}  // namespace
}  // namespace misfire::conformance
