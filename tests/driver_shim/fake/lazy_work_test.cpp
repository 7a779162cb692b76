#include <future>

#include "fake_gpu.h"

namespace misfire {
namespace {

constexpr unsigned kUnwritten = 0xa5a5a5a5;

TEST(LazyWork, AMissingWaitIsWrongEveryTime) {
  const FakeGpu gpu;
  const CUdeviceptr buffer = gpu.allocate(4);
  CUstream stream = gpu.stream();
  ok(gpu.cu.cuMemsetD32Async(buffer, 7, 1, stream));
  EXPECT_EQ(gpu.read(buffer), kUnwritten);
  EXPECT_TRUE(gpu.fake.is_in_use(buffer, 4));

  ok(gpu.cu.cuStreamSynchronize(stream));
  EXPECT_FALSE(gpu.fake.is_in_use(buffer, 4));
  EXPECT_EQ(gpu.read(buffer), 7U);
}

TEST(LazyWork, AWaitRunsOnlyWhatItCovers) {
  const FakeGpu gpu;
  const CUdeviceptr buffer = gpu.allocate(8);
  CUstream stream = gpu.stream();
  CUevent event = nullptr;
  ok(gpu.cu.cuEventCreate(&event, 0));
  ok(gpu.cu.cuMemsetD32Async(buffer, 1, 1, stream));
  ok(gpu.cu.cuEventRecord(event, stream));
  ok(gpu.cu.cuMemsetD32Async(buffer + 4, 2, 1, stream));
  ok(gpu.cu.cuEventSynchronize(event));
  EXPECT_EQ(gpu.read(buffer), 1U);
  EXPECT_EQ(gpu.read(buffer + 4), kUnwritten);
}

TEST(LazyWork, AConsumerThatNothingOrdersRunsBeforeItsProducer) {
  const FakeGpu gpu;
  const CUdeviceptr buffer = gpu.allocate(8);
  ok(gpu.cu.cuMemsetD32Async(buffer, 1, 1, gpu.stream()));
  ok(gpu.cu.cuMemcpyDtoDAsync(buffer + 4, buffer, 4, gpu.stream()));
  ok(gpu.cu.cuCtxSynchronize());
  EXPECT_EQ(gpu.read(buffer + 4), kUnwritten);
}

TEST(LazyWork, PollingCompletesIt) {
  const FakeGpu gpu;
  CUstream stream = gpu.stream();
  ok(gpu.cu.cuMemsetD32Async(gpu.allocate(4), 1, 1, stream));
  EXPECT_EQ(gpu.cu.cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
  EXPECT_EQ(gpu.cu.cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
  EXPECT_EQ(gpu.cu.cuStreamQuery(stream), CUDA_SUCCESS);
}

TEST(LazyWork, AHostFunctionRunsThoughNothingWaits) {
  std::promise<void> ran;
  const FakeGpu gpu{{.host_function_grace = std::chrono::milliseconds{1}}};
  const CUhostFn announce = [](void* data) { static_cast<std::promise<void>*>(data)->set_value(); };
  ok(gpu.cu.cuLaunchHostFunc(nullptr, announce, &ran));
  EXPECT_EQ(ran.get_future().wait_for(std::chrono::minutes{1}), std::future_status::ready);
}

TEST(LazyWork, AFaultStaysInItsOwnFake) {
  const FakeGpu faulted;
  const FakeGpu other;
  ok(faulted.cu.cuMemsetD32Async(faulted.allocate(4), 1, 1, nullptr));
  faulted.cu.hooks().fault_device(CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(faulted.fake.counts().queued_work, 0U);
  EXPECT_EQ(faulted.cu.cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(other.cu.cuCtxSynchronize(), CUDA_SUCCESS);
}

}  // namespace
}  // namespace misfire
