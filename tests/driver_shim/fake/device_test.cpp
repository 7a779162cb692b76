#include "fake_gpu.h"

#include <array>
#include <cstring>
#include <thread>

namespace misfire {
namespace {

TEST(Devices, HaveIdentitiesOfTheirOwn) {
  const FakeGpu gpu{{.devices = 2}};
  std::array<CUuuid, 2> uuids{};
  for (CUdevice ordinal = 0; CUuuid & uuid : uuids) {
    std::array<char, 16> bus{};
    CUdevice found = -1;
    ok(gpu.cu.cuDeviceGetUuid(&uuid, ordinal));
    ok(gpu.cu.cuDeviceGetPCIBusId(bus.data(), bus.size(), ordinal));
    ok(gpu.cu.cuDeviceGetByPCIBusId(&found, bus.data()));
    EXPECT_EQ(found, ordinal++);
  }
  EXPECT_NE(std::memcmp(uuids[0].bytes, uuids[1].bytes, sizeof(CUuuid)), 0);
}

TEST(Threads, KeepTheirContextWhileTheirVariablesAreDestroyed) {
  struct Closer {
    const FakeGpu* gpu = nullptr;
    CUresult* code = nullptr;
    ~Closer() { *code = gpu->cu.cuCtxSynchronize(); }
  };
  const FakeGpu gpu;
  CUresult code = CUDA_ERROR_UNKNOWN;
  std::thread{[&] {
    thread_local const Closer closer{&gpu, &code};
    ok(gpu.cu.cuCtxSetCurrent(gpu.context));
  }}.join();
  EXPECT_EQ(code, CUDA_SUCCESS);
}

}  // namespace
}  // namespace misfire
