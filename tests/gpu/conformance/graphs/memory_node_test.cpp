#include "gpu/conformance/graph_questions.h"

namespace misfire::conformance {
namespace {

CUDA_MEM_ALLOC_NODE_PARAMS allocation_node_of(std::size_t bytes) {
  return {
      .poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}},
      .bytesize = bytes};
}

/// A graph that allocates, and stores 7 there.
struct AllocatingGraph {
  explicit AllocatingGraph(const Gpu& gpu, std::size_t bytes = 4096) : graph{new_graph(gpu.cu)} {
    CUDA_MEM_ALLOC_NODE_PARAMS parameters = allocation_node_of(bytes);
    SUCCEEDS(gpu.cu.cuGraphAddMemAllocNode(&allocation, graph, nullptr, 0, &parameters));
    address = parameters.dptr;
    store = add_store(gpu, graph, address, 7, allocation);
  }

  CUgraph graph;
  CUgraphNode allocation = nullptr;
  CUgraphNode store = nullptr;
  CUdeviceptr address = 0;
};

cuuint64_t graph_mebibytes(const Driver& cu, CUgraphMem_attribute attribute) {
  cuuint64_t bytes = 1;
  SUCCEEDS(cu.cuDeviceGetGraphMemAttribute(0, attribute, &bytes));
  return bytes >> 20;
}

CONFORMANCE(MemoryNodes, AllocateFromALaunchUntilAFree) {
  const Gpu gpu{cu};
  const AllocatingGraph made{gpu};
  unsigned word = 0;
  ANSWERS(cu.cuMemcpyDtoH(&word, made.address, 4), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemFree(made.address), CUDA_ERROR_INVALID_VALUE);
  CUgraphExec executable = instantiate(cu, made.graph);
  run(cu, executable);
  ANSWERS(gpu.read(made.address), 7);
  ANSWERS(cu.cuGraphLaunch(executable, nullptr), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuMemFreeAsync(made.address, nullptr));
  SUCCEEDS(cu.cuCtxSynchronize());
  SUCCEEDS(cu.cuMemGetAddressRange(nullptr, nullptr, made.address));
  run(cu, executable);
  SUCCEEDS(cu.cuGraphExecDestroy(executable));
  SUCCEEDS(cu.cuGraphDestroy(made.graph));
  ANSWERS(gpu.read(made.address), 7);
  SUCCEEDS(cu.cuMemFree(made.address));
  ANSWERS(cu.cuMemFree(made.address), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(MemoryNodes, FreeOnceInTheirOwnGraphOrInOthers) {
  const Gpu gpu{cu};
  const AllocatingGraph made{gpu};
  CUgraph freeing = new_graph(cu);
  CUgraphNode node = nullptr;
  ANSWERS(cu.cuGraphAddMemFreeNode(&node, freeing, nullptr, 0, gpu.buffer), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuGraphAddMemFreeNode(&node, freeing, nullptr, 0, made.address + 4), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuGraphAddMemFreeNode(&node, freeing, nullptr, 0, made.address));
  ANSWERS(cu.cuGraphAddMemFreeNode(&node, freeing, nullptr, 0, made.address), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuGraphAddMemFreeNode(&node, made.graph, &made.store, 1, made.address),
          CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuGraphAddMemFreeNode(&node, new_graph(cu), nullptr, 0, made.address));
  CUgraphExec frees = instantiate(cu, freeing);
  run(cu, instantiate(cu, made.graph));
  run(cu, frees);
  ANSWERS(cu.cuGraphLaunch(frees, nullptr), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemFree(made.address), CUDA_ERROR_INVALID_VALUE);

  const AllocatingGraph closed{gpu};
  SUCCEEDS(cu.cuGraphAddMemFreeNode(&node, closed.graph, &closed.store, 1, closed.address));
  ANSWERS(cu.cuGraphAddMemFreeNode(&node, new_graph(cu), nullptr, 0, closed.address),
          CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(MemoryNodes, KeepTheirGraphWholeAndSingle) {
  const Gpu gpu{cu};
  const AllocatingGraph made{gpu};
  CUgraph clone = nullptr;
  CUgraphNode node = nullptr;
  CUgraphExec executable = nullptr;
  CUgraphExec second = nullptr;
  ANSWERS(cu.cuGraphDestroyNode(made.store), CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(cu.cuGraphRemoveDependencies(made.graph, &made.allocation, &made.store, nullptr, 1),
          CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(cu.cuGraphClone(&clone, made.graph), CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(cu.cuGraphAddChildGraphNode(&node, new_graph(cu), nullptr, 0, made.graph),
          CUDA_ERROR_NOT_SUPPORTED);
  SUCCEEDS(cu.cuGraphInstantiate(&executable, made.graph, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH));
  ANSWERS(cu.cuGraphInstantiate(&second, made.graph, 0), CUDA_ERROR_NOT_SUPPORTED);
  run(cu, executable);
  run(cu, executable);

  const AllocatingGraph next{gpu};
  CUgraphExecUpdateResultInfo info{};
  SUCCEEDS(cu.cuGraphExecUpdate(executable, next.graph, &info));
  run(cu, executable);
  SUCCEEDS(cu.cuMemFree(next.address));
  SUCCEEDS(cu.cuMemFree(made.address));
  ANSWERS(cu.cuGraphInstantiate(&second, next.graph, 0), CUDA_ERROR_NOT_SUPPORTED);
  SUCCEEDS(cu.cuGraphInstantiate(&second, made.graph, 0));
}

CONFORMANCE(MemoryNodes, GoWithAGraphThatIsMovedIntoAnother) {
  const Gpu gpu{cu};
  const AllocatingGraph made{gpu};
  CUgraph parent = new_graph(cu);
  CUgraphNode node = nullptr;
  CUgraphNodeParams parameters{.type = CU_GRAPH_NODE_TYPE_GRAPH};
  parameters.graph = {made.graph, CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE};
  SUCCEEDS(cu.cuGraphAddNode(&node, parent, nullptr, nullptr, 0, &parameters));
  ANSWERS(cu.cuGraphDestroy(made.graph), CUDA_ERROR_INVALID_VALUE);
  run(cu, instantiate(cu, parent));
  ANSWERS(gpu.read(made.address), 7);
  SUCCEEDS(cu.cuMemFree(made.address));
}

CONFORMANCE(MemoryNodes, CheckWhatTheyAreAskedFor) {
  const Gpu gpu{cu};
  const auto add = [&](auto change) {
    CUgraphNode node = nullptr;
    CUDA_MEM_ALLOC_NODE_PARAMS parameters = allocation_node_of(64);
    change(parameters, parameters.poolProps);
    return cu.cuGraphAddMemAllocNode(&node, new_graph(cu), nullptr, 0, &parameters);
  };
  ANSWERS(add([](auto& node, auto&) { node.bytesize = 0; }), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(add([](auto& node, auto&) { node.bytesize = std::size_t{1} << 42; }), CUDA_ERROR_OUT_OF_MEMORY);
  ANSWERS(add([](auto&, auto& pool) { pool.location.id = 99; }), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(add([](auto&, auto& pool) { pool.allocType = CU_MEM_ALLOCATION_TYPE_INVALID; }),
          CUDA_ERROR_INVALID_VALUE);
  ANSWERS(add([](auto&, auto& pool) { pool.location.type = CU_MEM_LOCATION_TYPE_HOST; }),
          CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(add([](auto&, auto& pool) { pool.handleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR; }),
          CUDA_ERROR_NOT_SUPPORTED);
}

CONFORMANCE(MemoryNodes, AreCapturedAndKeepTheirMemoryUntilATrim) {
  const Gpu gpu{cu};
  CUgraph graph = capture_on(cu, gpu.blocking, [&] {
    CUdeviceptr scratch = 0;
    ANSWERS(cu.cuMemFreeAsync(gpu.buffer, gpu.blocking), CUDA_ERROR_INVALID_VALUE);
    for (int round = 0; round < 2; ++round) {
      SUCCEEDS(cu.cuMemAllocAsync(&scratch, std::size_t{64} << 20, gpu.blocking));
      SUCCEEDS(cu.cuMemsetD32Async(scratch, 8, 1, gpu.blocking));
      SUCCEEDS(cu.cuMemcpyDtoDAsync(gpu.buffer, scratch, 4, gpu.blocking));
      SUCCEEDS(cu.cuMemFreeAsync(scratch, gpu.blocking));
    }
  });
  CUgraphExec executable = instantiate(cu, graph);
  ANSWERS(graph_mebibytes(cu, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT), 0);
  run(cu, executable);
  ANSWERS(gpu.read(gpu.buffer), 8);
  ANSWERS(graph_mebibytes(cu, CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT), 64);
  SUCCEEDS(cu.cuDeviceGraphMemTrim(0));
  ANSWERS(graph_mebibytes(cu, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT), 0);
  ANSWERS(graph_mebibytes(cu, CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH), 64);
  cuuint64_t zero = 0;
  ANSWERS(cu.cuDeviceSetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &zero),
          CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuDeviceSetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH, &zero));
  ANSWERS(graph_mebibytes(cu, CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH), 0);
  ANSWERS(graph_mebibytes(cu, CU_GRAPH_MEM_ATTR_USED_MEM_HIGH), 64);
  ANSWERS(cu.cuDeviceGraphMemTrim(99), CUDA_ERROR_INVALID_DEVICE);
}

}  // namespace
}  // namespace misfire::conformance
