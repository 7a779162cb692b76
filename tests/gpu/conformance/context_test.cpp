#include "harness.h"

#include <thread>

namespace misfire::conformance {
namespace {

CONFORMANCE(Contexts, MostCallsNeedOne) {
  SUCCEEDS(cu.cuInit(0));
  CUdeviceptr address = 1;
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  CUdevice device = 0;
  auto event = untouched<CUevent>();
  auto module = untouched<CUmodule>();
  auto* host = untouched<void*>();
  std::size_t free = 1;
  std::size_t total = 1;
  ANSWERS(cu.cuMemAlloc(&address, 16), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuMemAllocHost(&host, 16), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuMemGetInfo(&free, &total), CUDA_ERROR_INVALID_CONTEXT);
  HOLDS(address == 0 && host == nullptr && free == 0 && total == 0);
  ANSWERS(cu.cuEventCreate(&event, 0), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuModuleLoadData(&module, kKernels), CUDA_ERROR_INVALID_CONTEXT);
  HOLDS(event == untouched<CUevent>() && module == untouched<CUmodule>());
  ANSWERS(cu.cuCtxSynchronize(), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuStreamCreate(&stream, 0), CUDA_ERROR_INVALID_CONTEXT);
  HOLDS(current_context(cu) == nullptr);
  ANSWERS(cu.cuCtxPopCurrent(&context), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuCtxGetDevice(&device), CUDA_ERROR_INVALID_CONTEXT);
  SUCCEEDS(cu.cuCtxSetCurrent(nullptr));
  ANSWERS(cu.cuCtxPushCurrent(nullptr), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuCtxDestroy(nullptr), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuMemFree(0));
  SUCCEEDS(cu.cuMemFreeHost(nullptr));
}

CONFORMANCE(Contexts, FormAStack) {
  SUCCEEDS(cu.cuInit(0));
  CUcontext lower = nullptr;
  CUcontext upper = nullptr;
  CUcontext popped = nullptr;
  SUCCEEDS(cu.cuCtxCreate(&lower, nullptr, 0, 0));
  SUCCEEDS(cu.cuCtxCreate_v2(&upper, 0, 0));
  HOLDS(current_context(cu) == upper);
  SUCCEEDS(cu.cuCtxPopCurrent(&popped));
  HOLDS(popped == upper && current_context(cu) == lower);
  SUCCEEDS(cu.cuCtxPushCurrent(upper));
  SUCCEEDS(cu.cuCtxSetCurrent(nullptr));
  HOLDS(current_context(cu) == lower);
  SUCCEEDS(cu.cuCtxPushCurrent(upper));
  SUCCEEDS(cu.cuCtxDestroy(upper));
  HOLDS(current_context(cu) == lower);
  SUCCEEDS(cu.cuCtxSetCurrent(nullptr));
  HOLDS(current_context(cu) == nullptr);
}

CONFORMANCE(Contexts, KeepTheirFlagsAndRefuseBadOnes) {
  SUCCEEDS(cu.cuInit(0));
  auto context = untouched<CUcontext>();
  unsigned value = 0;
  ANSWERS(cu.cuCtxCreate(&context, nullptr, 0, 99), CUDA_ERROR_INVALID_DEVICE);
  ANSWERS(cu.cuCtxCreate(&context, nullptr, 1U << 20, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuCtxCreate(&context, nullptr, CU_CTX_SCHED_SPIN | CU_CTX_SCHED_YIELD, 0),
          CUDA_ERROR_INVALID_VALUE);
  HOLDS(context == untouched<CUcontext>());
  SUCCEEDS(cu.cuCtxCreate_v3(&context, nullptr, 0, CU_CTX_SCHED_BLOCKING_SYNC, 0));
  SUCCEEDS(cu.cuCtxGetFlags(&value));
  ANSWERS(value, CU_CTX_SCHED_BLOCKING_SYNC);
  SUCCEEDS(cu.cuCtxGetApiVersion(context, &value));
  ANSWERS(value, 3020);
}

CONFORMANCE(Contexts, TellTheirDeviceEvenOnceTheyHaveEnded) {
  const Gpu gpu{cu, ContextKind::primary};
  CUdevice device = -1;
  unsigned flags = 7;
  unsigned long long id = 0;
  SUCCEEDS(cu.cuDevicePrimaryCtxReset(0));
  SUCCEEDS(cu.cuCtxGetDevice(&device));
  SUCCEEDS(cu.cuCtxGetDevice_v2(&device, gpu.context));
  SUCCEEDS(cu.cuCtxGetFlags(&flags));
  HOLDS(device == 0 && flags == 0);
  ANSWERS(cu.cuCtxGetId(nullptr, &id), CUDA_ERROR_CONTEXT_IS_DESTROYED);
}

CONFORMANCE(Contexts, AreNotNeededToUseANamedObject) {
  const Gpu gpu{cu};
  const CUdeviceptr address = gpu.allocate(64);
  std::thread{[&] {
    CUdeviceptr other = 0;
    HOLDS(current_context(cu) == nullptr);
    ANSWERS(cu.cuMemAlloc(&other, 16), CUDA_ERROR_INVALID_CONTEXT);
    SUCCEEDS(cu.cuStreamSynchronize(gpu.blocking));
    ANSWERS(cu.cuStreamSynchronize(nullptr), CUDA_ERROR_INVALID_CONTEXT);
    SUCCEEDS(gpu.launch(gpu.nothing, gpu.blocking));
    ANSWERS(gpu.launch(gpu.nothing, nullptr), CUDA_ERROR_INVALID_CONTEXT);
    SUCCEEDS(cu.cuMemsetD8Async(address, 0, 64, gpu.blocking));
    ANSWERS(cu.cuMemsetD8(address, 0, 64), CUDA_ERROR_INVALID_CONTEXT);
    SUCCEEDS(cu.cuCtxSynchronize_v2(gpu.context));
    ANSWERS(cu.cuCtxSynchronize_v2(nullptr), CUDA_ERROR_INVALID_CONTEXT);
    SUCCEEDS(cu.cuMemFree(address));
  }}.join();
}

CONFORMANCE(Contexts, DestroyedByAnotherThreadStayCurrent) {
  const Gpu gpu{cu};
  std::thread{[&] { SUCCEEDS(cu.cuCtxDestroy(gpu.context)); }}.join();
  CUdeviceptr address = 0;
  HOLDS(current_context(cu) == gpu.context);
  ANSWERS(cu.cuMemAlloc(&address, 16), CUDA_ERROR_CONTEXT_IS_DESTROYED);
}

CONFORMANCE(Contexts, ShareMemoryButNotKernelsOrEvents) {
  const Gpu first{cu};
  CUevent event = first.event();
  const Gpu second{cu};
  ANSWERS(cu.cuEventRecord(event, second.blocking), CUDA_ERROR_INVALID_HANDLE);
  SUCCEEDS(cu.cuStreamWaitEvent(second.blocking, event, 0));
  ANSWERS(second.launch(first.nothing, second.blocking), CUDA_ERROR_INVALID_HANDLE);
  SUCCEEDS(second.launch(first.nothing, first.blocking));
  SUCCEEDS(cu.cuMemcpyDtoD(second.buffer, first.buffer, 64));
  SUCCEEDS(cu.cuCtxSynchronize());
  SUCCEEDS(cu.cuMemFree(first.buffer));
}

int is_primary_active(const Driver& cu) {
  unsigned flags = 0;
  int active = -1;
  SUCCEEDS(cu.cuDevicePrimaryCtxGetState(0, &flags, &active));
  return active;
}

CONFORMANCE(PrimaryContext, IsCountedAndKeepsItsHandle) {
  SUCCEEDS(cu.cuInit(0));
  CUcontext first = nullptr;
  CUcontext again = nullptr;
  CUdeviceptr address = 0;
  ANSWERS(cu.cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
  SUCCEEDS(cu.cuDevicePrimaryCtxRetain(&first, 0));
  SUCCEEDS(cu.cuDevicePrimaryCtxRetain(&again, 0));
  HOLDS(first == again && current_context(cu) == nullptr);
  SUCCEEDS(cu.cuCtxSetCurrent(first));
  ANSWERS(cu.cuCtxDestroy(first), CUDA_ERROR_INVALID_CONTEXT);
  SUCCEEDS(cu.cuDevicePrimaryCtxRelease(0));
  ANSWERS(is_primary_active(cu), 1);
  SUCCEEDS(cu.cuDevicePrimaryCtxRelease(0));
  ANSWERS(is_primary_active(cu), 0);
  ANSWERS(cu.cuMemAlloc(&address, 16), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  SUCCEEDS(cu.cuDevicePrimaryCtxRetain(&again, 0));
  HOLDS(first == again);
  SUCCEEDS(cu.cuMemAlloc(&address, 16));
}

CONFORMANCE(PrimaryContext, LosesItsObjectsButNotItsUsersOnReset) {
  const Gpu gpu{cu, ContextKind::primary};
  CUdeviceptr address = 0;
  CUcontext context = nullptr;
  unsigned flags = 0;
  int active = 0;
  SUCCEEDS(cu.cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
  SUCCEEDS(cu.cuDevicePrimaryCtxGetState(0, &flags, &active));
  ANSWERS(flags, CU_CTX_SCHED_YIELD);
  SUCCEEDS(cu.cuDevicePrimaryCtxReset(0));
  SUCCEEDS(cu.cuDevicePrimaryCtxGetState(0, &flags, &active));
  ANSWERS(flags, 0);
  ANSWERS(active, 0);
  ANSWERS(cu.cuMemAlloc(&address, 16), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  SUCCEEDS(cu.cuDevicePrimaryCtxRetain(&context, 0));
  ANSWERS(cu.cuMemFree(gpu.buffer), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuDevicePrimaryCtxRelease(0));
  ANSWERS(is_primary_active(cu), 1);
}

}  // namespace
}  // namespace misfire::conformance
