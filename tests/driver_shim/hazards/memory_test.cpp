// What is and is not a finding about memory.
#include "checked_gpu.h"

namespace misfire {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

class Memory : public testing::Test, public CheckedGpu {};

CUdeviceptr address_of(const void* host) { return reinterpret_cast<CUdeviceptr>(host); }

TEST_F(Memory, ARaceShowsBothAccessesWithTheirSitesAndBytes) {
  run(kStore, buffer + 8, one);
  const int line = __LINE__ + 1;
  ok(cu.cuMemsetD8Async(buffer + 10, 0, 20, two));
  ASSERT_THAT(findings(),
              ElementsAre("race: allocated cuMemAlloc, wrote cuMemsetD8Async, wrote cuLaunchKernel"));
  const Finding finding = fake.findings().front();
  EXPECT_EQ(finding.message, "nothing orders two accesses to 2 bytes at offset 10 of an allocation of 64");
  EXPECT_EQ(finding.steps[1].site, "memory_test.cpp:" + std::to_string(line));
  EXPECT_EQ(finding.steps[2].detail, "k");
}

TEST_F(Memory, InterleavedRowsAreNoRace) {
  ok(cu.cuMemsetD2D8Async(buffer, 16, 1, 8, 4, one));
  ok(cu.cuMemsetD2D8Async(buffer + 8, 16, 2, 8, 4, two));
  EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Memory, AnUploadFromPageableMemoryMayStillBeUnderWay) {
  const unsigned word = 1;
  ok(cu.cuMemcpyHtoD(buffer, &word, sizeof word));
  run(kLoad, buffer, one);
  EXPECT_THAT(findings(), ElementsAre(StartsWith("race")));
}

TEST_F(Memory, BranchesOfAGraphRaceUnderTheCallsThatWereCaptured) {
  CUevent event = nullptr;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  ok(cu.cuEventCreate(&event, 0));
  ok(cu.cuStreamBeginCapture(one, CU_STREAM_CAPTURE_MODE_RELAXED));
  ok(cu.cuEventRecord(event, one));
  ok(cu.cuStreamWaitEvent(two, event, 0));
  ok(cu.cuMemsetD8Async(buffer, 1, 4, one));
  ok(cu.cuMemsetD32Async(buffer, 2, 1, two));
  ok(cu.cuEventRecord(event, two));
  ok(cu.cuStreamWaitEvent(one, event, 0));
  ok(cu.cuStreamEndCapture(one, &graph));
  ok(cu.cuGraphInstantiate(&executable, graph, 0));
  ok(cu.cuGraphLaunch(executable, one));
  EXPECT_THAT(findings(), ElementsAre(testing::AllOf(testing::HasSubstr("wrote cuMemsetD8Async"),
                                                     testing::HasSubstr("wrote cuMemsetD32Async"))));
}

TEST_F(Memory, AContextsEventOrdersWorkThatHasRunUnseen) {
  CUevent event = nullptr;
  ok(cu.cuEventCreate(&event, 0));
  run(kStore, buffer, one);
  ok(cu.cuCtxRecordEvent(context, event));
  ok(cu.cuCtxWaitEvent(context, event));
  run(kStore, buffer, two);
  EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Memory, TheHostMayWriteBesideWhatIsQueued) {
  unsigned* host = pinned();
  ok(cu.cuMemcpyHtoDAsync(buffer, host, 8, one));
  run(kLoad, address_of(host + 4), one);
  host[2] = host[5] = 7;
  EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Memory, TheHostMayNotWriteWhatAQueuedKernelReads) {
  unsigned* host = pinned();
  run(kLoad, address_of(host), one);
  host[0] = 7;
  EXPECT_THAT(findings(), ElementsAre("host-race: allocated cuMemAllocHost, queued cuLaunchKernel"));
}

TEST_F(Memory, TheHostMaySetAFlagThatAKernelPolls) {
  unsigned* host = pinned();
  run("ld.volatile.u32 r, [a];", address_of(host), one);
  host[0] = 7;
  EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Memory, RefillingStagingIsBlamedOnTheFirstCopyAlone) {
  unsigned* host = pinned();
  ok(cu.cuMemcpyHtoDAsync(buffer, host, 4, one));
  host[0] = 7;
  ok(cu.cuMemcpyAsync(buffer + 4, address_of(host), 4, one));
  EXPECT_THAT(findings(), ElementsAre("host-race: allocated cuMemAllocHost, queued cuMemcpyHtoDAsync"));
}

TEST_F(Memory, OrderedWorkMayWritePinnedMemoryThatLaterWorkReads) {
  for (const std::size_t bytes : {kBytes, std::size_t{8} << 20}) {
    unsigned* host = pinned(bytes);
    const CUdeviceptr device = allocate(bytes);
    ok(cu.cuMemcpyDtoHAsync(host, buffer, kBytes, one));
    ok(cu.cuLaunchHostFunc(
        one, [](void* words) { static_cast<unsigned*>(words)[1] = 7; }, host));
    ok(cu.cuMemcpyHtoDAsync(device, host, bytes, one));
    EXPECT_THAT(findings(), IsEmpty());
    EXPECT_EQ(read(device + 4), 7U);
  }
}

TEST_F(Memory, FreedMemoryIsKnownToCopiesAndKernels) {
  unsigned* host = pinned();
  ok(cu.cuMemFreeHost(host));
  ok(cu.cuMemcpyHtoD(buffer, host, 4));
  ok(cu.cuMemFree(buffer));
  EXPECT_NE(cu.cuMemsetD8(buffer + 1, 0, 1), CUDA_SUCCESS);
  run(kStore, buffer, one);
  EXPECT_THAT(findings(),
              ElementsAre("use-after-free: created cuMemAllocHost, released cuMemFreeHost, used cuMemcpyHtoD",
                          "use-after-free: created cuMemAlloc, released cuMemFree, used cuMemsetD8",
                          "use-after-free: allocated cuMemAlloc, released cuMemFree, used cuLaunchKernel"));
}

TEST_F(Memory, OnlyAFreeThatWaitsMayComeUnderQueuedWork) {
  run(kStore, buffer, one);
  ok(cu.cuMemFree(buffer));
  EXPECT_THAT(findings_so_far(), IsEmpty());
  CUdeviceptr pooled = 0;
  ok(cu.cuMemAllocAsync(&pooled, 4, one));
  ok(cu.cuMemsetD8Async(pooled, 0, 4, one));
  ok(cu.cuMemFree(pooled));
  EXPECT_THAT(
      findings(),
      ElementsAre("use-after-free: allocated cuMemAllocAsync, released cuMemFree, used cuMemsetD8Async"));
}

TEST_F(Memory, AnotherStreamMustFollowAStreamOrderedAllocation) {
  run(kStore, buffer, one);
  CUdeviceptr pooled = 0;
  ok(cu.cuMemAllocAsync(&pooled, 4, one));
  run(kStore, pooled, two);
  EXPECT_THAT(findings(), ElementsAre("race: allocated cuMemAllocAsync, wrote cuLaunchKernel"));
}

TEST_F(Memory, AnEventOrdersAStreamOrderedAllocation) {
  run(kStore, buffer, one);
  CUdeviceptr pooled = 0;
  CUevent allocated = nullptr;
  ok(cu.cuMemAllocAsync(&pooled, 4, one));
  ok(cu.cuEventCreate(&allocated, 0));
  ok(cu.cuEventRecord(allocated, one));
  ok(cu.cuStreamWaitEvent(two, allocated, 0));
  run(kStore, pooled, two);
  EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Memory, ACopyMayNotLeaveItsAllocation) {
  EXPECT_NE(cu.cuMemsetD8(buffer + 60, 0, 5), CUDA_SUCCESS);
  EXPECT_THAT(findings(), ElementsAre("out-of-bounds: allocated cuMemAlloc, used cuMemsetD8"));
}

TEST_F(Memory, UnwrittenBytesMayBeCopiedAndStayUnwritten) {
  const CUdeviceptr fresh = allocate(kBytes);
  ok(cu.cuMemsetD8Async(fresh, 0, 4, one));
  ok(cu.cuMemcpyDtoDAsync(buffer, fresh, 8, one));
  run("ld.u32 r, [a+4]; st.u32 [a+8], r;", buffer, one);
  run(kCompute, buffer, one);
  EXPECT_THAT(findings(), IsEmpty());
  run(kCompute, buffer + 4, one);
  EXPECT_THAT(findings(), ElementsAre("uninitialized-read: allocated cuMemAlloc, read cuLaunchKernel"));
}

TEST_F(Memory, APoolMayTakeBackABlockBesideOneInUse) {
  run(kStore, buffer + 32, one);
  cu.hooks().block_returned({buffer, 32});
  EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Memory, APoolMayNotTakeBackABlockInUse) {
  run(kStore, buffer + 32, one);
  cu.hooks().block_returned({buffer + 32, 32});
  cu.hooks().block_taken({buffer + 32, 32});
  EXPECT_THAT(findings(),
              ElementsAre("use-after-free: allocated cuMemAlloc, released to a pool, used cuLaunchKernel"));
}

TEST_F(Memory, ABlockThatWentBackInStreamOrderIsThatStreamsAlone) {
  run(kStore, buffer, one);
  cu.hooks().block_returned({buffer, kBytes, one});
  cu.hooks().block_taken({buffer, kBytes, one});
  run(kStore, buffer, one);
  EXPECT_THAT(findings(), IsEmpty());
  run(kStore, buffer, two);
  cu.hooks().block_returned({buffer, kBytes, one});
  EXPECT_THAT(findings_so_far(), ElementsAre(StartsWith("use-after-free")));
}

TEST_F(Memory, ABlockMayNotBeUsedOrReturnedWhileItsPoolHasIt) {
  cu.hooks().block_returned({buffer, kBytes});
  run(kLoad, buffer, one);
  EXPECT_THAT(findings(), ElementsAre(StartsWith("use-after-free")));
  cu.hooks().block_returned({buffer, kBytes});
  EXPECT_THAT(findings(), ElementsAre(testing::_, StartsWith("double-free")));
}

TEST_F(Memory, APinnedBlockThatGoesBackTooSoonIsAHostRace) {
  unsigned* host = pinned();
  ok(cu.cuMemcpyHtoDAsync(buffer, host, 8, one));
  cu.hooks().block_returned({address_of(host), 8});
  EXPECT_THAT(findings(),
              ElementsAre("host-race: allocated cuMemAllocHost, released to a pool, used cuMemcpyHtoDAsync"));
}

}  // namespace
}  // namespace misfire
