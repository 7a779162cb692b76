#include "gpu/conformance/graph_questions.h"

#include <atomic>
#include <chrono>
#include <thread>

namespace misfire::conformance {
namespace {

int node_attribute(const Driver& cu, CUgraphNode node, CUlaunchAttributeID id) {
  CUlaunchAttributeValue value{};
  SUCCEEDS(cu.cuGraphKernelNodeGetAttribute(node, id, &value));
  return value.priority;
}

/// For the attributes that are one number.
CUresult give_node_attribute(const Driver& cu, CUgraphNode node, CUlaunchAttributeID id, int number) {
  const CUlaunchAttributeValue value{.priority = number};
  return cu.cuGraphKernelNodeSetAttribute(node, id, &value);
}

CONFORMANCE(NodeParameters, DescribeACapturedCopyOrFillAsItsCallDid) {
  const Gpu gpu{cu};
  unsigned* pinned = gpu.allocate_pinned(4);
  CUgraph graph = capture_on(cu, gpu.blocking, [&] {
    SUCCEEDS(cu.cuMemcpyHtoDAsync(gpu.buffer, pinned, 16, gpu.blocking));
    SUCCEEDS(cu.cuMemcpyAsync(gpu.buffer, reinterpret_cast<CUdeviceptr>(pinned), 8, gpu.blocking));
    SUCCEEDS(cu.cuMemsetD2D32Async(gpu.buffer, 64, 3, 4, 2, gpu.blocking));
  });
  const std::vector<CUgraphNode> nodes = nodes_of(cu, graph);
  CUDA_MEMCPY3D copy{};
  CUDA_MEMSET_NODE_PARAMS fill{};
  SUCCEEDS(cu.cuGraphMemcpyNodeGetParams(nodes.at(0), &copy));
  HOLDS(copy.srcMemoryType == CU_MEMORYTYPE_HOST && copy.srcHost == pinned && copy.dstDevice == gpu.buffer);
  SUCCEEDS(cu.cuGraphMemcpyNodeGetParams(nodes.at(1), &copy));
  HOLDS(copy.srcMemoryType == CU_MEMORYTYPE_UNIFIED && copy.WidthInBytes == 8 && copy.Height == 1);
  ANSWERS(cu.cuGraphMemcpyNodeGetParams(nodes.at(2), &copy), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuGraphMemsetNodeGetParams(nodes.at(2), &fill));
  HOLDS(fill.pitch == 64 && fill.value == 3 && fill.elementSize == 4 && fill.width == 4 && fill.height == 2);
}

CONFORMANCE(NodeParameters, IncludeAKernelsAttributes) {
  const Gpu gpu{cu};
  CUgraph graph = capture_on(cu, gpu.blocking, [&] {
    SUCCEEDS(cu.cuLaunchCooperativeKernel(gpu.nothing, 1, 1, 1, 1, 1, 1, 0, gpu.blocking, nullptr));
  });
  CUgraphNode node = nodes_of(cu, graph).at(0);
  const CUDA_KERNEL_NODE_PARAMS huge{gpu.nothing, 100'000, 1, 1, 1024, 1, 1};
  ANSWERS(node_attribute(cu, node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE), 1);
  ANSWERS(cu.cuGraphKernelNodeSetParams(node, &huge), CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
  CUgraphExec executable = instantiate(cu, graph);
  CUgraphExecUpdateResultInfo info{};
  SUCCEEDS(give_node_attribute(cu, node, CU_LAUNCH_ATTRIBUTE_PRIORITY, -100));
  ANSWERS(node_attribute(cu, node, CU_LAUNCH_ATTRIBUTE_PRIORITY), -5);
  SUCCEEDS(cu.cuGraphExecUpdate(executable, graph, &info));
  SUCCEEDS(give_node_attribute(cu, node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 0));
  ANSWERS(cu.cuGraphExecUpdate(executable, graph, &info), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  ANSWERS(info.result, CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED);
  SUCCEEDS(cu.cuGraphKernelNodeSetParams(node, &huge));
  ANSWERS(give_node_attribute(cu, node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 1),
          CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
  ANSWERS(give_node_attribute(cu, node, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, 2), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(give_node_attribute(cu, node, CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY, 1),
          CUDA_ERROR_INVALID_VALUE);
  const CUlaunchAttributeValue clusters{.clusterDim = {3, 1, 1}};
  ANSWERS(cu.cuGraphKernelNodeSetAttribute(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &clusters),
          CUDA_ERROR_INVALID_CLUSTER_SIZE);
  CUgraphNode other = add_store(gpu, graph, gpu.buffer, 1);
  SUCCEEDS(cu.cuGraphKernelNodeCopyAttributes(other, node));
  ANSWERS(node_attribute(cu, other, CU_LAUNCH_ATTRIBUTE_PRIORITY), -5);
}

CONFORMANCE(NodeParameters, IncludeTheDataOfEdgesBetweenKernels) {
  const Gpu gpu{cu};
  CUgraph graph = new_graph(cu);
  CUgraphNode first = add_store(gpu, graph, gpu.buffer, 1);
  CUgraphNode second = add_store(gpu, graph, gpu.buffer + 4, 2);
  CUgraphNode empty = add_empty(cu, graph);
  CUgraphEdgeData data{CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 0, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
  ANSWERS(cu.cuGraphAddDependencies(graph, &first, &empty, &data, 1), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuGraphAddDependencies(graph, &first, &second, &data, 1));
  CUgraphNode found = nullptr;
  std::size_t count = 1;
  data = {};
  ANSWERS(cu.cuGraphNodeGetDependencies(second, &found, nullptr, &count), CUDA_ERROR_LOSSY_QUERY);
  count = 1;
  SUCCEEDS(cu.cuGraphNodeGetDependencies(second, &found, &data, &count));
  HOLDS(found == first && data.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC);
  run(cu, instantiate(cu, graph));
  ANSWERS(gpu.read(gpu.buffer + 4), 2);
}

CONFORMANCE(NodeParameters, GiveACapturedKernelThatMayStartEarlyAProgrammaticEdge) {
  const Gpu gpu{cu};
  CUlaunchAttribute early{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
  const auto two_kernels = [&](int may_start_early) {
    early.value.programmaticStreamSerializationAllowed = may_start_early;
    const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, gpu.blocking, &early, 1};
    return capture_on(cu, gpu.blocking, [&] {
      for (int launch = 0; launch < 2; ++launch)
        SUCCEEDS(cu.cuLaunchKernelEx(&config, gpu.nothing, nullptr, nullptr));
    });
  };
  CUgraph graph = two_kernels(1);
  CUgraphExecUpdateResultInfo info{};
  ANSWERS(cu.cuGraphExecUpdate(instantiate(cu, two_kernels(0)), graph, &info),
          CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  ANSWERS(info.result, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
  HOLDS(info.errorFromNode == nodes_of(cu, graph).at(0));
}

CONFORMANCE(UserObjects, EndWithTheLastGraphThatHoldsThem) {
  const Gpu gpu{cu};
  std::atomic<int> ends{0};
  const CUhostFn end = [](void* count) { ++*static_cast<std::atomic<int>*>(count); };
  CUuserObject object = nullptr;
  ANSWERS(cu.cuUserObjectCreate(&object, &ends, end, 0, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
          CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuUserObjectCreate(&object, &ends, end, 1, 0), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuUserObjectCreate(&object, &ends, end, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  CUgraph graph = new_graph(cu);
  CUgraph clone = nullptr;
  add_empty(cu, graph);
  SUCCEEDS(cu.cuUserObjectRetain(object, 1));
  SUCCEEDS(cu.cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
  SUCCEEDS(cu.cuGraphRetainUserObject(graph, object, 1, 0));
  SUCCEEDS(cu.cuGraphReleaseUserObject(graph, object, 1));
  SUCCEEDS(cu.cuUserObjectRelease(object, 1));
  SUCCEEDS(cu.cuGraphClone(&clone, graph));
  SUCCEEDS(cu.cuGraphDestroy(graph));
  CUgraphExec executable = instantiate(cu, clone);
  SUCCEEDS(cu.cuGraphDestroy(clone));
  run(cu, executable);
  ANSWERS(ends.load(), 0);
  SUCCEEDS(cu.cuGraphExecDestroy(executable));
  // A real driver calls the destructor on a thread of its own.
  for (int tries = 0; tries < 1000 && ends == 0; ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  ANSWERS(ends.load(), 1);
}

}  // namespace
}  // namespace misfire::conformance
