#include "memory_questions.h"

#include <array>

namespace misfire::conformance {
namespace {

constexpr std::int64_t kRefused = -kInvalid;

/// What tells the kinds of memory apart.
struct Traits {
  bool has_context;
  CUmemorytype type;
  bool is_the_hosts;
  bool syncs;
  bool is_managed;
  bool is_shareable;
  std::size_t range_bytes;
  std::size_t mapping_bytes;
  CUmemAccess_flags rights = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
};

void expect_traits(const Gpu& gpu, CUdeviceptr start, const Traits& traits) {
  const auto fact = [&](CUpointer_attribute attribute) { return pointer_fact(gpu.cu, attribute, start + 8); };
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_CONTEXT), traits.has_context ? address_of(gpu.context) : 0);
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_MEMORY_TYPE), traits.type);
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_DEVICE_POINTER), start + 8);
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_HOST_POINTER),
          traits.is_the_hosts ? static_cast<std::int64_t>(start + 8) : kRefused);
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_P2P_TOKENS), traits.type == CU_MEMORYTYPE_DEVICE ? 0 : kRefused);
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_SYNC_MEMOPS), traits.syncs);
  HOLDS(fact(CU_POINTER_ATTRIBUTE_BUFFER_ID) >
        pointer_fact(gpu.cu, CU_POINTER_ATTRIBUTE_BUFFER_ID, gpu.buffer));
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_IS_MANAGED), traits.is_managed);
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL), 0);
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE), traits.is_shareable);
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR), start);
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_RANGE_SIZE), traits.range_bytes);
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_MAPPED), 1);
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES), 0);
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE), traits.is_shareable);
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_ACCESS_FLAGS), traits.rights);
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_MAPPING_SIZE), traits.mapping_bytes);
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR), start);
  HOLDS(fact(CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID) > 0);
  ANSWERS(fact(CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE), traits.is_shareable);
}

/// As `pointer_fact`, from the call that takes many attributes.
std::int64_t lenient_fact(const Driver& cu, CUpointer_attribute attribute, CUdeviceptr address) {
  std::int64_t value[2] = {};
  void* output = value;
  const CUresult code = cu.cuPointerGetAttributes(1, &attribute, &output, address);
  return code == CUDA_SUCCESS ? value[0] : -std::int64_t{code};
}

CUresult make_synchronous(const Driver& cu, CUdeviceptr address) {
  const unsigned yes = 1;
  return cu.cuPointerSetAttribute(&yes, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address);
}

CONFORMANCE(Pointers, ToDeviceMemoryAreShareable) {
  const Gpu gpu{cu};
  expect_traits(gpu, gpu.allocate(5 * kMiB),
                {.has_context = true,
                 .type = CU_MEMORYTYPE_DEVICE,
                 .syncs = true,
                 .is_shareable = true,
                 .range_bytes = 5 * kMiB,
                 .mapping_bytes = 6 * kMiB});
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, gpu.buffer), 0);
  ANSWERS(pointer_fact(cu, static_cast<CUpointer_attribute>(0), gpu.buffer), kRefused);
  ANSWERS(lenient_fact(cu, static_cast<CUpointer_attribute>(0), gpu.buffer), kRefused);
  ANSWERS(lenient_fact(cu, CU_POINTER_ATTRIBUTE_P2P_TOKENS, gpu.buffer), kRefused);
  SUCCEEDS(cu.cuCtxPopCurrent(nullptr));
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, gpu.buffer), -CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(lenient_fact(cu, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, gpu.buffer), 0);
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, gpu.buffer), 3);
}

CONFORMANCE(Pointers, ToPinnedAndManagedMemoryAreTheHostsToo) {
  const Gpu gpu{cu};
  expect_traits(gpu, address_of(gpu.allocate_pinned(250)),
                {.has_context = true,
                 .type = CU_MEMORYTYPE_HOST,
                 .is_the_hosts = true,
                 .range_bytes = 1000,
                 .mapping_bytes = 2 * kMiB});
  expect_traits(gpu, allocate_managed(cu, 1000),
                {.has_context = true,
                 .type = CU_MEMORYTYPE_DEVICE,
                 .is_the_hosts = true,
                 .syncs = true,
                 .is_managed = true,
                 .range_bytes = 1000,
                 .mapping_bytes = 2 * kMiB});
  alignas(4096) std::array<char, 1000> own{};
  SUCCEEDS(cu.cuMemHostRegister(own.data(), own.size(), CU_MEMHOSTREGISTER_READ_ONLY));
  expect_traits(gpu, address_of(own.data()),
                {.has_context = true,
                 .type = CU_MEMORYTYPE_HOST,
                 .is_the_hosts = true,
                 .range_bytes = 1000,
                 .mapping_bytes = 4096,
                 .rights = CU_MEM_ACCESS_FLAGS_PROT_READ});
  SUCCEEDS(cu.cuMemHostUnregister(own.data()));
}

CONFORMANCE(Pointers, FromPoolsHaveNoContext) {
  const Gpu gpu{cu};
  CUmemoryPool pool = nullptr;
  CUdeviceptr address = allocate_in_order(cu, 1000, nullptr);
  expect_traits(
      gpu, address,
      {.type = CU_MEMORYTYPE_DEVICE, .syncs = true, .range_bytes = 1000, .mapping_bytes = 32 * kMiB});
  SUCCEEDS(cu.cuDeviceGetMemPool(&pool, 0));
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, address), address_of(pool));
  CUmemLocation device = kDevice0;
  SUCCEEDS(cu.cuMemGetDefaultMemPool(&pool, &device, CU_MEM_ALLOCATION_TYPE_MANAGED));
  SUCCEEDS(cu.cuMemAllocFromPoolAsync(&address, 1000, pool, nullptr));
  expect_traits(gpu, address,
                {.type = CU_MEMORYTYPE_DEVICE,
                 .is_the_hosts = true,
                 .syncs = true,
                 .is_managed = true,
                 .range_bytes = 1000,
                 .mapping_bytes = 32 * kMiB});
}

CONFORMANCE(Pointers, IntoMappingsGiveTheirReservation) {
  const Gpu gpu{cu};
  const Reserved space{cu};
  constexpr std::size_t kAll = 4 * Reserved::kPage;
  ANSWERS(lenient_fact(cu, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, space.page(1)), space.start);
  ANSWERS(lenient_fact(cu, CU_POINTER_ATTRIBUTE_RANGE_SIZE, space.page(1)), kAll);
  ANSWERS(lenient_fact(cu, CU_POINTER_ATTRIBUTE_MAPPED, space.page(1)), 0);
  SUCCEEDS(cu.cuMemMap(space.page(1), Reserved::kPage, 0, space.handle, 0));
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, space.page(1)), kRefused);
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, space.page(1)), 0);
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, space.page(1)), space.start);
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, space.page(1) + 8), space.page(1));
  ANSWERS(make_synchronous(cu, space.page(1)), CUDA_ERROR_NOT_SUPPORTED);
  space.map(0, space.handle);
  expect_traits(
      gpu, space.start,
      {.type = CU_MEMORYTYPE_DEVICE, .syncs = true, .range_bytes = kAll, .mapping_bytes = Reserved::kPage});
  const Reserved other{cu};
  other.map(0, other.create(Reserved::kPage, kHostNode0));
  expect_traits(gpu, other.start,
                {.type = CU_MEMORYTYPE_HOST, .range_bytes = kAll, .mapping_bytes = Reserved::kPage});
  SUCCEEDS(gpu.store(other.start, 4));
  ANSWERS(gpu.read(other.start), 4);
  ANSWERS(cu.cuMemFreeAsync(other.start, nullptr), kInvalid);
}

CONFORMANCE(Pointers, CanMakeSynchronousTransfersWait) {
  const Gpu gpu{cu};
  const CUdeviceptr address = gpu.allocate(64);
  const CUdeviceptr pinned = address_of(gpu.allocate_pinned(4));
  const unsigned yes = 1;
  ANSWERS(cu.cuPointerSetAttribute(&yes, CU_POINTER_ATTRIBUTE_IS_MANAGED, address), kInvalid);
  ANSWERS(cu.cuPointerSetAttribute(nullptr, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address), kInvalid);
  ANSWERS(make_synchronous(cu, address_of(&yes)), kInvalid);
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address), 0);
  SUCCEEDS(make_synchronous(cu, pinned + 8));
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, pinned), 1);
  SUCCEEDS(make_synchronous(cu, address));
  gpu.occupy(nullptr);
  SUCCEEDS(cu.cuMemsetD8(address, 0, 4));
  SUCCEEDS(cu.cuStreamQuery(nullptr));
  gpu.occupy(nullptr);
  SUCCEEDS(cu.cuMemcpyDtoD(gpu.buffer, address, 4));
  SUCCEEDS(cu.cuStreamQuery(nullptr));
}

}  // namespace
}  // namespace misfire::conformance
