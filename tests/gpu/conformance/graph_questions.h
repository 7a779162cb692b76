// What the questions about graphs and captures share.
#pragma once

#include "harness.h"

#include <vector>

namespace misfire::conformance {

[[nodiscard]] inline CUstream new_stream(const Driver& cu, unsigned flags = CU_STREAM_NON_BLOCKING) {
  CUstream stream = nullptr;
  SUCCEEDS(cu.cuStreamCreate(&stream, flags));
  return stream;
}

[[nodiscard]] inline CUgraph new_graph(const Driver& cu) {
  CUgraph graph = nullptr;
  SUCCEEDS(cu.cuGraphCreate(&graph, 0));
  return graph;
}

inline CUgraphNode add_empty(const Driver& cu, CUgraph graph, CUgraphNode after = nullptr) {
  CUgraphNode node = nullptr;
  SUCCEEDS(cu.cuGraphAddEmptyNode(&node, graph, &after, after != nullptr ? 1 : 0));
  return node;
}

[[nodiscard]] inline std::vector<CUgraphNode> nodes_of(const Driver& cu, CUgraph graph) {
  std::size_t count = 0;
  SUCCEEDS(cu.cuGraphGetNodes(graph, nullptr, &count));
  std::vector<CUgraphNode> nodes(count);
  if (count != 0) SUCCEEDS(cu.cuGraphGetNodes(graph, nodes.data(), &count));
  return nodes;
}

[[nodiscard]] inline std::size_t count_edges(const Driver& cu, CUgraph graph) {
  std::size_t count = 0;
  SUCCEEDS(cu.cuGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
  return count;
}

[[nodiscard]] inline CUgraphNodeType type_of(const Driver& cu, CUgraphNode node) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  SUCCEEDS(cu.cuGraphNodeGetType(node, &type));
  return type;
}

[[nodiscard]] inline CUgraphExec instantiate(const Driver& cu, CUgraph graph) {
  CUgraphExec executable = nullptr;
  SUCCEEDS(cu.cuGraphInstantiate(&executable, graph, 0));
  return executable;
}

/// Launches on the legacy stream, and waits.
inline void run(const Driver& cu, CUgraphExec executable) {
  SUCCEEDS(cu.cuGraphLaunch(executable, nullptr));
  SUCCEEDS(cu.cuStreamSynchronize(nullptr));
}

[[nodiscard]] inline CUstreamCaptureStatus capture_status(const Driver& cu, CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  SUCCEEDS(cu.cuStreamIsCapturing(stream, &status));
  return status;
}

/// The parameters of a node that runs the kernel `store`.
struct StoreNode {
  StoreNode(const Gpu& gpu, CUdeviceptr address, unsigned word)
      : to{address}, value{word}, parameters{gpu.store_kernel, 1, 1, 1, 1, 1, 1, 0, arguments} {}
  StoreNode(const StoreNode&) = delete;
  StoreNode& operator=(const StoreNode&) = delete;
  ~StoreNode() = default;

  CUdeviceptr to;
  unsigned value;
  void* arguments[2] = {&to, &value};
  CUDA_KERNEL_NODE_PARAMS parameters;
};

inline CUgraphNode add_store(const Gpu& gpu, CUgraph graph, CUdeviceptr to, unsigned value,
                             CUgraphNode after = nullptr) {
  CUgraphNode node = nullptr;
  const StoreNode store{gpu, to, value};
  SUCCEEDS(gpu.cu.cuGraphAddKernelNode(&node, graph, &after, after != nullptr ? 1 : 0, &store.parameters));
  return node;
}

template <class Queue>
[[nodiscard]] CUgraph capture_on(const Driver& cu, CUstream stream, Queue queue) {
  CUgraph graph = nullptr;
  SUCCEEDS(cu.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  queue();
  SUCCEEDS(cu.cuStreamEndCapture(stream, &graph));
  return graph;
}

[[nodiscard]] inline CUDA_MEMCPY3D word_copy(CUdeviceptr to, CUdeviceptr from) {
  return {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
          .srcDevice = from,
          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
          .dstDevice = to,
          .WidthInBytes = 4,
          .Height = 1,
          .Depth = 1};
}

inline void count_call(void* counter) { ++*static_cast<int*>(counter); }

inline constexpr auto kGlobal = CU_STREAM_CAPTURE_MODE_GLOBAL;
inline constexpr auto kThreadLocal = CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
inline constexpr auto kRelaxed = CU_STREAM_CAPTURE_MODE_RELAXED;

}  // namespace misfire::conformance
