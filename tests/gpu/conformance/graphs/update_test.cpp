#include "gpu/conformance/graph_questions.h"

namespace misfire::conformance {
namespace {

constexpr int kParametersChanged = CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;

CUgraphExecUpdateResultInfo update_verdict(const Driver& cu, CUgraphExec executable, CUgraph graph) {
  CUgraphExecUpdateResultInfo info{};
  const CUresult code = cu.cuGraphExecUpdate(executable, graph, &info);
  ANSWERS(code,
          info.result == CU_GRAPH_EXEC_UPDATE_SUCCESS ? CUDA_SUCCESS : CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  return info;
}

/// Tries the change of a copy or a fill both ways, which agree, and gives the verdict of the update.
template <class Parameters>
int verdict_on_change(const Gpu& gpu, const Parameters& old, const Parameters& next) {
  const Driver& cu = gpu.cu;
  constexpr bool kIsCopy = std::is_same_v<Parameters, CUDA_MEMCPY3D>;
  CUgraphNode node = nullptr;
  const auto graph_of = [&](const Parameters& parameters) {
    CUgraph graph = new_graph(cu);
    if constexpr (kIsCopy) {
      SUCCEEDS(cu.cuGraphAddMemcpyNode(&node, graph, nullptr, 0, &parameters, gpu.context));
    } else {
      SUCCEEDS(cu.cuGraphAddMemsetNode(&node, graph, nullptr, 0, &parameters, gpu.context));
    }
    return graph;
  };
  CUgraph other = graph_of(next);
  CUgraphExec executable = instantiate(cu, graph_of(old));
  const int verdict = update_verdict(cu, executable, other).result;
  const CUresult expected = verdict == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  if constexpr (kIsCopy) {
    ANSWERS(cu.cuGraphExecMemcpyNodeSetParams(executable, node, &next, gpu.context), expected);
  } else {
    ANSWERS(cu.cuGraphExecMemsetNodeSetParams(executable, node, &next, gpu.context), expected);
  }
  return verdict;
}

CUDA_MEMCPY3D unified_copy(CUdeviceptr to, CUdeviceptr from, std::size_t width, std::size_t rows = 1) {
  CUDA_MEMCPY3D copy = word_copy(to, from);
  copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  copy.srcPitch = copy.dstPitch = 256;
  copy.WidthInBytes = width;
  copy.Height = rows;
  return copy;
}

CONFORMANCE(GraphUpdates, LetOnlyACopyOfOneRowMove) {
  const Gpu gpu{cu};
  const CUdeviceptr to = gpu.buffer;
  const CUdeviceptr from = gpu.buffer + 4096;
  unsigned pageable[4] = {};
  CUdeviceptr pooled = 0;
  SUCCEEDS(cu.cuMemAllocAsync(&pooled, 256, nullptr));
  const CUDA_MEMCPY3D row = unified_copy(to, from, 16);
  ANSWERS(verdict_on_change(gpu, row, unified_copy(to + 1, from + 3, 200)), 0);
  ANSWERS(verdict_on_change(gpu, row, unified_copy(reinterpret_cast<CUdeviceptr>(pageable), from, 16)), 0);
  ANSWERS(verdict_on_change(gpu, row, unified_copy(pooled, from, 16)), kParametersChanged);
  ANSWERS(verdict_on_change(gpu, row, word_copy(to, from)), kParametersChanged);
  const CUDA_MEMCPY3D rows = unified_copy(to, from, 16, 4);
  ANSWERS(verdict_on_change(gpu, rows, rows), 0);
  ANSWERS(verdict_on_change(gpu, row, rows), kParametersChanged);
  ANSWERS(verdict_on_change(gpu, rows, row), kParametersChanged);
  ANSWERS(verdict_on_change(gpu, rows, unified_copy(to, from, 32, 4)), kParametersChanged);
  ANSWERS(verdict_on_change(gpu, rows, unified_copy(to + 2048, from, 16, 4)), kParametersChanged);
}

CONFORMANCE(GraphUpdates, KeepTheDirectionOfACapturedCopy) {
  const Gpu gpu{cu};
  unsigned* pinned = gpu.allocate_pinned(2);
  const auto upload = [&](const unsigned* from) {
    return capture_on(cu, gpu.blocking,
                      [&] { SUCCEEDS(cu.cuMemcpyHtoDAsync(gpu.buffer, from, 4, gpu.blocking)); });
  };
  CUgraph download = capture_on(cu, gpu.blocking,
                                [&] { SUCCEEDS(cu.cuMemcpyDtoHAsync(pinned, gpu.buffer, 4, gpu.blocking)); });
  CUgraphExec executable = instantiate(cu, upload(pinned));
  ANSWERS(update_verdict(cu, executable, download).result, kParametersChanged);
  ANSWERS(update_verdict(cu, executable, upload(pinned + 1)).result, 0);
  pinned[1] = 6;
  run(cu, executable);
  ANSWERS(gpu.read(gpu.buffer), 6);
}

CONFORMANCE(GraphUpdates, KeepTheShapeOfAFillOfSeveralRows) {
  const Gpu gpu{cu};
  const CUdeviceptr to = gpu.buffer;
  const CUDA_MEMSET_NODE_PARAMS row{to, 0, 1, 4, 4, 1};
  const CUDA_MEMSET_NODE_PARAMS rows{to, 256, 1, 4, 4, 4};
  ANSWERS(verdict_on_change(gpu, row, {to + 1, 0, 2, 1, 7777, 1}), 0);
  ANSWERS(verdict_on_change(gpu, row, rows), kParametersChanged);
  ANSWERS(verdict_on_change(gpu, rows, row), kParametersChanged);
  ANSWERS(verdict_on_change(gpu, rows, {to + 4, 256, 2, 4, 4, 4}), 0);
  ANSWERS(verdict_on_change(gpu, rows, {to, 512, 1, 4, 4, 4}), kParametersChanged);
  ANSWERS(verdict_on_change(gpu, rows, {to, 256, 1, 2, 8, 4}), kParametersChanged);
}

CONFORMANCE(GraphUpdates, LetACopyButNoFillMoveToAnotherContextsMemory) {
  const Gpu other{cu};
  const Gpu gpu{cu};
  const CUdeviceptr from = gpu.buffer + 4096;
  ANSWERS(verdict_on_change(gpu, unified_copy(gpu.buffer, from, 16), unified_copy(other.buffer, from, 16)),
          0);
  const CUDA_MEMSET_NODE_PARAMS fill{gpu.buffer, 0, 1, 4, 4, 1};
  ANSWERS(verdict_on_change(gpu, fill, {other.buffer, 0, 1, 4, 4, 1}), kParametersChanged);
}

CONFORMANCE(GraphUpdates, PairNodesByTheirEdgesAndNotByTheirAge) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  add_store(gpu, graph, gpu.buffer, 1, add_empty(cu, graph));
  CUgraphExec executable = instantiate(cu, graph);
  CUgraph other = new_graph(cu);
  CUgraphNode store = add_store(gpu, other, gpu.buffer, 2);
  CUgraphNode empty = add_empty(cu, other);
  const CUgraphExecUpdateResultInfo info = update_verdict(cu, executable, other);
  ANSWERS(info.result, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
  HOLDS(info.errorNode == store);
  SUCCEEDS(cu.cuGraphAddDependencies(other, &empty, &store, nullptr, 1));
  ANSWERS(update_verdict(cu, executable, other).result, 0);
  run(cu, executable);
  ANSWERS(gpu.read(gpu.buffer), 2);
}

CONFORMANCE(GraphUpdates, PairANodeLastOnceItHasLostItsDependents) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  CUgraphNode empty = add_empty(cu, graph);
  CUgraphNode fill = nullptr;
  const CUDA_MEMSET_NODE_PARAMS rows{gpu.buffer, 16, 1, 4, 2, 1};
  SUCCEEDS(cu.cuGraphAddMemsetNode(&fill, graph, nullptr, 0, &rows, gpu.context));
  CUgraphExec executable = instantiate(cu, graph);
  SUCCEEDS(cu.cuGraphDestroyNode(add_store(gpu, graph, gpu.buffer, 1, empty)));
  HOLDS(update_verdict(cu, executable, graph).result != CU_GRAPH_EXEC_UPDATE_SUCCESS);
}

CONFORMANCE(GraphUpdates, CompareEdgesBeforeTypesAndPairACloneAsItsOriginal) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  CUgraphNode store = add_store(gpu, graph, gpu.buffer, 1);
  add_empty(cu, graph, add_empty(cu, graph));
  CUgraphExec executable = instantiate(cu, graph);
  SUCCEEDS(cu.cuGraphDestroyNode(add_empty(cu, graph, store)));
  ANSWERS(update_verdict(cu, executable, graph).result, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
  CUgraph clone = nullptr;
  SUCCEEDS(cu.cuGraphClone(&clone, graph));
  ANSWERS(update_verdict(cu, instantiate(cu, graph), clone).result, 0);
}

CONFORMANCE(GraphUpdates, NameTheLastOfSeveralObstacles) {
  const Gpu gpu{cu};
  const auto add_copy = [&](CUgraph graph, std::size_t rows) {
    CUgraphNode node = nullptr;
    const CUDA_MEMCPY3D copy = unified_copy(gpu.buffer, gpu.buffer + 4096, 16, rows);
    SUCCEEDS(cu.cuGraphAddMemcpyNode(&node, graph, nullptr, 0, &copy, gpu.context));
  };
  CUgraph graph = new_graph(cu);
  add_store(gpu, graph, gpu.buffer + 2048, 1);
  add_copy(graph, 2);
  CUgraphExec executable = instantiate(cu, graph);
  CUgraph copy_last = new_graph(cu);
  add_empty(cu, copy_last);
  add_copy(copy_last, 1);
  ANSWERS(update_verdict(cu, executable, copy_last).result, kParametersChanged);
}

CONFORMANCE(GraphUpdates, ReachIntoChildGraphs) {
  const Gpu gpu{cu};
  CUgraph parent = new_graph(cu);
  CUgraph child = new_graph(cu);
  CUgraph inner = nullptr;
  CUgraphNode node = nullptr;
  CUgraphNode store = add_store(gpu, child, gpu.buffer, 1);
  SUCCEEDS(cu.cuGraphAddChildGraphNode(&node, parent, nullptr, 0, child));
  SUCCEEDS(cu.cuGraphChildGraphNodeGetGraph(node, &inner));
  CUgraphExec executable = instantiate(cu, parent);
  StoreNode changed{gpu, gpu.buffer, 2};
  SUCCEEDS(cu.cuGraphKernelNodeSetParams(store, &changed.parameters));
  SUCCEEDS(cu.cuGraphExecChildGraphNodeSetParams(executable, node, child));
  run(cu, executable);
  ANSWERS(gpu.read(gpu.buffer), 2);
  changed.value = 3;
  SUCCEEDS(cu.cuGraphExecKernelNodeSetParams(executable, nodes_of(cu, inner).at(0), &changed.parameters));
  run(cu, executable);
  ANSWERS(gpu.read(gpu.buffer), 3);
  add_empty(cu, child);
  ANSWERS(cu.cuGraphExecChildGraphNodeSetParams(executable, node, child),
          CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  ANSWERS(cu.cuGraphInstantiate(&executable, inner, 0), CUDA_ERROR_NOT_SUPPORTED);
}

CONFORMANCE(GraphUpdates, LeaveADisabledNodeDisabled) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  CUgraphNode store = add_store(gpu, graph, gpu.buffer, 5);
  CUgraphNode empty = add_empty(cu, graph);
  CUgraphExec executable = instantiate(cu, graph);
  unsigned is_enabled = 9;
  ANSWERS(cu.cuGraphNodeSetEnabled(executable, empty, 0), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuGraphNodeSetEnabled(executable, store, 0));
  ANSWERS(update_verdict(cu, executable, graph).result, 0);
  SUCCEEDS(cu.cuGraphNodeGetEnabled(executable, store, &is_enabled));
  ANSWERS(is_enabled, 0);
  run(cu, executable);
  ANSWERS(gpu.read(gpu.buffer), 0);
  SUCCEEDS(cu.cuGraphNodeSetEnabled(executable, store, 1));
  run(cu, executable);
  ANSWERS(gpu.read(gpu.buffer), 5);
}

CONFORMANCE(GraphUpdates, KeepTheOperationsOfABatch) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  CUgraphNode node = nullptr;
  CUstreamBatchMemOpParams operations[2] = {};
  operations[0].writeValue = {
      .operation = CU_STREAM_MEM_OP_WRITE_VALUE_32, .address = gpu.buffer, .value = 4};
  operations[1].waitValue = {.operation = CU_STREAM_MEM_OP_WAIT_VALUE_32, .address = gpu.buffer};
  CUDA_BATCH_MEM_OP_NODE_PARAMS batch{nullptr, 2, operations};
  ANSWERS(cu.cuGraphAddBatchMemOpNode(&node, graph, nullptr, 0, &batch), CUDA_ERROR_INVALID_VALUE);
  batch.ctx = gpu.context;
  SUCCEEDS(cu.cuGraphAddBatchMemOpNode(&node, graph, nullptr, 0, &batch));
  CUgraphExec executable = instantiate(cu, graph);
  operations[0].writeValue.value = 5;
  SUCCEEDS(cu.cuGraphExecBatchMemOpNodeSetParams(executable, node, &batch));
  run(cu, executable);
  ANSWERS(gpu.read(gpu.buffer), 5);
  batch.count = 1;
  ANSWERS(cu.cuGraphExecBatchMemOpNodeSetParams(executable, node, &batch), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuGraphBatchMemOpNodeSetParams(node, &batch));
  ANSWERS(update_verdict(cu, executable, graph).result, kParametersChanged);
  batch = {};
  SUCCEEDS(cu.cuGraphBatchMemOpNodeGetParams(node, &batch));
  HOLDS(batch.ctx == gpu.context && batch.count == 1 && batch.paramArray->writeValue.value == 5);
}

}  // namespace
}  // namespace misfire::conformance
