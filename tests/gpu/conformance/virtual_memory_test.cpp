#include "memory_questions.h"

namespace misfire::conformance {
namespace {

constexpr std::size_t kStep = Reserved::kPage;
constexpr std::size_t kAbsurd = SIZE_MAX / kStep * kStep;
constexpr auto kReadWrite = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;

std::int64_t granularity(const Driver& cu, CUmemAllocationProp properties, int option = 0) {
  std::size_t bytes = 0;
  const CUresult code = cu.cuMemGetAllocationGranularity(
      &bytes, &properties, static_cast<CUmemAllocationGranularity_flags>(option));
  return code == CUDA_SUCCESS ? static_cast<std::int64_t>(bytes) : -std::int64_t{code};
}

CUresult create_physical(const Driver& cu, std::size_t bytes, CUmemAllocationProp properties,
                         unsigned flags = 0) {
  CUmemGenericAllocationHandle handle = 0;
  return cu.cuMemCreate(&handle, bytes, &properties, flags);
}

std::int64_t access_to(const Driver& cu, CUdeviceptr address, CUmemLocation who = kDevice0) {
  unsigned long long flags = 0;
  const CUresult code = cu.cuMemGetAccess(&flags, &who, address);
  return code == CUDA_SUCCESS ? static_cast<std::int64_t>(flags) : -std::int64_t{code};
}

CONFORMANCE(VirtualMemory, IsCreatedInWholePagesWithNoContext) {
  SUCCEEDS(cu.cuInit(0));
  const CUmemAllocationProp plain = physical_at(kDevice0);
  ANSWERS(granularity(cu, plain), kStep);
  ANSWERS(granularity(cu, plain, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED), kStep);
  ANSWERS(granularity(cu, physical_at(kHostNode0)), kStep);
  ANSWERS(granularity(cu, physical_at(kNoSuchDevice)), kStep);
  ANSWERS(granularity(cu, physical_at(kNowhere)), kStep);
  ANSWERS(granularity(cu, {.location = kDevice0}), kStep);
  ANSWERS(cu.cuMemGetAllocationGranularity(nullptr, &plain, {}), kInvalid);
  ANSWERS(create_physical(cu, 0, plain), kInvalid);
  ANSWERS(create_physical(cu, 4096, plain), kInvalid);
  ANSWERS(create_physical(cu, kStep, plain, 1), kInvalid);
  ANSWERS(create_physical(cu, std::size_t{1} << 44, plain), CUDA_ERROR_OUT_OF_MEMORY);
  ANSWERS(create_physical(cu, kAbsurd, plain), CUDA_ERROR_OUT_OF_MEMORY);
  ANSWERS(create_physical(cu, kStep, physical_at(kNoSuchDevice)), CUDA_ERROR_INVALID_DEVICE);
  ANSWERS(create_physical(cu, kStep, physical_at(kNowhere)), kInvalid);
  ANSWERS(create_physical(cu, kStep, {.location = kDevice0}), kInvalid);
  ANSWERS(create_physical(cu, kStep, {plain.type, CU_MEM_HANDLE_TYPE_WIN32, kDevice0}), kInvalid);
  ANSWERS(cu.cuMemCreate(nullptr, kStep, &plain, 0), kInvalid);
  ANSWERS(cu.cuMemRelease(0), kInvalid);

  CUmemGenericAllocationHandle handle = 0;
  CUmemAllocationProp shareable{plain.type, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, kDevice0};
  CUmemAllocationProp seen{};
  SUCCEEDS(cu.cuMemCreate(&handle, kStep, &shareable, 0));
  SUCCEEDS(cu.cuMemGetAllocationPropertiesFromHandle(&seen, handle));
  ANSWERS(seen.type, plain.type);
  ANSWERS(seen.location.type, CU_MEM_LOCATION_TYPE_DEVICE);
  ANSWERS(seen.requestedHandleTypes, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
  ANSWERS(cu.cuMemGetAllocationPropertiesFromHandle(nullptr, handle), kInvalid);
  ANSWERS(cu.cuMemGetAllocationPropertiesFromHandle(&seen, 0), kInvalid);
  SUCCEEDS(cu.cuMemRelease(handle));
  const Reserved space{cu};
  space.map(0, space.handle);
  ANSWERS(access_to(cu, space.start), 3);
  SUCCEEDS(cu.cuMemUnmap(space.start, kStep));
}

CONFORMANCE(VirtualMemory, IsReservedAndFreedWhole) {
  const Gpu gpu{cu};
  CUdeviceptr start = 1;
  CUdeviceptr next = 0;
  ANSWERS(cu.cuMemAddressReserve(&start, 0, 0, 0, 0), kInvalid);
  ANSWERS(start, 1);
  ANSWERS(cu.cuMemAddressReserve(&start, 100, 0, 0, 0), kInvalid);
  ANSWERS(cu.cuMemAddressReserve(&start, 4096, 0, 0, 0), kInvalid);
  ANSWERS(cu.cuMemAddressReserve(&start, kStep, 3, 0, 0), kInvalid);
  ANSWERS(cu.cuMemAddressReserve(&start, kStep, 0, 100, 0), kInvalid);
  ANSWERS(cu.cuMemAddressReserve(&start, kStep, 0, 0, 1), kInvalid);
  ANSWERS(cu.cuMemAddressReserve(nullptr, kStep, 0, 0, 0), kInvalid);
  ANSWERS(cu.cuMemAddressReserve(&start, std::size_t{1} << 60, 0, 0, 0), CUDA_ERROR_OUT_OF_MEMORY);
  ANSWERS(cu.cuMemAddressReserve(&start, kAbsurd, 0, 0, 0), CUDA_ERROR_OUT_OF_MEMORY);
  SUCCEEDS(cu.cuMemAddressReserve(&start, 256 * kStep, 1024 * kMiB, 0, 0));
  ANSWERS(start % (1024 * kMiB), 0);
  SUCCEEDS(cu.cuMemAddressReserve(&next, kStep, 0, start, 0));
  HOLDS(next != start);
  ANSWERS(next % kStep, 0);
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, start), -1);
  ANSWERS(cu.cuMemsetD8(start, 0, 4), kInvalid);
  ANSWERS(cu.cuMemFree(start), kInvalid);
  ANSWERS(cu.cuMemAddressFree(start, kStep), kInvalid);
  ANSWERS(cu.cuMemAddressFree(start + kStep, 255 * kStep), kInvalid);
  ANSWERS(cu.cuMemAddressFree(gpu.buffer, kMiB), kInvalid);
  ANSWERS(cu.cuMemAddressFree(0, 0), kInvalid);
  SUCCEEDS(cu.cuMemAddressFree(start, 256 * kStep));
  ANSWERS(cu.cuMemAddressFree(start, 256 * kStep), kInvalid);
  SUCCEEDS(cu.cuMemAddressReserve(&next, kStep, 0, start, 0));
  HOLDS(next == start);
}

CONFORMANCE(VirtualMemory, IsMappedAndUnmappedWhole) {
  const Gpu gpu{cu};
  const Reserved space{cu};
  const CUmemGenericAllocationHandle two = space.create(2 * kStep);
  ANSWERS(cu.cuMemMap(space.start, 0, 0, two, 0), kInvalid);
  ANSWERS(cu.cuMemMap(space.start, kStep, 0, 0, 0), kInvalid);
  ANSWERS(cu.cuMemMap(space.start, 2 * kStep, 0, two, 1), kInvalid);
  ANSWERS(cu.cuMemMap(space.start + 4096, kStep, 0, space.handle, 0), kInvalid);
  ANSWERS(cu.cuMemMap(space.start, 4096, 0, space.handle, 0), CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(cu.cuMemMap(space.start, kAbsurd, 0, space.handle, 0), CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(cu.cuMemMap(space.start, 2 * kStep, 0, space.handle, 0), CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(cu.cuMemMap(space.start, kStep, 0, two, 0), CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(cu.cuMemMap(space.start, kStep, kStep, two, 0), CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(cu.cuMemMap(gpu.allocate(2 * kStep), kStep, 0, space.handle, 0), kInvalid);
  space.map(1, two, 2);
  ANSWERS(cu.cuMemMap(space.page(2), kStep, 0, space.handle, 0), kInvalid);
  ANSWERS(cu.cuMemMap(space.start, 2 * kStep, 0, two, 0), kInvalid);
  ANSWERS(cu.cuMemFree(space.page(1)), kInvalid);
  ANSWERS(cu.cuMemUnmap(space.page(1), kStep), kInvalid);
  ANSWERS(cu.cuMemUnmap(space.page(2), kStep), kInvalid);
  ANSWERS(cu.cuMemUnmap(space.page(1), 0), kInvalid);
  ANSWERS(cu.cuMemUnmap(space.start, 4096), CUDA_SUCCESS);
  ANSWERS(cu.cuMemUnmap(gpu.buffer, kStep), kInvalid);
  ANSWERS(cu.cuMemAddressFree(space.start, 4 * kStep), kInvalid);
  space.map(3, space.handle);
  SUCCEEDS(cu.cuMemUnmap(space.start, 4 * kStep));
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, space.page(3)), -1);
  SUCCEEDS(cu.cuMemUnmap(space.start, kStep));
  SUCCEEDS(cu.cuMemAddressFree(space.start, 4 * kStep));
}

CONFORMANCE(VirtualMemory, AliasesAndLivesAsLongAsItIsMapped) {
  const Gpu other{cu};
  const Gpu gpu{cu};
  const Reserved space{cu};
  CUmemGenericAllocationHandle retained = 0;
  space.map(0, space.handle);
  space.map(2, space.handle);
  SUCCEEDS(gpu.store(space.page(0) + 8, 6));
  ANSWERS(gpu.read(space.page(2) + 8), 6);
  SUCCEEDS(cu.cuMemRelease(space.handle));
  SUCCEEDS(cu.cuMemRetainAllocationHandle(&retained, words_at(space.page(2) + 8)));
  HOLDS(retained == space.handle);
  ANSWERS(cu.cuMemRetainAllocationHandle(&retained, words_at(space.page(1))), kInvalid);
  ANSWERS(cu.cuMemRetainAllocationHandle(&retained, words_at(gpu.buffer)), kInvalid);
  ANSWERS(cu.cuMemRetainAllocationHandle(nullptr, words_at(space.start)), kInvalid);
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(cu.cuMemUnmap(space.start, 3 * kStep));
  ANSWERS(cu.cuStreamQuery(gpu.non_blocking), CUDA_ERROR_NOT_READY);
  space.map(1, space.handle);
  SUCCEEDS(cu.cuMemRelease(space.handle));
  SUCCEEDS(cu.cuCtxDestroy(gpu.context));
  ANSWERS(other.read(space.page(1) + 8), 6);
}

CONFORMANCE(VirtualMemory, LetsCopiesSpanNeighbours) {
  const Gpu gpu{cu};
  const Reserved space{cu};
  space.map(0, space.handle);
  space.map(1, space.create(kStep));
  space.map(3, space.create(kStep));
  const unsigned sent[2] = {1, 2};
  unsigned seen[2] = {};
  CUdeviceptr base = 0;
  std::size_t bytes = 0;
  SUCCEEDS(cu.cuMemcpyHtoD(space.page(1) - 4, sent, 8));
  ANSWERS(gpu.read(space.page(1)), 2);
  SUCCEEDS(cu.cuMemsetD32(space.page(1) - 8, 7, 4));
  SUCCEEDS(cu.cuMemcpyDtoD(gpu.buffer, space.page(1) - 4, 8));
  ANSWERS(gpu.read(gpu.buffer + 4), 7);
  SUCCEEDS(cu.cuMemcpyDtoH(seen, space.page(1) - 4, 8));
  ANSWERS(seen[0] + seen[1], 14);
  ANSWERS(cu.cuMemcpyHtoD(space.page(2) - 4, sent, 8), kInvalid);
  ANSWERS(cu.cuMemsetD8(space.start, 0, 4 * kStep), kInvalid);
  SUCCEEDS(cu.cuMemGetAddressRange(&base, &bytes, space.page(1) + 8));
  ANSWERS(base - space.start, kStep);
  ANSWERS(bytes, kStep);
  ANSWERS(cu.cuMemGetAddressRange(&base, &bytes, space.page(2)), CUDA_ERROR_NOT_FOUND);
}

CONFORMANCE(VirtualMemory, HasAccessRights) {
  const Gpu gpu{cu};
  const Reserved space{cu};
  unsigned value = 0;
  ANSWERS(access_to(cu, space.start), -1);
  ANSWERS(access_to(cu, gpu.buffer), 0);
  SUCCEEDS(cu.cuMemMap(space.start, kStep, 0, space.handle, 0));
  SUCCEEDS(cu.cuMemMap(space.page(1), 2 * kStep, 0, space.create(2 * kStep), 0));
  ANSWERS(access_to(cu, space.start), 0);
  ANSWERS(access_to(cu, space.start, kNoSuchDevice), -101);
  ANSWERS(access_to(cu, space.start, kHost), 0);
  ANSWERS(cu.cuMemcpyDtoH(&value, space.start, 4), kInvalid);
  ANSWERS(cu.cuMemsetD8(space.start, 0, 4), kInvalid);
  ANSWERS(space.allow(space.start, 0), kInvalid);
  ANSWERS(space.allow(space.start, 4096), kInvalid);
  ANSWERS(space.allow(space.page(1), kStep), kInvalid);
  ANSWERS(space.allow(space.start, 4 * kStep), kInvalid);
  ANSWERS(space.allow(space.start, kStep, static_cast<CUmemAccess_flags>(2)), kInvalid);
  ANSWERS(space.allow(space.start, kStep, kReadWrite, kNoSuchDevice), kInvalid);
  ANSWERS(space.allow(space.start, kStep, kReadWrite, kHost), CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(cu.cuMemSetAccess(space.start, kStep, nullptr, 1), kInvalid);
  ANSWERS(access_to(cu, space.start), 0);
  SUCCEEDS(space.allow(space.start, 3 * kStep));
  ANSWERS(access_to(cu, space.page(2) + 8), 3);
  SUCCEEDS(space.allow(space.page(1), 2 * kStep, CU_MEM_ACCESS_FLAGS_PROT_NONE));
  ANSWERS(access_to(cu, space.page(1)), 0);
  ANSWERS(cu.cuMemsetD8(space.page(1) - 4, 0, 8), kInvalid);
  SUCCEEDS(space.allow(space.start, kStep, CU_MEM_ACCESS_FLAGS_PROT_READ));
  ANSWERS(access_to(cu, space.start), 1);
  SUCCEEDS(cu.cuMemcpyDtoH(&value, space.start, 4));
  ANSWERS(cu.cuMemcpyHtoD(space.start, &value, 4), kInvalid);
  ANSWERS(cu.cuMemsetD8(space.start, 0, 4), kInvalid);
  SUCCEEDS(gpu.store(space.start, 1));
  ANSWERS(cu.cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

CONFORMANCE(AfterATrap, VirtualMemoryCanStillBeMapped) {
  const Gpu gpu{cu};
  const Reserved space{cu};
  space.map(0, space.handle);
  gpu.trap();
  CUdeviceptr start = 0;
  CUmemGenericAllocationHandle handle = 0;
  CUmemAllocationProp properties{};
  ANSWERS(granularity(cu, physical_at(kDevice0)), kStep);
  SUCCEEDS(create_physical(cu, kStep, physical_at(kDevice0)));
  SUCCEEDS(cu.cuMemAddressReserve(&start, kStep, 0, 0, 0));
  SUCCEEDS(cu.cuMemAddressFree(start, kStep));
  SUCCEEDS(cu.cuMemMap(space.page(1), kStep, 0, space.handle, 0));
  SUCCEEDS(space.allow(space.page(1), kStep));
  ANSWERS(access_to(cu, space.start), 3);
  SUCCEEDS(cu.cuMemRetainAllocationHandle(&handle, words_at(space.start)));
  SUCCEEDS(cu.cuMemGetAllocationPropertiesFromHandle(&properties, space.handle));
  SUCCEEDS(cu.cuMemUnmap(space.start, kStep));
  SUCCEEDS(cu.cuMemRelease(space.handle));
}

}  // namespace
}  // namespace misfire::conformance
