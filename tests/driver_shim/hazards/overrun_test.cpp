// Accesses out of bounds that hardware does not notice.
#include "checked_gpu.h"

namespace misfire {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Overrun, OfSharedMemoryIsAFindingAndNoFault) {
  CheckedGpu gpu;
  gpu.run(".shared .align 4 .b8 tile[8]; ld.volatile.shared.u32 r, [tile+12]; st.u32 [a], 1;", gpu.buffer,
          gpu.one);
  EXPECT_THAT(gpu.findings(), ElementsAre(StartsWith("out-of-bounds")));
  EXPECT_THAT(gpu.fake.findings().at(0).message, HasSubstr("shared memory, which has 8 bytes"));
  EXPECT_EQ(gpu.read(gpu.buffer), 1U);
}

TEST(Overrun, OfGlobalMemoryFaultsUnlessItIsTolerated) {
  for (const bool is_tolerated : {false, true}) {
    CheckedGpu gpu{{.tolerate_overruns = is_tolerated}};
    gpu.run("ld.u32 r, [a+64]; st.u32 [a+4096], r; st.u32 [a], 1;", gpu.buffer, gpu.one);
    EXPECT_EQ(gpu.cu.cuCtxSynchronize(), is_tolerated ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT_THAT(gpu.findings(), ElementsAre("out-of-bounds: allocated cuMemAlloc, used cuLaunchKernel"));
  }
}

TEST(Overrun, ThatStraddlesTheEndReadsTheBytesBeforeIt) {
  CheckedGpu gpu{{.tolerate_overruns = true}};
  const CUdeviceptr tail = gpu.allocate(12);
  ok(gpu.cu.cuMemsetD32Async(tail, 7, 3, gpu.one));
  gpu.run(".reg .u32 x<4>; ld.v4.u32 {x0, x1, x2, x3}, [a]; add.u32 r, x1, x2; st.u32 [a], r;", tail,
          gpu.one);
  EXPECT_THAT(gpu.findings(), ElementsAre(StartsWith("out-of-bounds")));
  EXPECT_EQ(gpu.read(tail), 14U);
}

TEST(Overrun, PastTheGranuleOrIntoFreedMemoryStillFaults) {
  for (const bool is_freed : {false, true}) {
    CheckedGpu gpu{{.tolerate_overruns = true}};
    const CUdeviceptr last = gpu.allocate(64);
    if (is_freed) ok(gpu.cu.cuMemFree(last));
    gpu.run(kLoad, is_freed ? last : last + (2 << 20), gpu.one);
    EXPECT_EQ(gpu.cu.cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS) << is_freed;
  }
}

}  // namespace
}  // namespace misfire
