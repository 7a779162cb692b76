#include "memory_questions.h"

namespace misfire::conformance {
namespace {

constexpr std::size_t kPage = 4096;
constexpr auto kReadMostly = CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY;
constexpr auto kPreferred = CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION;
constexpr auto kPreferredType = CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE;
constexpr auto kPreferredId = CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID;
constexpr auto kAccessedBy = CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY;
constexpr auto kPrefetched = CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION;
constexpr auto kPrefetchedType = CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE;
constexpr auto kPrefetchedId = CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID;

/// Four pages of managed memory.
struct ManagedPages : Gpu {
  using Gpu::Gpu;

  [[nodiscard]] int fact(CUmem_range_attribute attribute, std::size_t offset = 0,
                         std::size_t bytes = kPage) const {
    int value = 99;
    SUCCEEDS(cu.cuMemRangeGetAttribute(&value, sizeof value, attribute, start + offset, bytes));
    return value;
  }

  [[nodiscard]] CUresult advise(CUmem_advise advice, CUmemLocation where, std::size_t offset = 0,
                                std::size_t bytes = kPage) const {
    return cu.cuMemAdvise(start + offset, bytes, advice, where);
  }

  CUdeviceptr start = allocate_managed(cu, 4 * kPage);
};

CONFORMANCE(ManagedMemory, ChecksItsArguments) {
  const Gpu gpu{cu};
  CUdeviceptr address = 1;
  ANSWERS(cu.cuMemAllocManaged(&address, 0, CU_MEM_ATTACH_GLOBAL), kInvalid);
  ANSWERS(address, 0);
  ANSWERS(cu.cuMemAllocManaged(&address, 16, 0), kInvalid);
  ANSWERS(cu.cuMemAllocManaged(&address, 16, CU_MEM_ATTACH_SINGLE), kInvalid);
  ANSWERS(cu.cuMemAllocManaged(&address, 16, 3), kInvalid);
  ANSWERS(cu.cuMemAllocManaged(nullptr, 16, CU_MEM_ATTACH_GLOBAL), kInvalid);
  SUCCEEDS(cu.cuMemAllocManaged(&address, 16, CU_MEM_ATTACH_HOST));
  CUdeviceptr on_device = 0;
  ANSWERS(cu.cuMemHostGetDevicePointer(&on_device, words_at(address), 0), kInvalid);
  ANSWERS(cu.cuMemFreeHost(words_at(address)), kInvalid);
  ANSWERS(cu.cuMemFreeAsync(address, nullptr), CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(cu.cuMemFree(address + 4), kInvalid);
  SUCCEEDS(cu.cuMemFree(address));
  ANSWERS(cu.cuMemFree(address), kInvalid);
  SUCCEEDS(cu.cuCtxPopCurrent(nullptr));
  ANSWERS(cu.cuMemAllocManaged(&address, 16, CU_MEM_ATTACH_GLOBAL), CUDA_ERROR_INVALID_CONTEXT);
}

CONFORMANCE(ManagedMemory, IsSharedByHostAndDevice) {
  const ManagedPages gpu{cu};
  unsigned* words = words_at(gpu.start);
  words[0] = 3;
  words[1] = 0;
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(gpu.store(gpu.start + 4, 8, gpu.non_blocking));
  SUCCEEDS(cu.cuMemcpyAsync(gpu.buffer, gpu.start, 4, gpu.non_blocking));
  SUCCEEDS(cu.cuMemcpyAsync(gpu.start + 8, gpu.start + 4, 4, gpu.non_blocking));
  ANSWERS(cu.cuStreamQuery(gpu.non_blocking), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuStreamSynchronize(gpu.non_blocking));
  ANSWERS(words[2], 8);
  ANSWERS(gpu.read(gpu.buffer), 3);
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(cu.cuMemFree(gpu.start));
  SUCCEEDS(cu.cuStreamQuery(gpu.non_blocking));
}

CONFORMANCE(ManagedMemory, MakesSomeSynchronousCallsWait) {
  const ManagedPages gpu{cu};
  unsigned* pinned = gpu.allocate_pinned(1);
  unsigned pageable = 0;
  const auto waits = [&](auto call) {
    gpu.occupy(nullptr);
    SUCCEEDS(call());
    const bool waited = cu.cuStreamQuery(nullptr) == CUDA_SUCCESS;
    SUCCEEDS(cu.cuCtxSynchronize());
    return waited;
  };
  ANSWERS(waits([&] { return cu.cuMemsetD32(gpu.start, 1, 4); }), true);
  ANSWERS(waits([&] { return cu.cuMemcpy(gpu.start, gpu.buffer, 4); }), true);
  ANSWERS(waits([&] { return cu.cuMemcpyDtoD(gpu.start, gpu.buffer, 4); }), true);
  ANSWERS(waits([&] { return cu.cuMemcpy(gpu.buffer, gpu.start, 4); }), true);
  ANSWERS(waits([&] { return cu.cuMemcpy(gpu.start + 4, gpu.start, 4); }), true);
  ANSWERS(waits([&] { return cu.cuMemcpyHtoD(gpu.start, &pageable, 4); }), true);
  ANSWERS(waits([&] { return cu.cuMemcpyHtoDAsync(gpu.start, &pageable, 4, nullptr); }), false);
  ANSWERS(waits([&] { return cu.cuMemcpyDtoHAsync(&pageable, gpu.start, 4, nullptr); }), true);
  ANSWERS(waits([&] { return cu.cuMemcpyDtoHAsync(pinned, gpu.start, 4, nullptr); }), false);
}

CONFORMANCE(ManagedMemory, RemembersAdviceByThePage) {
  const ManagedPages gpu{cu};
  ANSWERS(gpu.fact(kReadMostly), 0);
  ANSWERS(gpu.fact(kPreferred), -2);
  ANSWERS(gpu.fact(kPreferredType), 0);
  ANSWERS(gpu.fact(kPreferredId), -2);
  ANSWERS(gpu.fact(kAccessedBy), -2);
  SUCCEEDS(gpu.advise(CU_MEM_ADVISE_SET_READ_MOSTLY, kDevice0, 100, kPage));
  ANSWERS(gpu.fact(kReadMostly, 0, 2 * kPage), 1);
  ANSWERS(gpu.fact(kReadMostly, 0, 2 * kPage + 1), 0);
  SUCCEEDS(gpu.advise(CU_MEM_ADVISE_UNSET_READ_MOSTLY, kDevice0));
  ANSWERS(gpu.fact(kReadMostly), 0);
  ANSWERS(gpu.fact(kReadMostly, kPage), 1);

  SUCCEEDS(gpu.advise(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, kDevice0));
  SUCCEEDS(gpu.advise(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, kHost, kPage));
  ANSWERS(gpu.fact(kPreferred), 0);
  ANSWERS(gpu.fact(kPreferredType), 1);
  ANSWERS(gpu.fact(kPreferredId), 0);
  ANSWERS(gpu.fact(kPreferred, kPage), -1);
  ANSWERS(gpu.fact(kPreferredType, kPage), 2);
  ANSWERS(gpu.fact(kPreferredId, kPage), -1);
  ANSWERS(gpu.fact(kPreferred, 0, 2 * kPage), -2);
  SUCCEEDS(gpu.advise(CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, kDevice0));
  ANSWERS(gpu.fact(kPreferred), -2);
  SUCCEEDS(gpu.advise(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, kHostNode0));

  int users[3] = {9, 9, 9};
  SUCCEEDS(gpu.advise(CU_MEM_ADVISE_SET_ACCESSED_BY, kDevice0, 0, 2 * kPage));
  SUCCEEDS(cu.cuMemAdvise_v1(gpu.start, kPage, CU_MEM_ADVISE_SET_ACCESSED_BY, CU_DEVICE_CPU));
  SUCCEEDS(cu.cuMemRangeGetAttribute(users, sizeof users, kAccessedBy, gpu.start, kPage));
  ANSWERS(users[0], 0);
  ANSWERS(users[1], -1);
  ANSWERS(users[2], -2);
  ANSWERS(gpu.fact(kAccessedBy, 0, 2 * kPage), 0);
  SUCCEEDS(gpu.advise(CU_MEM_ADVISE_UNSET_ACCESSED_BY, kDevice0, kPage));
  ANSWERS(gpu.fact(kAccessedBy, kPage), -2);
}

CONFORMANCE(ManagedMemory, RefusesBadAdviceAndQueries) {
  const ManagedPages gpu{cu};
  int values[2] = {};
  constexpr auto kAdvice = CU_MEM_ADVISE_SET_READ_MOSTLY;
  ANSWERS(gpu.advise(kAdvice, kDevice0, 0, 0), kInvalid);
  ANSWERS(gpu.advise(kAdvice, kDevice0, 0, 5 * kPage), kInvalid);
  ANSWERS(gpu.advise(kAdvice, kDevice0, 0, SIZE_MAX), kInvalid);
  ANSWERS(gpu.advise(static_cast<CUmem_advise>(7), kDevice0), kInvalid);
  ANSWERS(gpu.advise(kAdvice, kNoSuchDevice), CUDA_SUCCESS);
  ANSWERS(gpu.advise(kAdvice, kNowhere), kInvalid);
  ANSWERS(gpu.advise(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, kNoSuchDevice), kInvalid);
  ANSWERS(gpu.advise(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, kNowhere), kInvalid);
  ANSWERS(gpu.advise(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, {CU_MEM_LOCATION_TYPE_HOST_NUMA, 99}), kInvalid);
  ANSWERS(gpu.advise(CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, kNoSuchDevice), CUDA_SUCCESS);
  ANSWERS(gpu.advise(CU_MEM_ADVISE_SET_ACCESSED_BY, kNoSuchDevice), kInvalid);
  ANSWERS(gpu.advise(CU_MEM_ADVISE_SET_ACCESSED_BY, kHostNode0), kInvalid);
  ANSWERS(cu.cuMemAdvise_v1(gpu.start, 4, CU_MEM_ADVISE_SET_ACCESSED_BY, 99), CUDA_ERROR_INVALID_DEVICE);
  ANSWERS(cu.cuMemAdvise(gpu.buffer, 4, kAdvice, kDevice0), kInvalid);
  ANSWERS(cu.cuMemAdvise(address_of(values), 4, kAdvice, kDevice0), kInvalid);
  ANSWERS(cu.cuMemRangeGetAttribute(values, 8, kReadMostly, gpu.start, 4), kInvalid);
  ANSWERS(cu.cuMemRangeGetAttribute(values, 6, kAccessedBy, gpu.start, 4), kInvalid);
  ANSWERS(cu.cuMemRangeGetAttribute(values, 0, kAccessedBy, gpu.start, 4), kInvalid);
  ANSWERS(cu.cuMemRangeGetAttribute(nullptr, 4, kReadMostly, gpu.start, 4), kInvalid);
  ANSWERS(cu.cuMemRangeGetAttribute(values, 4, kReadMostly, gpu.start, 0), kInvalid);
  ANSWERS(cu.cuMemRangeGetAttribute(values, 4, kReadMostly, gpu.buffer, 4), kInvalid);
  ANSWERS(cu.cuMemRangeGetAttribute(values, 4, static_cast<CUmem_range_attribute>(9), gpu.start, 4),
          kInvalid);

  void* outputs[] = {&values[0], &values[1]};
  std::size_t sizes[] = {4, 4};
  CUmem_range_attribute attributes[] = {kPreferredType, kPreferred};
  SUCCEEDS(cu.cuMemRangeGetAttributes(outputs, sizes, attributes, 2, gpu.start + kPage, 4));
  ANSWERS(values[1], -2);
  ANSWERS(cu.cuMemRangeGetAttributes(outputs, sizes, attributes, 0, gpu.start, 4), kInvalid);
  ANSWERS(cu.cuMemRangeGetAttributes(outputs, nullptr, attributes, 2, gpu.start, 4), kInvalid);
  SUCCEEDS(cu.cuCtxPopCurrent(nullptr));
  ANSWERS(gpu.advise(kAdvice, kDevice0), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuMemRangeGetAttribute(values, 4, kReadMostly, gpu.start, 4), CUDA_ERROR_INVALID_CONTEXT);
}

CONFORMANCE(ManagedMemory, RemembersItsLastPrefetch) {
  const ManagedPages gpu{cu};
  ANSWERS(gpu.fact(kPrefetched), -2);
  ANSWERS(gpu.fact(kPrefetchedType), 0);
  ANSWERS(gpu.fact(kPrefetchedId), -2);
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuMemPrefetchAsync(gpu.start, kPage, kDevice0, 0, gpu.blocking));
  ANSWERS(gpu.fact(kPrefetched), 0);
  ANSWERS(cu.cuStreamQuery(gpu.blocking), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuMemPrefetchAsync_v1(gpu.start + kPage, kPage, CU_DEVICE_CPU, gpu.blocking));
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(gpu.fact(kPrefetchedType), 1);
  ANSWERS(gpu.fact(kPrefetchedId), 0);
  ANSWERS(gpu.fact(kPrefetched, kPage), -1);
  ANSWERS(gpu.fact(kPrefetchedType, kPage), 2);
  ANSWERS(gpu.fact(kPrefetched, 0, 2 * kPage), -2);
  ANSWERS(cu.cuMemPrefetchAsync(gpu.start, 0, kDevice0, 0, nullptr), kInvalid);
  ANSWERS(cu.cuMemPrefetchAsync(gpu.start, 5 * kPage, kDevice0, 0, nullptr), kInvalid);
  ANSWERS(cu.cuMemPrefetchAsync(gpu.start, 4, kDevice0, 1, nullptr), kInvalid);
  ANSWERS(cu.cuMemPrefetchAsync(gpu.start, 4, kNoSuchDevice, 0, nullptr), CUDA_ERROR_INVALID_DEVICE);
  ANSWERS(cu.cuMemPrefetchAsync(gpu.start, 4, kNowhere, 0, nullptr), kInvalid);
  ANSWERS(cu.cuMemPrefetchAsync(gpu.buffer, 4, kDevice0, 0, nullptr), kInvalid);
}

CONFORMANCE(ManagedMemory, IsAttachedWhole) {
  const ManagedPages gpu{cu};
  SUCCEEDS(cu.cuStreamAttachMemAsync(gpu.blocking, gpu.start, 0, CU_MEM_ATTACH_SINGLE));
  SUCCEEDS(cu.cuStreamAttachMemAsync(gpu.blocking, gpu.start, 4 * kPage, CU_MEM_ATTACH_HOST));
  SUCCEEDS(cu.cuStreamAttachMemAsync(nullptr, gpu.start, 0, CU_MEM_ATTACH_GLOBAL));
  ANSWERS(cu.cuStreamAttachMemAsync(nullptr, gpu.start, 0, CU_MEM_ATTACH_SINGLE), kInvalid);
  ANSWERS(cu.cuStreamAttachMemAsync(gpu.blocking, gpu.start, kPage, CU_MEM_ATTACH_HOST), kInvalid);
  ANSWERS(cu.cuStreamAttachMemAsync(gpu.blocking, gpu.start + 4, 0, CU_MEM_ATTACH_HOST), kInvalid);
  ANSWERS(cu.cuStreamAttachMemAsync(gpu.blocking, gpu.start, 0, 3), kInvalid);
  ANSWERS(cu.cuStreamAttachMemAsync(gpu.blocking, gpu.buffer, 0, CU_MEM_ATTACH_HOST), kInvalid);
  SUCCEEDS(cu.cuCtxSynchronize());
}

CONFORMANCE(ManagedMemory, HoldsAModulesManagedVariables) {
  const Gpu gpu{cu};
  CUmodule module = nullptr;
  CUdeviceptr address = 0;
  SUCCEEDS(cu.cuModuleLoadData(&module, R"(.version 8.0
.target sm_75
.address_size 64
.visible .global .attribute(.managed) .u32 shared_word = 6;)"));
  SUCCEEDS(cu.cuModuleGetGlobal(&address, nullptr, module, "shared_word"));
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_IS_MANAGED, address), 1);
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address), CU_MEMORYTYPE_DEVICE);
  ANSWERS(*words_at(address), 6);
  SUCCEEDS(cu.cuMemPrefetchAsync(address, 4, kDevice0, 0, nullptr));
}

CONFORMANCE(AfterATrap, ManagedMemoryCallsFail) {
  constexpr CUresult kFault = CUDA_ERROR_LAUNCH_FAILED;
  const ManagedPages gpu{cu};
  gpu.trap();
  CUdeviceptr address = 0;
  int value = 0;
  void* output = &value;
  std::size_t size = sizeof value;
  CUmem_range_attribute attribute = kReadMostly;
  ANSWERS(cu.cuMemAllocManaged(&address, 16, CU_MEM_ATTACH_GLOBAL), kFault);
  ANSWERS(gpu.advise(CU_MEM_ADVISE_SET_READ_MOSTLY, kDevice0), kFault);
  ANSWERS(cu.cuMemPrefetchAsync(gpu.start, 4, kDevice0, 0, nullptr), kFault);
  ANSWERS(cu.cuMemRangeGetAttribute(output, size, attribute, gpu.start, 4), kFault);
  ANSWERS(cu.cuMemRangeGetAttributes(&output, &size, &attribute, 1, gpu.start, 4), kFault);
  ANSWERS(cu.cuStreamAttachMemAsync(gpu.blocking, gpu.start, 0, CU_MEM_ATTACH_HOST), kFault);
}

}  // namespace
}  // namespace misfire::conformance
