// What a program leaves behind at its exit, and what it does after an error.
#include "checked_gpu.h"

namespace misfire {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> findings_at_exit(const CheckedGpu& gpu, bool has_succeeded = true) {
  gpu.fake.shut_down(has_succeeded);
  return gpu.findings_so_far();
}

TEST(Exit, JudgesWorkThatNothingWaitedFor) {
  CheckedGpu gpu;
  gpu.run(kStore, gpu.buffer, gpu.one);
  gpu.run(kStore, gpu.buffer, gpu.two);
  EXPECT_THAT(findings_at_exit(gpu), ElementsAre(testing::StartsWith("race: ")));
}

TEST(Exit, NeitherRunsHostFunctionsNorWaitsForAKernelThatSpins) {
  CheckedGpu gpu{{.host_function_grace = std::chrono::hours{1}}};
  bool has_run = false;
  ok(gpu.cu.cuLaunchHostFunc(
      gpu.one, [](void* flag) { *static_cast<bool*>(flag) = true; }, &has_run));
  gpu.run(".reg .pred q; spin: ld.volatile.u32 r, [a]; setp.eq.u32 q, r, 0; @q bra spin;", gpu.buffer,
          gpu.two);
  EXPECT_THAT(findings_at_exit(gpu), IsEmpty());
  EXPECT_FALSE(has_run);
}

TEST(Exit, WithSuccessSwallowsAFaultThatNoWaitMet) {
  const auto findings_with = [](bool waits, bool has_succeeded) {
    CheckedGpu gpu;
    gpu.run("trap;", 0, gpu.one);
    if (waits) {
      EXPECT_EQ(gpu.cu.cuStreamSynchronize(gpu.one), CUDA_ERROR_LAUNCH_FAILED);
    }
    return findings_at_exit(gpu, has_succeeded);
  };
  EXPECT_THAT(findings_with(false, true), ElementsAre("swallowed-error: queued cuLaunchKernel"));
  EXPECT_THAT(findings_with(true, true), IsEmpty());
  EXPECT_THAT(findings_with(false, false), IsEmpty());
}

class CaptureAfterError : public testing::Test {
 protected:
  CaptureAfterError() {
    ok(gpu.cu.cuStreamBeginCapture(gpu.one, CU_STREAM_CAPTURE_MODE_GLOBAL));
    EXPECT_EQ(gpu.failing("cuMemsetD8Async:error=unknown").cuMemsetD8Async(gpu.buffer, 0, 1, gpu.one),
              CUDA_ERROR_UNKNOWN);
  }

  CheckedGpu gpu;
};

TEST_F(CaptureAfterError, MayBeLeftToAFailingExit) { EXPECT_THAT(findings_at_exit(gpu, false), IsEmpty()); }

TEST_F(CaptureAfterError, MustEndInAProgramThatSucceeds) {
  EXPECT_THAT(findings_at_exit(gpu), ElementsAre("capture-left-open: began cuStreamBeginCapture"));
}

TEST_F(CaptureAfterError, MayRefuseACallOnTheWayToItsEnd) {
  CUgraph graph = nullptr;
  EXPECT_EQ(gpu.cu.cuStreamSynchronize(gpu.one), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  EXPECT_EQ(gpu.cu.cuStreamEndCapture(gpu.one, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  EXPECT_THAT(findings_at_exit(gpu), IsEmpty());
}

TEST_F(CaptureAfterError, IsFoundAtOnceWhenTheNextOneBegins) {
  EXPECT_EQ(gpu.cu.cuStreamBeginCapture(gpu.one, CU_STREAM_CAPTURE_MODE_GLOBAL), CUDA_ERROR_ILLEGAL_STATE);
  EXPECT_THAT(gpu.findings_so_far(),
              ElementsAre("capture-left-open: began cuStreamBeginCapture, refused cuStreamBeginCapture"));
}

TEST(ReservedAddresses, TakeNoCopyUntilTheyAreMappedAndOpened) {
  const CheckedGpu gpu;
  constexpr std::size_t kGranule = std::size_t{2} << 20;
  const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUdeviceptr start = 0;
  CUmemGenericAllocationHandle memory = 0;
  ok(gpu.cu.cuMemAddressReserve(&start, kGranule, 0, 0, 0));
  EXPECT_EQ(gpu.cu.cuMemcpyHtoD(start, &memory, 8), CUDA_ERROR_INVALID_VALUE);
  ok(gpu.cu.cuMemCreate(&memory, kGranule, &properties, 0));
  ok(gpu.cu.cuMemMap(start, kGranule, 0, memory, 0));
  EXPECT_EQ(gpu.cu.cuMemcpyHtoD(start, &memory, 8), CUDA_ERROR_INVALID_VALUE);
  EXPECT_THAT(gpu.findings(), ElementsAre("out-of-bounds: used cuMemcpyHtoD",
                                          "out-of-bounds: mapped cuMemMap, used cuMemcpyHtoD"));
}

}  // namespace
}  // namespace misfire
