#include "fake_gpu.h"

#include <unistd.h>

#include <fstream>
#include <set>

namespace misfire {
namespace {

constexpr std::size_t kMebibyte = std::size_t{1} << 20;
constexpr CUmemAllocationProp kOnDevice{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                        .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
constexpr const char* kMark = R"(.visible .entry mark(.param .u64 p) {
  .reg .u64 %a; ld.param.u64 %a, [p]; st.global.u32 [%a], 7; st.global.u32 [%a+4], 8; ret; })";

std::size_t free_memory(const FakeGpu& gpu) {
  std::size_t bytes = 0;
  ok(gpu.cu.cuMemGetInfo(&bytes, nullptr));
  return bytes;
}

std::size_t resident_bytes() {
  std::size_t pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages >> pages;
  return pages * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

/// Maps new physical memory, of which the mapping is then the only owner.
void map_new(const FakeGpu& gpu, CUdeviceptr start, std::size_t bytes) {
  const CUmemAccessDesc access{kOnDevice.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle handle = 0;
  ok(gpu.cu.cuMemCreate(&handle, bytes, &kOnDevice, 0));
  ok(gpu.cu.cuMemMap(start, bytes, 0, handle, 0));
  ok(gpu.cu.cuMemSetAccess(start, bytes, &access, 1));
  ok(gpu.cu.cuMemRelease(handle));
}

CUdeviceptr reserve_addresses(const FakeGpu& gpu, std::size_t bytes) {
  CUdeviceptr start = 0;
  ok(gpu.cu.cuMemAddressReserve(&start, bytes, 0, 0, 0));
  return start;
}

TEST(MemoryLimit, CountsPhysicalMemoryUntilItsLastMappingGoes) {
  const FakeGpu gpu{{.device_memory = 6 * kMebibyte}};
  const CUdeviceptr start = reserve_addresses(gpu, 64 * kMebibyte);
  CUmemGenericAllocationHandle handle = 0;
  map_new(gpu, start, 4 * kMebibyte);
  EXPECT_EQ(free_memory(gpu), 2 * kMebibyte);
  EXPECT_EQ(gpu.cu.cuMemCreate(&handle, 4 * kMebibyte, &kOnDevice, 0), CUDA_ERROR_OUT_OF_MEMORY);
  ok(gpu.cu.cuMemUnmap(start, 4 * kMebibyte));
  EXPECT_EQ(free_memory(gpu), 6 * kMebibyte);
}

TEST(MemoryLimit, LetsAPoolReuseWhatIsQueuedToBeFreed) {
  const FakeGpu gpu{{.device_memory = 4096}};
  CUdeviceptr address = 0;
  CUdeviceptr other = 0;
  for (int round = 0; round < 3; ++round) {
    ok(gpu.cu.cuMemAllocAsync(&address, 4096, nullptr));
    EXPECT_EQ(gpu.cu.cuMemAllocAsync(&other, 1, nullptr), CUDA_ERROR_OUT_OF_MEMORY);
    ok(gpu.cu.cuMemFreeAsync(address, nullptr));
  }
  EXPECT_EQ(free_memory(gpu), 0);
  EXPECT_EQ(gpu.fake.counts().allocations, 0);
  ok(gpu.cu.cuCtxSynchronize());
  EXPECT_EQ(free_memory(gpu), 4096);
}

TEST(MemoryLimit, TakesBackWhatAPoolKeepsUnused) {
  const FakeGpu gpu{{.device_memory = 64 * kMebibyte}};
  CUmemoryPool pool = nullptr;
  CUdeviceptr address = 0;
  std::uint64_t all = UINT64_MAX;
  ok(gpu.cu.cuDeviceGetMemPool(&pool, 0));
  ok(gpu.cu.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &all));
  ok(gpu.cu.cuMemAllocAsync(&address, 40 * kMebibyte, nullptr));
  ok(gpu.cu.cuMemFree(address));
  EXPECT_EQ(free_memory(gpu), 0);
  EXPECT_EQ(gpu.cu.cuMemAlloc(&address, 64 * kMebibyte), CUDA_SUCCESS);
}

TEST(MemoryLimit, LetsManagedMemoryExceedTheDeviceButNotTheHost) {
  const FakeGpu gpu{{.device_memory = 4096}};
  CUdeviceptr address = 0;
  ok(gpu.cu.cuMemAllocManaged(&address, kMebibyte, CU_MEM_ATTACH_GLOBAL));
  EXPECT_EQ(free_memory(gpu), 4096);
  EXPECT_EQ(gpu.cu.cuMemAllocManaged(&address, SIZE_MAX, CU_MEM_ATTACH_GLOBAL), CUDA_ERROR_OUT_OF_MEMORY);
}

TEST(MemoryLimit, ThatIsAbsurdStillRefusesAbsurdSizes) {
  const FakeGpu gpu{{.device_memory = UINT64_MAX}};
  CUdeviceptr address = 0;
  CUmemGenericAllocationHandle handle = 0;
  for (const std::size_t bytes : {std::size_t{1} << 63, SIZE_MAX << 21}) {
    EXPECT_EQ(gpu.cu.cuMemAlloc(&address, bytes), CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT_EQ(gpu.cu.cuMemAllocAsync(&address, bytes, nullptr), CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT_EQ(gpu.cu.cuMemCreate(&handle, bytes, &kOnDevice, 0), CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT_EQ(gpu.cu.cuMemAddressReserve(&address, 2 * kMebibyte, std::size_t{1} << 63, bytes, 0),
              CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT_EQ(gpu.cu.cuMemUnmap(reserve_addresses(gpu, 2 * kMebibyte), bytes), CUDA_ERROR_INVALID_VALUE);
  }
}

TEST(HostMemory, IsHardlyUsedBySixtyGigabytesOfEachKind) {
  constexpr std::size_t kBytes = 60'000 * kMebibyte;
  const FakeGpu gpu{{.device_memory = 3 * kBytes + 32 * kMebibyte}};
  const std::size_t before = resident_bytes();
  CUdeviceptr pooled = 0;
  CUdeviceptr managed = 0;
  const CUdeviceptr mapped = reserve_addresses(gpu, kBytes);
  map_new(gpu, mapped, kBytes);
  ok(gpu.cu.cuMemAllocAsync(&pooled, kBytes, nullptr));
  ok(gpu.cu.cuMemAllocManaged(&managed, kBytes, CU_MEM_ATTACH_GLOBAL));
  ok(gpu.cu.cuMemAdvise(managed, kBytes, CU_MEM_ADVISE_SET_READ_MOSTLY, kOnDevice.location));
  for (const CUdeviceptr start : {gpu.allocate(kBytes), mapped, pooled, managed}) {
    ok(gpu.cu.cuMemsetD32(start + kBytes - 4, 3, 1));
    EXPECT_EQ(gpu.read(start + kBytes - 4), 3);
  }
  // Sanitizers keep a few times the 16 MiB of the managed memory's pattern.
  EXPECT_LT(resident_bytes(), before + 128 * kMebibyte);
}

TEST(Mappings, CanBeSpannedByAKernel) {
  const FakeGpu gpu;
  const CUdeviceptr start = reserve_addresses(gpu, 4 * kMebibyte);
  const CUdeviceptr seam = start + 2 * kMebibyte;
  map_new(gpu, start, 2 * kMebibyte);
  map_new(gpu, seam, 2 * kMebibyte);
  ok(gpu.launch(gpu.kernel(kMark, "mark"), seam - 4));
  ok(gpu.cu.cuMemcpyDtoD(seam - 16, seam - 4, 8));
  EXPECT_EQ(gpu.read(seam - 16), 7);
  EXPECT_EQ(gpu.read(seam - 12), 8);
  EXPECT_EQ(gpu.read(seam), 8);
}

TEST(Mappings, ThatGoBeforeAKernelRunsFaultIt) {
  const FakeGpu gpu;
  const CUdeviceptr start = reserve_addresses(gpu, 2 * kMebibyte);
  map_new(gpu, start, 2 * kMebibyte);
  ok(gpu.launch(gpu.kernel(kMark, "mark"), start));
  ok(gpu.cu.cuMemUnmap(start, 2 * kMebibyte));
  EXPECT_EQ(gpu.cu.cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST(OrderedFree, OnAStreamThatDidNotWaitFaultsTheKernel) {
  const FakeGpu gpu;
  CUdeviceptr address = 0;
  ok(gpu.cu.cuMemAllocAsync(&address, 8, nullptr));
  ok(gpu.launch(gpu.kernel(kMark, "mark"), address));
  ok(gpu.cu.cuMemFreeAsync(address, gpu.stream()));
  EXPECT_EQ(gpu.cu.cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_THAT(gpu.messages, testing::ElementsAre(testing::HasSubstr("in freed memory")));
}

TEST(OrderedFree, InALoopKeepsOneAddressAndMakesNoFinding) {
  const FakeGpu gpu;
  CUfunction mark = gpu.kernel(kMark, "mark");
  std::set<CUdeviceptr> addresses;
  for (int round = 0; round < 100; ++round) {
    CUdeviceptr address = 0;
    ok(gpu.cu.cuMemAllocAsync(&address, 8, nullptr));
    ok(gpu.launch(mark, address));
    ok(gpu.cu.cuMemFreeAsync(address, nullptr));
    addresses.insert(address);
  }
  ok(gpu.cu.cuCtxSynchronize());
  EXPECT_EQ(addresses.size(), 1);
  EXPECT_THAT(gpu.fake.findings(), testing::IsEmpty());
}

TEST(OrderedFree, IsStillSeenByLateWorkOnceTheAddressIsTakenAgain) {
  const FakeGpu gpu;
  CUstream owner = gpu.stream();
  CUdeviceptr first = 0;
  CUdeviceptr second = 0;
  ok(gpu.cu.cuMemAllocAsync(&first, 8, owner));
  ok(gpu.cu.cuMemsetD8Async(first, 1, 8, gpu.stream()));
  ok(gpu.cu.cuMemFreeAsync(first, owner));
  ok(gpu.cu.cuMemAllocAsync(&second, 8, owner));
  ok(gpu.cu.cuCtxSynchronize());
  EXPECT_EQ(second, first);
  EXPECT_THAT(gpu.fake.findings(),
              testing::ElementsAre(testing::Field(&Finding::kind, FindingKind::use_after_free)));
}

}  // namespace
}  // namespace misfire
