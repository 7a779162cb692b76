#include "memory_questions.h"

namespace misfire::conformance {
namespace {

constexpr CUresult kAlreadyRegistered = CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
constexpr CUresult kNotRegistered = CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;

struct alignas(4096) HostPages {
  unsigned words[4][1024] = {};
};

std::int64_t host_flags(const Driver& cu, void* host) {
  unsigned flags = 99;
  const CUresult code = cu.cuMemHostGetFlags(&flags, host);
  return code == CUDA_SUCCESS ? flags : -std::int64_t{code};
}

std::int64_t flags_when_allocated_with(const Driver& cu, unsigned flags) {
  void* host = nullptr;
  SUCCEEDS(cu.cuMemHostAlloc(&host, 64, flags));
  return host_flags(cu, static_cast<char*>(host) + 8);
}

std::int64_t flags_when_registered_with(const Driver& cu, unsigned flags) {
  HostPages pages;
  const CUresult code = cu.cuMemHostRegister(&pages, sizeof pages, flags);
  if (code != CUDA_SUCCESS) return -std::int64_t{code};
  const std::int64_t seen = host_flags(cu, &pages);
  SUCCEEDS(cu.cuMemHostUnregister(&pages));
  return seen;
}

CONFORMANCE(PinnedMemory, IsPortableIfTheFirstAllocationOfItsBlockWas) {
  const Gpu gpu{cu};
  ANSWERS(flags_when_allocated_with(cu, CU_MEMHOSTALLOC_PORTABLE), 3);
  ANSWERS(flags_when_allocated_with(cu, 0), 3);
  ANSWERS(flags_when_allocated_with(cu, CU_MEMHOSTALLOC_WRITECOMBINED), 6);
  void* large = nullptr;
  SUCCEEDS(cu.cuMemHostAlloc(&large, 4 << 20, 0));
  ANSWERS(host_flags(cu, large), 2);
}

CONFORMANCE(PinnedMemory, RemembersItsFlags) {
  const Gpu gpu{cu};
  unsigned pageable = 0;
  ANSWERS(host_flags(cu, gpu.allocate_pinned(4)), 2);
  ANSWERS(flags_when_allocated_with(cu, 0), 2);
  ANSWERS(flags_when_allocated_with(cu, CU_MEMHOSTALLOC_PORTABLE), 2);
  ANSWERS(flags_when_allocated_with(cu, CU_MEMHOSTALLOC_DEVICEMAP), 2);
  ANSWERS(flags_when_allocated_with(cu, CU_MEMHOSTALLOC_WRITECOMBINED), 6);
  ANSWERS(flags_when_allocated_with(cu, 7), 6);
  ANSWERS(host_flags(cu, &pageable), -1);
  ANSWERS(host_flags(cu, words_at(gpu.buffer)), -1);
  ANSWERS(host_flags(cu, words_at(allocate_managed(cu, 64))), 2);
  ANSWERS(cu.cuMemHostGetFlags(nullptr, gpu.allocate_pinned(4)), kInvalid);
  ANSWERS(flags_when_registered_with(cu, 0), 2);
  ANSWERS(flags_when_registered_with(cu, CU_MEMHOSTREGISTER_PORTABLE), 3);
  ANSWERS(flags_when_registered_with(cu, CU_MEMHOSTREGISTER_DEVICEMAP), 2);
  ANSWERS(flags_when_registered_with(cu, CU_MEMHOSTREGISTER_READ_ONLY), 2);
  ANSWERS(flags_when_registered_with(cu, 0x10), -1);
}

CONFORMANCE(AbsurdSizes, AreRefused) {
  const Gpu gpu{cu};
  void* host = nullptr;
  CUdeviceptr address = 0;
  std::size_t pitch = 0;
  HostPages pages;
  ANSWERS(cu.cuMemAlloc(&address, SIZE_MAX), CUDA_ERROR_OUT_OF_MEMORY);
  ANSWERS(cu.cuMemAllocHost(&host, SIZE_MAX), CUDA_ERROR_OUT_OF_MEMORY);
  ANSWERS(cu.cuMemAllocHost(&host, SIZE_MAX / 2), CUDA_ERROR_OUT_OF_MEMORY);
  ANSWERS(cu.cuMemAllocPitch(&address, &pitch, SIZE_MAX, 1, 4), kInvalid);
  ANSWERS(cu.cuMemAllocAsync(&address, SIZE_MAX, nullptr), CUDA_ERROR_OUT_OF_MEMORY);
  ANSWERS(cu.cuMemAllocAsync(&address, std::size_t{1} << 44, nullptr), CUDA_ERROR_OUT_OF_MEMORY);
  ANSWERS(cu.cuMemHostRegister(&pages, SIZE_MAX, 0), kInvalid);
  ANSWERS(cu.cuMemcpyDtoD(gpu.buffer, gpu.buffer, SIZE_MAX), kInvalid);
  SUCCEEDS(cu.cuCtxSynchronize());
}

CONFORMANCE(RegisteredMemory, ChecksItsArguments) {
  const Gpu gpu{cu};
  HostPages pages;
  auto& words = pages.words;
  ANSWERS(cu.cuMemHostRegister(nullptr, 4096, 0), kInvalid);
  ANSWERS(cu.cuMemHostRegister(&pages, 0, 0), kInvalid);
  ANSWERS(cu.cuMemHostRegister(words_at(4096), 4096, 0), kInvalid);
  ANSWERS(cu.cuMemHostRegister(gpu.allocate_pinned(1024), 4096, 0), kInvalid);
  ANSWERS(cu.cuMemHostRegister(words_at(gpu.buffer), 4096, 0), kInvalid);
  ANSWERS(cu.cuMemHostRegister(words_at(allocate_managed(cu, 4096)), 4096, 0), kInvalid);
  ANSWERS(cu.cuMemHostUnregister(nullptr), kInvalid);
  ANSWERS(cu.cuMemHostUnregister(&pages), kNotRegistered);
  ANSWERS(cu.cuMemHostUnregister(gpu.allocate_pinned(4)), kInvalid);
  ANSWERS(cu.cuMemHostUnregister(words_at(gpu.buffer)), kInvalid);
  SUCCEEDS(cu.cuMemHostRegister(words[1], 8192, 0));
  ANSWERS(cu.cuMemHostRegister(words[1], 8192, 0), kAlreadyRegistered);
  ANSWERS(cu.cuMemHostRegister(words[2], 8192, 0), kAlreadyRegistered);
  ANSWERS(cu.cuMemHostRegister(words[0], 4100, 0), kAlreadyRegistered);
  ANSWERS(cu.cuMemHostRegister(&pages, sizeof pages, 0), kAlreadyRegistered);
  ANSWERS(cu.cuMemHostUnregister(words[2]), kInvalid);
  ANSWERS(cu.cuMemFreeHost(words[1]), kInvalid);
  ANSWERS(cu.cuMemFree(address_of(words[1])), kInvalid);
  SUCCEEDS(cu.cuMemHostUnregister(words[1]));
  ANSWERS(cu.cuMemHostUnregister(words[1]), kNotRegistered);
}

CONFORMANCE(RegisteredMemory, IsCountedInBytesNotPages) {
  const Gpu gpu{cu};
  HostPages pages;
  unsigned* words = pages.words[0];
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  SUCCEEDS(cu.cuMemHostRegister(words + 4, 16, 0));
  SUCCEEDS(cu.cuMemHostRegister(words + 8, 16, 0));
  SUCCEEDS(cu.cuMemHostGetDevicePointer(&address, words + 5, 0));
  HOLDS(address == address_of(words + 5));
  SUCCEEDS(cu.cuMemGetAddressRange(&address, &bytes, address_of(words + 5)));
  HOLDS(address == address_of(words + 4));
  ANSWERS(bytes, 16);
  ANSWERS(cu.cuMemHostGetDevicePointer(&address, words + 5, 1), kInvalid);
  ANSWERS(cu.cuMemHostGetDevicePointer(&address, words, 0), kInvalid);
  ANSWERS(cu.cuMemcpyHtoD(gpu.buffer, words + 4, 32), kInvalid);
  ANSWERS(cu.cuMemcpyHtoD(gpu.buffer, words + 8, 32), kInvalid);
  SUCCEEDS(cu.cuMemcpyHtoD(gpu.buffer, words, 32));
  SUCCEEDS(cu.cuMemHostUnregister(words + 4));
  SUCCEEDS(cu.cuMemHostUnregister(words + 8));
}

CONFORMANCE(RegisteredMemory, IsUsedLateAndUnregisteringWaits) {
  const Gpu gpu{cu};
  HostPages pages;
  unsigned* words = pages.words[0];
  words[0] = 1;
  SUCCEEDS(cu.cuMemHostRegister(&pages, sizeof pages, 0));
  ANSWERS(words[0], 1);
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(cu.cuMemcpyHtoDAsync(gpu.buffer, words, 4, gpu.non_blocking));
  SUCCEEDS(gpu.store(address_of(words + 1), 7, gpu.non_blocking));
  words[0] = 2;
  ANSWERS(words[1], 0);
  SUCCEEDS(cu.cuMemHostUnregister(&pages));
  SUCCEEDS(cu.cuStreamQuery(gpu.non_blocking));
  ANSWERS(words[1], 7);
  ANSWERS(gpu.read(gpu.buffer), 2);
}

CONFORMANCE(RegisteredMemory, EndsWithItsContext) {
  const Gpu other{cu};
  const Gpu gpu{cu};
  HostPages pages;
  SUCCEEDS(cu.cuMemHostRegister(pages.words[0], 4096, CU_MEMHOSTREGISTER_PORTABLE));
  SUCCEEDS(cu.cuMemHostRegister(pages.words[1], 4096, 0));
  SUCCEEDS(cu.cuMemHostRegister(pages.words[2], 4096, 0));
  SUCCEEDS(cu.cuCtxPopCurrent(nullptr));
  ANSWERS(cu.cuMemHostRegister(pages.words[0], 4096, 0), kAlreadyRegistered);
  SUCCEEDS(cu.cuMemHostUnregister(pages.words[1]));
  SUCCEEDS(cu.cuCtxPopCurrent(nullptr));
  ANSWERS(cu.cuMemHostRegister(pages.words[3], 4096, 0), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(host_flags(cu, pages.words[2]), -201);
  ANSWERS(cu.cuMemHostUnregister(pages.words[2]), CUDA_SUCCESS);
  SUCCEEDS(cu.cuCtxDestroy(gpu.context));
  SUCCEEDS(cu.cuCtxSetCurrent(other.context));
  ANSWERS(cu.cuMemHostUnregister(pages.words[0]), kNotRegistered);
}

CONFORMANCE(RegisteredMemory, ThatIsReadOnlyFaultsAKernelThatWrites) {
  const Gpu gpu{cu};
  HostPages pages;
  pages.words[0][0] = 5;
  SUCCEEDS(cu.cuMemHostRegister(&pages, sizeof pages, CU_MEMHOSTREGISTER_READ_ONLY));
  SUCCEEDS(cu.cuMemcpyHtoD(gpu.buffer, &pages, 4));
  ANSWERS(gpu.read(gpu.buffer), 5);
  ANSWERS(cu.cuMemcpyDtoH(&pages, gpu.buffer, 4), kInvalid);
  SUCCEEDS(gpu.store(address_of(&pages), 1));
  ANSWERS(cu.cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

CONFORMANCE(AfterATrap, HostMemoryCallsFail) {
  constexpr CUresult kFault = CUDA_ERROR_LAUNCH_FAILED;
  const Gpu gpu{cu};
  HostPages pages;
  CUdeviceptr address = 0;
  const unsigned yes = 1;
  SUCCEEDS(cu.cuMemHostRegister(pages.words[0], 4096, 0));
  gpu.trap();
  ANSWERS(cu.cuMemHostRegister(pages.words[1], 4096, 0), kFault);
  ANSWERS(host_flags(cu, &pages), -719);
  ANSWERS(cu.cuMemHostGetDevicePointer(&address, &pages, 0), kFault);
  ANSWERS(cu.cuMemGetAddressRange(&address, nullptr, gpu.buffer), kFault);
  ANSWERS(cu.cuPointerSetAttribute(&yes, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, gpu.buffer), CUDA_SUCCESS);
  ANSWERS(cu.cuMemHostUnregister(&pages), kFault);
}

}  // namespace
}  // namespace misfire::conformance
