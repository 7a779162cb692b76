// These answers follow NVIDIA's documentation; no machine with several devices has confirmed them.
#include "fake_gpu.h"

namespace misfire {
namespace {

constexpr std::size_t kGranule = std::size_t{2} << 20;
constexpr CUmemAccessDesc kOpenToSecond{{CU_MEM_LOCATION_TYPE_DEVICE, 1}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

/// Starts with the second device's context current, and `far` on the first device.
struct TwoDevices : testing::Test, FakeGpu {
  TwoDevices() : FakeGpu{{.devices = 2}} {
    ok(cu.cuCtxCreate(&second, nullptr, 0, 1));
    poke = kernel(R"(.visible .entry poke(.param .u64 p) {
      .reg .u64 %a; ld.param.u64 %a, [p]; st.global.u32 [%a], 7; ret; })",
                  "poke");
  }

  [[nodiscard]] CUresult poke_and_wait(CUdeviceptr address) const {
    ok(launch(poke, address));
    return cu.cuCtxSynchronize();
  }

  void expect_refusal_naming(CUdeviceptr address, const char* remedy) const {
    EXPECT_EQ(poke_and_wait(address), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT_THAT(messages, testing::ElementsAre(testing::HasSubstr(remedy)));
  }

  CUdeviceptr far = allocate(64);
  CUcontext second = nullptr;
  CUfunction poke = nullptr;
};

TEST_F(TwoDevices, AreLinked) {
  int linked = 0;
  int atomics = 0;
  ok(cu.cuDeviceCanAccessPeer(&linked, 1, 0));
  ok(cu.cuDeviceGetP2PAttribute(&atomics, CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED, 0, 1));
  EXPECT_EQ(linked + atomics, 2);
  EXPECT_EQ(cu.cuDeviceGetP2PAttribute(&linked, {}, 0, 1), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(TwoDevices, AKernelReachesAPeerOnlyWhileAccessIsEnabled) {
  ok(cu.cuCtxEnablePeerAccess(context, 0));
  EXPECT_EQ(cu.cuCtxEnablePeerAccess(context, 0), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  ok(poke_and_wait(far));
  EXPECT_EQ(read(far), 7);
  ok(cu.cuCtxDisablePeerAccess(context));
  CUdeviceptr seen = 0;
  EXPECT_EQ(cu.cuPointerGetAttribute(&seen, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, far),
            CUDA_ERROR_INVALID_VALUE);
  expect_refusal_naming(far, "cuCtxEnablePeerAccess");
}

TEST_F(TwoDevices, AccessGoesOneWay) {
  ok(cu.cuCtxPushCurrent(context));
  ok(cu.cuCtxEnablePeerAccess(second, 0));
  ok(cu.cuCtxPopCurrent(nullptr));
  expect_refusal_naming(far, "cuCtxEnablePeerAccess");
}

TEST_F(TwoDevices, AFreeWaitsForAPeersKernel) {
  ok(cu.cuCtxEnablePeerAccess(context, 0));
  ok(launch(poke, far));
  ok(cu.cuMemFree(far));
  EXPECT_EQ(cu.cuCtxSynchronize(), CUDA_SUCCESS);
}

TEST_F(TwoDevices, APeerCopyNeedsNoAccessAndComesBeforeLaterWorkOnBoth) {
  const CUdeviceptr near = allocate(64);
  ok(launch(poke, near));
  ok(cu.cuMemcpyPeer(far, context, near, second, 4));
  ok(cu.cuCtxSetCurrent(context));
  EXPECT_EQ(read(far), 7);
  ok(cu.cuCtxDestroy(second));
  EXPECT_EQ(cu.cuMemcpyPeer(far, context, far, second, 4), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_F(TwoDevices, APoolIgnoresPeerAccessAndHasItsOwn) {
  CUmemoryPool pool = nullptr;
  CUdeviceptr address = 0;
  ok(cu.cuDeviceGetDefaultMemPool(&pool, 0));
  ok(cu.cuMemAllocFromPoolAsync(&address, 64, pool, nullptr));
  ok(cu.cuMemPoolSetAccess(pool, &kOpenToSecond, 1));
  ok(poke_and_wait(address));
  const CUmemAccessDesc closed{kOpenToSecond.location, CU_MEM_ACCESS_FLAGS_PROT_NONE};
  ok(cu.cuMemPoolSetAccess(pool, &closed, 1));
  ok(cu.cuCtxEnablePeerAccess(context, 0));
  expect_refusal_naming(address, "cuMemPoolSetAccess");
}

TEST_F(TwoDevices, EachMappingHasItsOwnRights) {
  const CUmemAllocationProp on_first{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                     .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr start = 0;
  ok(cu.cuMemCreate(&handle, kGranule, &on_first, 0));
  ok(cu.cuMemAddressReserve(&start, 2 * kGranule, 0, 0, 0));
  ok(cu.cuMemMap(start, kGranule, 0, handle, 0));
  ok(cu.cuMemMap(start + kGranule, kGranule, 0, handle, 0));
  ok(cu.cuMemSetAccess(start, kGranule, &kOpenToSecond, 1));
  ok(poke_and_wait(start));
  expect_refusal_naming(start + kGranule, "cuMemSetAccess");
}

}  // namespace
}  // namespace misfire
