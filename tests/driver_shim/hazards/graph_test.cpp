#include "checked_gpu.h"

namespace misfire {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

struct GraphMemoryHazards : testing::Test, CheckedGpu {
  /// Captures an allocation of a word, and then what `rest` queues on the stream `one`.
  CUgraphExec allocating(const std::function<void()>& rest, cuuint64_t flags = 0) {
    CUgraphExec executable = nullptr;
    ok(cu.cuStreamBeginCapture(one, CU_STREAM_CAPTURE_MODE_RELAXED));
    ok(cu.cuMemAllocAsync(&word, 4, one));
    rest();
    ok(cu.cuStreamEndCapture(one, &graph));
    ok(cu.cuGraphInstantiate(&executable, graph, flags));
    return executable;
  }

  CUgraph graph = nullptr;
  CUdeviceptr word = 0;
};

TEST_F(GraphMemoryHazards, LaunchesThatFollowEachOtherHaveNone) {
  CUgraphExec executable = allocating([&] {
    run(kStore, word, one);
    run(kCompute, word, one);
    ok(cu.cuMemFreeAsync(word, one));
  });
  for (CUstream on : {one, two, one}) ok(cu.cuGraphLaunch(executable, on));
  ok(cu.cuGraphExecDestroy(executable));
  ok(cu.cuGraphDestroy(graph));
  EXPECT_THAT(findings(), IsEmpty());
  EXPECT_EQ(fake.counts().allocations, 1U);
}

TEST_F(GraphMemoryHazards, AStreamMayUseAndFreeWhatEachLaunchLeaves) {
  CUgraphExec executable =
      allocating([&] { run(kStore, word, one); }, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
  for (int launch = 0; launch < 5; ++launch) {
    ok(cu.cuGraphLaunch(executable, one));
    run(kCompute, word, one);
    if (launch % 2 != 0) ok(cu.cuMemFreeAsync(word, one));
  }
  EXPECT_THAT(findings(), IsEmpty());
  EXPECT_EQ(fake.counts().allocations, 2U);
}

TEST_F(GraphMemoryHazards, AUseAfterTheGraphHasFreedItIsFound) {
  ok(cu.cuGraphLaunch(allocating([&] { ok(cu.cuMemFreeAsync(word, one)); }), one));
  run(kStore, word, one);
  EXPECT_THAT(
      findings(),
      ElementsAre("use-after-free: allocated cuMemAllocAsync, released cuMemFreeAsync, used cuLaunchKernel"));
}

TEST_F(GraphMemoryHazards, AUseBeforeAnyLaunchIsFound) {
  allocating([] {});
  run(kStore, word, one);
  EXPECT_THAT(findings(), ElementsAre("race: allocated cuMemAllocAsync, wrote cuLaunchKernel"));
}

TEST_F(GraphMemoryHazards, AStreamThatDoesNotWaitForTheLaunchRaces) {
  ok(cu.cuGraphLaunch(allocating([] {}), one));
  run(kStore, word, two);
  EXPECT_THAT(findings(), ElementsAre("race: allocated cuMemAllocAsync, wrote cuLaunchKernel"));
}

TEST_F(GraphMemoryHazards, ANewLaunchForgetsWhatTheLastOneWrote) {
  CUgraphExec executable = allocating([] {}, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
  ok(cu.cuGraphLaunch(executable, one));
  run(kStore, word, one);
  ok(cu.cuGraphLaunch(executable, one));
  run(kCompute, word, one);
  EXPECT_THAT(findings(), ElementsAre(StartsWith("uninitialized-read")));
}

TEST_F(GraphMemoryHazards, ASecondFreeIsFoundButOneBeforeAnyLaunchIsOnlyRefused) {
  CUgraphExec executable = allocating([] {});
  EXPECT_EQ(cu.cuMemFree(word), CUDA_ERROR_INVALID_VALUE);
  ok(cu.cuGraphLaunch(executable, one));
  EXPECT_THAT(findings(), IsEmpty());
  ok(cu.cuMemFree(word));
  EXPECT_EQ(cu.cuMemFree(word), CUDA_ERROR_INVALID_VALUE);
  EXPECT_THAT(findings(), ElementsAre(StartsWith("double-free")));
}

}  // namespace
}  // namespace misfire
