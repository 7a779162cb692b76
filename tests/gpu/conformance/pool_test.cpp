#include "memory_questions.h"

namespace misfire::conformance {
namespace {

constexpr auto kUsed = CU_MEMPOOL_ATTR_USED_MEM_CURRENT;
constexpr auto kMostUsed = CU_MEMPOOL_ATTR_USED_MEM_HIGH;
constexpr auto kReserved = CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT;
constexpr auto kMostReserved = CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH;
constexpr auto kThreshold = CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
constexpr auto kPinnedType = CU_MEM_ALLOCATION_TYPE_PINNED;

CUresult create_pool(const Driver& cu, CUmemPoolProps properties) {
  CUmemoryPool pool = nullptr;
  return cu.cuMemPoolCreate(&pool, &properties);
}

struct OwnPool {
  explicit OwnPool(const Driver& driver, CUmemLocation where = kDevice0, std::size_t most = 0) : cu{driver} {
    const CUmemPoolProps properties{.allocType = kPinnedType, .location = where, .maxSize = most};
    SUCCEEDS(cu.cuMemPoolCreate(&handle, &properties));
  }

  [[nodiscard]] std::uint64_t get(CUmemPool_attribute attribute) const {
    std::uint64_t value = 0;
    SUCCEEDS(cu.cuMemPoolGetAttribute(handle, attribute, &value));
    return value;
  }

  [[nodiscard]] CUresult set(CUmemPool_attribute attribute, std::uint64_t value) const {
    return cu.cuMemPoolSetAttribute(handle, attribute, &value);
  }

  [[nodiscard]] CUdeviceptr take(std::size_t bytes, CUstream stream = nullptr) const {
    CUdeviceptr address = 0;
    SUCCEEDS(cu.cuMemAllocFromPoolAsync(&address, bytes, handle, stream));
    return address;
  }

  [[nodiscard]] std::int64_t access(CUmemLocation who) const {
    CUmemAccess_flags flags{};
    const CUresult code = cu.cuMemPoolGetAccess(&flags, handle, &who);
    return code == CUDA_SUCCESS ? std::int64_t{flags} : -std::int64_t{code};
  }

  [[nodiscard]] CUresult allow(CUmemLocation who, CUmemAccess_flags flags) const {
    const CUmemAccessDesc wanted{who, flags};
    return cu.cuMemPoolSetAccess(handle, &wanted, 1);
  }

  const Driver& cu;
  CUmemoryPool handle = nullptr;
};

CONFORMANCE(OrderedMemory, ChecksItsArguments) {
  const Gpu gpu{cu};
  CUdeviceptr address = 1;
  SUCCEEDS(cu.cuMemAllocAsync(&address, 0, gpu.blocking));
  ANSWERS(address, 0);
  ANSWERS(cu.cuMemAllocAsync(nullptr, 16, gpu.blocking), kInvalid);
  ANSWERS(cu.cuMemAllocFromPoolAsync(&address, 16, nullptr, gpu.blocking), kInvalid);
  SUCCEEDS(cu.cuMemFreeAsync(0, gpu.blocking));
  ANSWERS(cu.cuMemFreeAsync(address_of(&address), gpu.blocking), kInvalid);
  ANSWERS(cu.cuMemFreeAsync(address_of(gpu.allocate_pinned(4)), gpu.blocking), kInvalid);
  address = allocate_in_order(cu, 100, gpu.blocking);
  ANSWERS(address % 256, 0);
  ANSWERS(cu.cuMemcpyDtoDAsync(address, gpu.buffer, 101, gpu.blocking), kInvalid);
  ANSWERS(cu.cuMemFreeHost(words_at(address)), kInvalid);
  ANSWERS(cu.cuMemFreeAsync(address + 8, gpu.blocking), kInvalid);
  SUCCEEDS(cu.cuMemFreeAsync(address, gpu.blocking));
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(cu.cuMemFreeAsync(address, gpu.blocking), kInvalid);
  SUCCEEDS(cu.cuCtxPopCurrent(nullptr));
  ANSWERS(cu.cuMemAllocAsync(&address, 16, nullptr), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuMemFreeAsync(0, nullptr), CUDA_ERROR_INVALID_CONTEXT);
  SUCCEEDS(cu.cuMemAllocAsync(&address, 16, gpu.blocking));
  SUCCEEDS(cu.cuMemFreeAsync(address, gpu.blocking));
}

CONFORMANCE(OrderedMemory, IsFreedInItsStreamsTurn) {
  const Gpu gpu{cu};
  const CUdeviceptr address = allocate_in_order(cu, 64, gpu.blocking);
  gpu.occupy(gpu.blocking);
  SUCCEEDS(gpu.store(address, 4, gpu.blocking));
  SUCCEEDS(cu.cuMemcpyDtoDAsync(gpu.buffer, address, 4, gpu.blocking));
  SUCCEEDS(cu.cuMemFreeAsync(address, gpu.blocking));
  ANSWERS(cu.cuStreamQuery(gpu.blocking), CUDA_ERROR_NOT_READY);
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address), -1);
  ANSWERS(cu.cuMemsetD8Async(address, 0, 4, gpu.non_blocking), kInvalid);
  ANSWERS(cu.cuMemFreeAsync(address, gpu.blocking), kInvalid);
  ANSWERS(cu.cuMemFree(address), kInvalid);
  ANSWERS(gpu.read(gpu.buffer), 4);
}

CONFORMANCE(OrderedMemory, MixesWithPlainCalls) {
  const Gpu gpu{cu};
  const CUdeviceptr ordered = allocate_in_order(cu, 64, gpu.non_blocking);
  const CUdeviceptr plain = gpu.allocate(64);
  SUCCEEDS(cu.cuCtxSynchronize());
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(cu.cuMemFree(ordered));
  ANSWERS(cu.cuStreamQuery(gpu.non_blocking), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuCtxSynchronize());
  gpu.occupy(gpu.non_blocking);
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuMemFreeAsync(plain, gpu.blocking));
  ANSWERS(cu.cuStreamQuery(gpu.blocking), CUDA_ERROR_NOT_READY);
  ANSWERS(cu.cuStreamQuery(gpu.non_blocking), CUDA_ERROR_NOT_READY);
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, plain), CU_MEMORYTYPE_DEVICE);
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(cu.cuMemFree(plain), kInvalid);
}

CONFORMANCE(OrderedMemory, OutlivesItsContextAndItsPool) {
  const Gpu other{cu};
  const Gpu gpu{cu};
  const OwnPool pool{cu};
  const CUdeviceptr address = pool.take(64);
  SUCCEEDS(gpu.store(address, 5));
  SUCCEEDS(cu.cuCtxSynchronize());
  SUCCEEDS(cu.cuCtxDestroy(gpu.context));
  ANSWERS(other.read(address), 5);
  SUCCEEDS(cu.cuMemPoolDestroy(pool.handle));
  ANSWERS(other.read(address), 5);
  SUCCEEDS(cu.cuMemFreeAsync(address, nullptr));
  SUCCEEDS(cu.cuCtxSynchronize());
}

CONFORMANCE(Pools, EachDeviceHasADefaultAndACurrentOne) {
  SUCCEEDS(cu.cuInit(0));
  CUmemoryPool initial = nullptr;
  CUmemoryPool current = nullptr;
  CUmemLocation device = kDevice0;
  CUmemLocation missing = kNoSuchDevice;
  SUCCEEDS(cu.cuDeviceGetDefaultMemPool(&initial, 0));
  SUCCEEDS(cu.cuDeviceGetMemPool(&current, 0));
  HOLDS(current == initial);
  SUCCEEDS(cu.cuMemGetDefaultMemPool(&current, &device, kPinnedType));
  HOLDS(current == initial);
  ANSWERS(cu.cuDeviceGetDefaultMemPool(nullptr, 0), kInvalid);
  ANSWERS(cu.cuDeviceGetDefaultMemPool(&current, 99), CUDA_ERROR_INVALID_DEVICE);
  ANSWERS(cu.cuDeviceGetMemPool(&current, 99), kInvalid);
  ANSWERS(cu.cuMemGetMemPool(&current, &missing, kPinnedType), kInvalid);
  ANSWERS(cu.cuMemGetDefaultMemPool(&current, &missing, kPinnedType), kInvalid);
  ANSWERS(cu.cuMemGetMemPool(&current, &device, CU_MEM_ALLOCATION_TYPE_INVALID), kInvalid);
  ANSWERS(cu.cuMemPoolDestroy(initial), kInvalid);
  ANSWERS(cu.cuMemPoolDestroy(nullptr), kInvalid);
  ANSWERS(cu.cuDeviceSetMemPool(0, nullptr), kInvalid);
  ANSWERS(cu.cuDeviceSetMemPool(99, initial), kInvalid);

  const OwnPool pool{cu};
  const OwnPool on_host{cu, kHostNode0};
  ANSWERS(cu.cuDeviceSetMemPool(0, on_host.handle), kInvalid);
  SUCCEEDS(cu.cuDeviceSetMemPool(0, pool.handle));
  SUCCEEDS(cu.cuMemGetMemPool(&current, &device, kPinnedType));
  HOLDS(current == pool.handle);
  const Gpu gpu{cu};
  const CUdeviceptr address = allocate_in_order(cu, 64, nullptr);
  ANSWERS(pool.get(kUsed), 64);
  SUCCEEDS(cu.cuMemFreeAsync(address, nullptr));
  SUCCEEDS(cu.cuMemSetMemPool(&device, kPinnedType, pool.handle));
  SUCCEEDS(cu.cuMemPoolDestroy(pool.handle));
  SUCCEEDS(cu.cuDeviceGetMemPool(&current, 0));
  HOLDS(current == initial);
}

CONFORMANCE(Pools, CheckTheirProperties) {
  const Gpu gpu{cu};
  CUmemoryPool handle = nullptr;
  ANSWERS(cu.cuMemPoolCreate(&handle, nullptr), kInvalid);
  ANSWERS(create_pool(cu, {.location = kDevice0}), kInvalid);
  ANSWERS(create_pool(cu, {.allocType = kPinnedType}), kInvalid);
  ANSWERS(create_pool(cu, {.allocType = kPinnedType, .location = kNoSuchDevice}), kInvalid);
  ANSWERS(create_pool(cu, {kPinnedType, CU_MEM_HANDLE_TYPE_WIN32, kDevice0}), kInvalid);
  SUCCEEDS(create_pool(cu, {kPinnedType, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, kDevice0}));
  SUCCEEDS(create_pool(cu, {.allocType = kPinnedType, .location = kHost}));

  const OwnPool pool{cu};
  ANSWERS(pool.get(CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES), 1);
  ANSWERS(pool.get(CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC), 1);
  ANSWERS(pool.get(CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES), 1);
  ANSWERS(pool.get(kThreshold), 0);
  SUCCEEDS(pool.set(CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC, 0));
  ANSWERS(pool.get(CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC), 0);
  SUCCEEDS(pool.set(CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC, 5));
  ANSWERS(pool.get(CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC), 1);
  SUCCEEDS(pool.set(kThreshold, 12345));
  ANSWERS(pool.get(kThreshold), 12345);
  ANSWERS(pool.set(kUsed, 0), kInvalid);
  ANSWERS(pool.set(kReserved, 0), kInvalid);
  ANSWERS(pool.set(kMostUsed, 1), kInvalid);
  ANSWERS(pool.set(static_cast<CUmemPool_attribute>(0), 0), kInvalid);
  ANSWERS(cu.cuMemPoolGetAttribute(pool.handle, kUsed, nullptr), kInvalid);
  ANSWERS(cu.cuMemPoolGetAttribute(nullptr, kUsed, &handle), kInvalid);
  ANSWERS(cu.cuMemPoolTrimTo(nullptr, 0), kInvalid);
}

CONFORMANCE(Pools, ReserveInStepsAndGiveBackAtAWait) {
  const Gpu gpu{cu};
  const OwnPool pool{cu};
  ANSWERS(pool.get(kReserved), 0);
  const CUdeviceptr small = pool.take(100);
  ANSWERS(pool.get(kUsed), 100);
  ANSWERS(pool.get(kReserved) / kMiB, 32);
  const CUdeviceptr large = pool.take(40 * kMiB);
  ANSWERS(pool.get(kReserved) / kMiB, 64);
  gpu.occupy(nullptr);
  SUCCEEDS(cu.cuMemFreeAsync(large, nullptr));
  ANSWERS(pool.get(kUsed), 100);
  SUCCEEDS(cu.cuMemPoolTrimTo(pool.handle, 0));
  ANSWERS(pool.get(kReserved) / kMiB, 64);
  SUCCEEDS(cu.cuStreamSynchronize(nullptr));
  ANSWERS(pool.get(kReserved) / kMiB, 32);
  ANSWERS(pool.get(kMostUsed), 40 * kMiB + 100);
  ANSWERS(pool.get(kMostReserved) / kMiB, 64);
  SUCCEEDS(pool.set(kMostUsed, 0));
  SUCCEEDS(pool.set(kMostReserved, 0));
  ANSWERS(pool.get(kMostUsed), 100);
  ANSWERS(pool.get(kMostReserved) / kMiB, 32);
  SUCCEEDS(cu.cuMemFreeAsync(small, nullptr));
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(pool.get(kReserved), 0);
}

CONFORMANCE(Pools, ServeAStreamFromItsOwnQueuedFree) {
  const Gpu gpu{cu};
  const OwnPool pool{cu};
  gpu.occupy(gpu.non_blocking);
  const CUdeviceptr first = pool.take(kMiB, gpu.non_blocking);
  SUCCEEDS(cu.cuMemFreeAsync(first, gpu.non_blocking));
  ANSWERS(pool.take(kMiB, gpu.non_blocking), first);
  SUCCEEDS(gpu.store(first, 4, gpu.non_blocking));
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(gpu.read(first), 4);
}

CONFORMANCE(Pools, GiveBackAtTheWaitForAnEventButNotAtAQuery) {
  const Gpu gpu{cu};
  const OwnPool pool{cu};
  CUevent freed = gpu.event();
  SUCCEEDS(cu.cuMemFreeAsync(pool.take(40 * kMiB, gpu.blocking), gpu.blocking));
  SUCCEEDS(cu.cuEventRecord(freed, gpu.blocking));
  while (cu.cuEventQuery(freed) == CUDA_ERROR_NOT_READY) continue;
  ANSWERS(pool.get(kReserved) / kMiB, 64);
  SUCCEEDS(cu.cuEventSynchronize(freed));
  ANSWERS(pool.get(kReserved), 0);
}

CONFORMANCE(Pools, GiveBackOnlyAtAWaitThatCoversTheFree) {
  const Gpu gpu{cu};
  const auto kept_after = [&](CUstream freeing, CUstream awaited) {
    const OwnPool pool{cu};
    SUCCEEDS(cu.cuMemFreeAsync(pool.take(64, freeing), freeing));
    while (cu.cuStreamQuery(freeing) == CUDA_ERROR_NOT_READY) continue;
    SUCCEEDS(cu.cuStreamSynchronize(awaited));
    return pool.get(kReserved) / kMiB;
  };
  ANSWERS(kept_after(gpu.blocking, gpu.non_blocking), 32);
  ANSWERS(kept_after(gpu.blocking, nullptr), 0);
  ANSWERS(kept_after(gpu.non_blocking, nullptr), 32);
  ANSWERS(kept_after(nullptr, gpu.blocking), 32);
}

CONFORMANCE(Pools, KeepUpToTheirThresholdUntilTrimmed) {
  const Gpu gpu{cu};
  const OwnPool pool{cu};
  SUCCEEDS(pool.set(kThreshold, UINT64_MAX));
  SUCCEEDS(cu.cuMemFreeAsync(pool.take(128 * kMiB), nullptr));
  SUCCEEDS(cu.cuMemFreeAsync(pool.take(128 * kMiB), nullptr));
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(pool.get(kReserved) / kMiB, 128);
  SUCCEEDS(cu.cuMemPoolTrimTo(pool.handle, 70 * kMiB));
  ANSWERS(pool.get(kReserved) / kMiB, 96);
  SUCCEEDS(pool.set(kThreshold, 40 * kMiB));
  SUCCEEDS(cu.cuMemFreeAsync(pool.take(64), nullptr));
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(pool.get(kReserved) / kMiB, 32);
  SUCCEEDS(cu.cuMemPoolTrimTo(pool.handle, 0));
  ANSWERS(pool.get(kReserved), 0);
}

CONFORMANCE(Pools, KeepToTheirLargestSize) {
  const Gpu gpu{cu};
  const OwnPool pool{cu, kDevice0, 40 * kMiB};
  CUdeviceptr address = 1;
  ANSWERS(cu.cuMemAllocFromPoolAsync(&address, 65 * kMiB, pool.handle, nullptr), CUDA_ERROR_OUT_OF_MEMORY);
  ANSWERS(address, 0);
  SUCCEEDS(cu.cuMemAllocFromPoolAsync(&address, 64 * kMiB, pool.handle, nullptr));
  ANSWERS(cu.cuMemAllocFromPoolAsync(&address, 1, pool.handle, nullptr), CUDA_ERROR_OUT_OF_MEMORY);
}

CONFORMANCE(Pools, AreAlwaysOpenToTheirOwnDevice) {
  const Gpu gpu{cu};
  const OwnPool pool{cu};
  ANSWERS(pool.access(kDevice0), 3);
  ANSWERS(pool.access(kNoSuchDevice), -1);
  ANSWERS(pool.access(kNowhere), -1);
  ANSWERS(pool.access(kHost), 0);
  SUCCEEDS(pool.allow(kDevice0, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
  ANSWERS(pool.allow(kDevice0, CU_MEM_ACCESS_FLAGS_PROT_NONE), CUDA_ERROR_INVALID_DEVICE);
  ANSWERS(pool.allow(kDevice0, CU_MEM_ACCESS_FLAGS_PROT_READ), CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(pool.allow(kDevice0, static_cast<CUmemAccess_flags>(2)), kInvalid);
  ANSWERS(pool.allow(kNoSuchDevice, CU_MEM_ACCESS_FLAGS_PROT_READWRITE), CUDA_ERROR_INVALID_DEVICE);
  ANSWERS(pool.allow(kHost, CU_MEM_ACCESS_FLAGS_PROT_READWRITE), CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(cu.cuMemPoolSetAccess(pool.handle, nullptr, 1), kInvalid);
  ANSWERS(cu.cuMemPoolSetAccess(pool.handle, nullptr, 0), kInvalid);
}

CONFORMANCE(Pools, OnTheHostGiveHostMemory) {
  const Gpu gpu{cu};
  const OwnPool pool{cu, kHostNode0};
  ANSWERS(pool.access(kDevice0), 0);
  ANSWERS(pool.access(kHostNode0), 3);
  ANSWERS(pool.access(kHost), 3);
  const CUdeviceptr address = pool.take(64);
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(pool.get(kReserved) / kMiB, 32);
  *words_at(address) = 2;
  ANSWERS(cu.cuMemcpy(gpu.buffer, address, 4), CUDA_SUCCESS);
  SUCCEEDS(pool.allow(kDevice0, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
  SUCCEEDS(gpu.store(address, 3));
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(*words_at(address), 3);
  SUCCEEDS(cu.cuMemFreeAsync(address, nullptr));
}

CONFORMANCE(AfterATrap, PoolsCanBeAskedButGiveNothing) {
  constexpr CUresult kFault = CUDA_ERROR_LAUNCH_FAILED;
  const Gpu gpu{cu};
  const OwnPool pool{cu};
  const CUdeviceptr taken = pool.take(64);
  gpu.trap();
  CUdeviceptr address = 0;
  CUmemoryPool handle = nullptr;
  CUmemLocation device = kDevice0;
  std::uint64_t value = 0;
  ANSWERS(cu.cuMemAllocAsync(&address, 16, gpu.blocking), kFault);
  ANSWERS(cu.cuMemAllocFromPoolAsync(&address, 16, pool.handle, gpu.blocking), kFault);
  ANSWERS(cu.cuMemFreeAsync(taken, gpu.blocking), kFault);
  SUCCEEDS(cu.cuDeviceGetDefaultMemPool(&handle, 0));
  SUCCEEDS(cu.cuDeviceGetMemPool(&handle, 0));
  SUCCEEDS(cu.cuDeviceSetMemPool(0, pool.handle));
  SUCCEEDS(cu.cuMemGetDefaultMemPool(&handle, &device, kPinnedType));
  SUCCEEDS(cu.cuMemGetMemPool(&handle, &device, kPinnedType));
  SUCCEEDS(cu.cuMemSetMemPool(&device, kPinnedType, pool.handle));
  SUCCEEDS(create_pool(cu, {.allocType = kPinnedType, .location = kDevice0}));
  SUCCEEDS(cu.cuMemPoolGetAttribute(pool.handle, kUsed, &value));
  SUCCEEDS(pool.set(kThreshold, 1));
  ANSWERS(pool.access(kDevice0), 3);
  SUCCEEDS(pool.allow(kDevice0, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
  SUCCEEDS(cu.cuMemPoolTrimTo(pool.handle, 0));
  SUCCEEDS(cu.cuMemPoolDestroy(pool.handle));
}

}  // namespace
}  // namespace misfire::conformance
