#include "fake_gpu.h"

namespace misfire {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Launches a kernel that takes one address, with a host function in its place, and waits for it.
CUresult run_stand_in(const FakeGpu& gpu, CUdeviceptr address, HostKernel stand_in) {
  gpu.fake.register_kernel("k", std::move(stand_in));
  ok(gpu.launch(gpu.kernel(".entry k(.param .u64 to) { ret; }", "k"), address));
  return gpu.cu.cuCtxSynchronize();
}

void store_two_words(KernelLaunch& launch) {
  std::ranges::fill(launch.write<unsigned>(launch.parameter<CUdeviceptr>(0), 2), 9U);
}

TEST(StandIn, RunsInTheKernelsPlace) {
  const FakeGpu gpu;
  const CUdeviceptr buffer = gpu.allocate(8);
  ok(run_stand_in(gpu, buffer, store_two_words));
  EXPECT_EQ(gpu.read(buffer + 4), 9U);
}

TEST(StandIn, FaultsTheDeviceOutsideItsAllocation) {
  const FakeGpu gpu;
  EXPECT_EQ(run_stand_in(gpu, gpu.allocate(4), store_two_words), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_THAT(gpu.messages, ElementsAre(HasSubstr("past the end of the 4-byte allocation")));
}

TEST(StandIn, FaultsTheDeviceOffItsAlignment) {
  const FakeGpu gpu;
  EXPECT_EQ(run_stand_in(gpu, gpu.allocate(16) + 1, store_two_words), CUDA_ERROR_MISALIGNED_ADDRESS);
}

TEST(StandIn, MustAgreeWithThePtxAboutParameters) {
  const FakeGpu gpu;
  EXPECT_EQ(run_stand_in(gpu, 0, [](KernelLaunch& launch) { (void)launch.parameter<int>(0); }),
            CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_THAT(gpu.messages, ElementsAre(HasSubstr("as 4 bytes, but its PTX declares 8")));
}

TEST(StandIn, ThatThrowsFaultsTheDevice) {
  const FakeGpu gpu;
  EXPECT_EQ(run_stand_in(gpu, 0, [](KernelLaunch&) { throw std::runtime_error{"no luck"}; }),
            CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_THAT(gpu.messages, ElementsAre(HasSubstr("no luck")));
}

}  // namespace
}  // namespace misfire
