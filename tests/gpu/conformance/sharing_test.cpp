// What one process can learn of sharing. tests/gpu/runtime_api has a case with two.
#include "memory_questions.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

namespace misfire::conformance {
namespace {

constexpr auto kByDescriptor = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
constexpr unsigned kLazyPeers = CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS;
constexpr unsigned kInterprocess = CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING;

void* shareable(int descriptor) { return reinterpret_cast<void*>(std::intptr_t{descriptor}); }

CUmemoryPool pool_with_handles(const Driver& cu, CUmemAllocationHandleType types) {
  const CUmemPoolProps properties{CU_MEM_ALLOCATION_TYPE_PINNED, types, kDevice0};
  CUmemoryPool pool = nullptr;
  SUCCEEDS(cu.cuMemPoolCreate(&pool, &properties));
  return pool;
}

CONFORMANCE(Sharing, TakesOnlyPlainDeviceMemoryAndOnlyForOtherProcesses) {
  const Gpu gpu{cu};
  CUipcMemHandle handle{};
  CUipcMemHandle other{};
  CUdeviceptr opened = 0;
  ANSWERS(cu.cuIpcOpenMemHandle(&opened, handle, kLazyPeers), kInvalid);
  ANSWERS(cu.cuIpcGetMemHandle(nullptr, gpu.buffer), kInvalid);
  SUCCEEDS(cu.cuIpcGetMemHandle(&handle, gpu.buffer));
  SUCCEEDS(cu.cuIpcGetMemHandle(&other, gpu.buffer + 64));
  ANSWERS(std::memcmp(&handle, &other, sizeof handle), 0);
  for (const CUdeviceptr address : {CUdeviceptr{0}, address_of(gpu.allocate_pinned(16)),
                                    allocate_managed(cu, 64), allocate_in_order(cu, 64, nullptr)}) {
    ANSWERS(cu.cuIpcGetMemHandle(&other, address), kInvalid);
  }
  ANSWERS(cu.cuIpcOpenMemHandle(nullptr, handle, kLazyPeers), kInvalid);
  ANSWERS(cu.cuIpcOpenMemHandle(&opened, handle, 0), kInvalid);
  ANSWERS(cu.cuIpcOpenMemHandle(&opened, handle, kLazyPeers), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuIpcCloseMemHandle(gpu.buffer), kInvalid);
  SUCCEEDS(cu.cuCtxSetCurrent(nullptr));
  ANSWERS(cu.cuIpcGetMemHandle(&handle, gpu.buffer), CUDA_ERROR_INVALID_CONTEXT);
}

CONFORMANCE(Sharing, TakesOnlyEventsThatWereMadeForIt) {
  const Gpu gpu{cu};
  CUevent event = gpu.event(kInterprocess);
  CUevent opened = nullptr;
  CUipcEventHandle handle{};
  ANSWERS(cu.cuIpcOpenEventHandle(&opened, handle), CUDA_ERROR_MAP_FAILED);
  ANSWERS(cu.cuIpcGetEventHandle(nullptr, event), kInvalid);
  ANSWERS(cu.cuIpcGetEventHandle(&handle, nullptr), kInvalid);
  ANSWERS(cu.cuIpcGetEventHandle(&handle, gpu.event(CU_EVENT_DISABLE_TIMING)), CUDA_ERROR_INVALID_HANDLE);
  SUCCEEDS(cu.cuIpcGetEventHandle(&handle, event));
  ANSWERS(cu.cuIpcOpenEventHandle(nullptr, handle), kInvalid);
  ANSWERS(cu.cuIpcOpenEventHandle(&opened, handle), CUDA_ERROR_INVALID_CONTEXT);
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(cu.cuEventRecord(event, gpu.non_blocking));
  ANSWERS(cu.cuEventQuery(event), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuEventSynchronize(event));
}

CONFORMANCE(Sharing, KeepsAnEventOutOfCaptures) {
  const Gpu gpu{cu};
  CUevent event = gpu.event(kInterprocess);
  CUgraph graph = nullptr;
  SUCCEEDS(cu.cuStreamBeginCapture(gpu.non_blocking, CU_STREAM_CAPTURE_MODE_GLOBAL));
  ANSWERS(cu.cuEventRecord(event, gpu.non_blocking), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  ANSWERS(cu.cuStreamWaitEvent(gpu.non_blocking, event, 0), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  ANSWERS(cu.cuStreamEndCapture(gpu.non_blocking, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

CONFORMANCE(Sharing, ExportsPhysicalMemoryThatAskedForDescriptors) {
  const Gpu gpu{cu};
  const Reserved reserved{cu};
  CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, kByDescriptor, kDevice0};
  CUmemGenericAllocationHandle own = 0;
  CUmemGenericAllocationHandle imported = 0;
  int descriptor = -1;
  SUCCEEDS(cu.cuMemCreate(&own, Reserved::kPage, &properties, 0));
  ANSWERS(cu.cuMemExportToShareableHandle(&descriptor, reserved.handle, kByDescriptor, 0), kInvalid);
  ANSWERS(cu.cuMemExportToShareableHandle(&descriptor, own, kByDescriptor, 1), kInvalid);
  ANSWERS(cu.cuMemExportToShareableHandle(&descriptor, own, CU_MEM_HANDLE_TYPE_NONE, 0), kInvalid);
  SUCCEEDS(cu.cuMemExportToShareableHandle(&descriptor, own, kByDescriptor, 0));
  ANSWERS(fcntl(descriptor, F_GETFD), FD_CLOEXEC);
  ANSWERS(cu.cuMemImportFromShareableHandle(&imported, shareable(descriptor), CU_MEM_HANDLE_TYPE_WIN32),
          CUDA_ERROR_NOT_SUPPORTED);
  SUCCEEDS(cu.cuMemImportFromShareableHandle(&imported, shareable(descriptor), kByDescriptor));
  close(descriptor);
  HOLDS(imported != own);
  SUCCEEDS(cu.cuMemGetAllocationPropertiesFromHandle(&properties, imported));
  ANSWERS(properties.requestedHandleTypes, CU_MEM_HANDLE_TYPE_NONE);
  ANSWERS(cu.cuMemExportToShareableHandle(&descriptor, imported, kByDescriptor, 0), kInvalid);
  reserved.map(0, own);
  reserved.map(1, imported);
  SUCCEEDS(gpu.store(reserved.page(0), 3));
  ANSWERS(gpu.read(reserved.page(1)), 3);
  descriptor = open("/dev/null", O_RDWR | O_CLOEXEC);
  ANSWERS(cu.cuMemImportFromShareableHandle(&imported, shareable(descriptor), kByDescriptor),
          CUDA_ERROR_UNKNOWN);
  close(descriptor);
}

CONFORMANCE(Sharing, GivesAnImportedPoolOnlyThePointersThatAreExported) {
  const Gpu gpu{cu};
  CUmemoryPool pool = pool_with_handles(cu, kByDescriptor);
  CUmemoryPool imported = nullptr;
  CUmemPoolPtrExportData pointer{};
  CUdeviceptr own = 0;
  CUdeviceptr opened = 0;
  CUdeviceptr again = 0;
  int descriptor = -1;
  SUCCEEDS(cu.cuMemAllocFromPoolAsync(&own, 64, pool, nullptr));
  ANSWERS(cu.cuMemPoolExportPointer(&pointer, own), kInvalid);
  ANSWERS(cu.cuMemPoolExportToShareableHandle(&descriptor, pool_with_handles(cu, CU_MEM_HANDLE_TYPE_NONE),
                                              kByDescriptor, 0),
          kInvalid);
  SUCCEEDS(cu.cuMemPoolExportToShareableHandle(&descriptor, pool, kByDescriptor, 0));
  ANSWERS(cu.cuMemPoolExportPointer(&pointer, own + 8), kInvalid);
  SUCCEEDS(cu.cuMemPoolExportPointer(&pointer, own));
  SUCCEEDS(cu.cuMemPoolImportFromShareableHandle(&imported, shareable(descriptor), kByDescriptor, 0));
  close(descriptor);
  ANSWERS(cu.cuMemPoolImportPointer(&opened, pool, &pointer), kInvalid);
  SUCCEEDS(cu.cuMemPoolImportPointer(&opened, imported, &pointer));
  SUCCEEDS(cu.cuMemPoolImportPointer(&again, imported, &pointer));
  HOLDS(opened != own && again == opened);
  SUCCEEDS(gpu.store(own, 6));
  ANSWERS(gpu.read(opened), 6);
  ANSWERS(cu.cuMemAllocFromPoolAsync(&again, 64, imported, nullptr), kInvalid);
  ANSWERS(cu.cuDeviceSetMemPool(0, imported), kInvalid);
  ANSWERS(cu.cuMemPoolTrimTo(imported, 0), kInvalid);
  ANSWERS(cu.cuMemPoolExportPointer(&pointer, opened), kInvalid);
  SUCCEEDS(cu.cuMemFree(opened));
}

}  // namespace
}  // namespace misfire::conformance
