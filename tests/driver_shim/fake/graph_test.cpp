#include "fake_gpu.h"

#include <unistd.h>

#include <fstream>

namespace misfire {
namespace {

using testing::Contains;
using testing::HasSubstr;

template <class Queue>
CUgraphExec captured(const FakeGpu& gpu, CUstream stream, Queue queue) {
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  ok(gpu.cu.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  queue();
  ok(gpu.cu.cuStreamEndCapture(stream, &graph));
  ok(gpu.cu.cuGraphInstantiate(&executable, graph, 0));
  return executable;
}

TEST(Graph, AConsumerOvertakesAProducerOnAnotherBranch) {
  const FakeGpu gpu;
  const CUdeviceptr words = gpu.allocate(8);
  CUstream origin = gpu.stream();
  CUstream branch = gpu.stream();
  CUevent event = nullptr;
  ok(gpu.cu.cuEventCreate(&event, 0));
  CUgraphExec executable = captured(gpu, origin, [&] {
    ok(gpu.cu.cuMemsetD32Async(words, 1, 2, origin));
    ok(gpu.cu.cuEventRecord(event, origin));
    ok(gpu.cu.cuStreamWaitEvent(branch, event, 0));
    ok(gpu.cu.cuMemsetD32Async(words, 2, 1, origin));
    ok(gpu.cu.cuMemcpyDtoDAsync(words + 4, words, 4, branch));
    ok(gpu.cu.cuEventRecord(event, branch));
    ok(gpu.cu.cuStreamWaitEvent(origin, event, 0));
  });
  ok(gpu.cu.cuGraphLaunch(executable, origin));
  EXPECT_TRUE(gpu.fake.is_in_use(words, 4));
  ok(gpu.cu.cuStreamSynchronize(origin));
  EXPECT_EQ(gpu.fake.counts().queued_work, 0U);
  EXPECT_EQ(gpu.read(words), 2U);
  EXPECT_EQ(gpu.read(words + 4), 1U);
}

TEST(Graph, FaultsOnceItsMemoryIsFreed) {
  const FakeGpu gpu;
  const CUdeviceptr word = gpu.allocate(4);
  CUstream stream = gpu.stream();
  CUgraphExec executable = captured(gpu, stream, [&] { ok(gpu.cu.cuMemsetD32Async(word, 1, 1, stream)); });
  ok(gpu.cu.cuMemFree(word));
  ok(gpu.cu.cuGraphLaunch(executable, stream));
  EXPECT_EQ(gpu.cu.cuStreamSynchronize(stream), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_THAT(gpu.messages, Contains(HasSubstr("was freed")));
}

TEST(Graph, RefusesSemaphoresAndEndlessNestingByName) {
  const FakeGpu gpu;
  CUgraph graph = nullptr;
  CUgraphNode node = nullptr;
  CUgraphNodeParams parameters{.type = CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT};
  ok(gpu.cu.cuGraphCreate(&graph, 0));
  EXPECT_EQ(gpu.cu.cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters), CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_THAT(gpu.messages, Contains(HasSubstr("external semaphores")));

  parameters.type = CU_GRAPH_NODE_TYPE_GRAPH;
  for (int depth = 1; depth <= 129; ++depth) {
    parameters.graph = {graph, CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE};
    ok(gpu.cu.cuGraphCreate(&graph, 0));
    EXPECT_EQ(gpu.cu.cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters),
              depth <= 128 ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED);
  }
  EXPECT_THAT(gpu.messages, Contains(HasSubstr("nested more than 128 deep")));
}

TEST(Graph, SharesItsMemoryWithOtherGraphsUntilATrim) {
  constexpr std::size_t kBytes = std::size_t{64} << 20;
  const FakeGpu gpu{{.device_memory = kBytes + kBytes / 2}};
  CUstream stream = gpu.stream();
  CUdeviceptr address = 0;
  const auto scratch = [&] {
    ok(gpu.cu.cuMemAllocAsync(&address, kBytes, stream));
    ok(gpu.cu.cuMemFreeAsync(address, stream));
  };
  CUgraphExec twice = captured(gpu, stream, [&] {
    scratch();
    scratch();
  });
  ok(gpu.cu.cuGraphLaunch(twice, stream));
  ok(gpu.cu.cuGraphLaunch(captured(gpu, stream, scratch), stream));
  ok(gpu.cu.cuStreamSynchronize(stream));
  ok(gpu.cu.cuDeviceGraphMemTrim(0));
  ok(gpu.cu.cuMemAlloc(&address, kBytes));
  EXPECT_EQ(gpu.cu.cuGraphLaunch(twice, stream), CUDA_ERROR_OUT_OF_MEMORY);
  ok(gpu.cu.cuMemFree(address));
  ok(gpu.cu.cuGraphLaunch(twice, stream));
}

TEST(Graph, KeepsAUserObjectUntilItsLaunchHasRun) {
  const FakeGpu gpu;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  CUuserObject object = nullptr;
  int ends = 0;
  ok(gpu.cu.cuGraphCreate(&graph, 0));
  ok(gpu.cu.cuUserObjectCreate(
      &object, &ends, [](void* count) { ++*static_cast<int*>(count); }, 1,
      CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  ok(gpu.cu.cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
  ok(gpu.cu.cuGraphInstantiate(&executable, graph, 0));
  ok(gpu.cu.cuGraphLaunch(executable, nullptr));
  ok(gpu.cu.cuGraphExecDestroy(executable));
  ok(gpu.cu.cuGraphDestroy(graph));
  EXPECT_EQ(ends, 0);
  ok(gpu.cu.cuCtxSynchronize());
  EXPECT_EQ(ends, 1);
}

TEST(Graph, ReportsAReferenceThatItGivesUpAndDoesNotOwn) {
  const FakeGpu gpu;
  CUgraph graph = nullptr;
  CUuserObject object = nullptr;
  ok(gpu.cu.cuGraphCreate(&graph, 0));
  ok(gpu.cu.cuUserObjectCreate(
      &object, nullptr, [](void*) {}, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  ok(gpu.cu.cuGraphReleaseUserObject(graph, object, 1));
  EXPECT_THAT(gpu.fake.findings(),
              testing::ElementsAre(testing::Field(&Finding::kind, FindingKind::double_free)));
}

TEST(Graph, IsDrawnWithItsEdgesAndItsChildGraphs) {
  const FakeGpu gpu;
  CUgraph child = nullptr;
  CUgraph parent = nullptr;
  CUgraphNode node = nullptr;
  CUgraphNode later = nullptr;
  const CUDA_MEMSET_NODE_PARAMS fill{gpu.allocate(12), 0, 1, 4, 3, 1};
  ok(gpu.cu.cuGraphCreate(&child, 0));
  ok(gpu.cu.cuGraphCreate(&parent, 0));
  ok(gpu.cu.cuGraphAddMemsetNode(&node, child, nullptr, 0, &fill, gpu.context));
  ok(gpu.cu.cuGraphAddEmptyNode(&node, parent, nullptr, 0));
  ok(gpu.cu.cuGraphAddChildGraphNode(&later, parent, &node, 1, child));
  const std::string path = testing::TempDir() + "misfire-graph-" + std::to_string(getpid());
  ok(gpu.cu.cuGraphDebugDotPrint(parent, path.c_str(), 0));
  std::string drawing;
  std::getline(std::ifstream{path}, drawing, '\0');
  std::remove(path.c_str());
  EXPECT_THAT(drawing, testing::ContainsRegex("^digraph.*EMPTY.*GRAPH.* -> .*subgraph.*MEMSET..12 bytes"));
}

}  // namespace
}  // namespace misfire
