#include "fake_gpu.h"

namespace misfire {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Refusal, AnUnmodelledCallIsNamed) {
  const FakeGpu gpu;
  EXPECT_EQ(gpu.cu.cuDestroyExternalMemory(nullptr), CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_THAT(gpu.messages, ElementsAre(HasSubstr("does not model cuDestroyExternalMemory")));
}

TEST(Refusal, AnOldDriverLacksNewEntryPoints) {
  const FakeDriver fake{{.driver_version = 11080}};
  unsigned long long id = 0;
  const CUresult code = fake.driver().cuCtxGetId(nullptr, &id);
  EXPECT_EQ(code, CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER);
  EXPECT_THAT(fake.driver().hooks().explain(Entry::cuCtxGetId, code), HasSubstr("CUDA 12.0 or later"));
}

TEST(Refusal, WithNoDeviceTheDriverDoesNotStart) {
  EXPECT_EQ(FakeDriver{{.devices = 0}}.driver().cuInit(0), CUDA_ERROR_NO_DEVICE);
}

TEST(Refusal, MemoryRunsOutAtTheLimitAndComesBack) {
  const FakeGpu gpu{{.device_memory = 4096}};
  const CUdeviceptr first = gpu.allocate(4096);
  CUdeviceptr second = 0;
  EXPECT_EQ(gpu.cu.cuMemAlloc(&second, 1), CUDA_ERROR_OUT_OF_MEMORY);
  ok(gpu.cu.cuMemFree(first));
  EXPECT_NE(gpu.allocate(4096), first) << "a stale address must stay recognisable";
}

TEST(Refusal, AStaleHandleIsExplained) {
  const FakeGpu gpu;
  CUstream stream = gpu.stream();
  ok(gpu.cu.cuStreamDestroy(stream));
  EXPECT_NE(gpu.stream(), stream);
  const CUresult code = gpu.cu.cuStreamQuery(stream);
  EXPECT_EQ(code, CUDA_ERROR_INVALID_HANDLE);
  EXPECT_THAT(gpu.cu.hooks().explain(Entry::cuStreamQuery, code), HasSubstr("no longer exists"));
}

}  // namespace
}  // namespace misfire
