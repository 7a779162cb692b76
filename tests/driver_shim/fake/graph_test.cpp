#include "fake_gpu.h"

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

TEST(Graph, RefusesMemoryAndConditionalNodesByName) {
  const FakeGpu gpu;
  CUstream stream = gpu.stream();
  CUgraph graph = nullptr;
  CUgraphNode node = nullptr;
  CUdeviceptr address = 0;
  CUgraphNodeParams conditional{.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
  ok(gpu.cu.cuGraphCreate(&graph, 0));
  EXPECT_EQ(gpu.cu.cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &conditional), CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_THAT(gpu.messages, Contains(HasSubstr("conditional nodes")));
  ok(gpu.cu.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  EXPECT_EQ(gpu.cu.cuMemAllocAsync(&address, 4, stream), CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_THAT(gpu.messages, Contains(HasSubstr("memory nodes")));
  EXPECT_EQ(gpu.cu.cuStreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

}  // namespace
}  // namespace misfire
