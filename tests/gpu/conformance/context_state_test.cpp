#include "harness.h"

namespace misfire::conformance {
namespace {

unsigned current_flags(const Driver& cu) {
  unsigned flags = 0;
  SUCCEEDS(cu.cuCtxGetFlags(&flags));
  return flags;
}

unsigned primary_flags(const Driver& cu) {
  unsigned flags = 0;
  int active = 0;
  SUCCEEDS(cu.cuDevicePrimaryCtxGetState(0, &flags, &active));
  return flags;
}

CONFORMANCE(Contexts, TakeNewFlagsAndIgnoreTheBankSize) {
  const Gpu gpu{cu};
  CUsharedconfig banks = CU_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE;
  SUCCEEDS(cu.cuCtxSetFlags(CU_CTX_SCHED_YIELD));
  ANSWERS(current_flags(cu), CU_CTX_SCHED_YIELD);
  SUCCEEDS(cu.cuCtxSetFlags(CU_CTX_MAP_HOST | CU_CTX_LMEM_RESIZE_TO_MAX));
  ANSWERS(current_flags(cu), CU_CTX_LMEM_RESIZE_TO_MAX);
  ANSWERS(cu.cuCtxSetFlags(CU_CTX_SCHED_SPIN | CU_CTX_SCHED_YIELD), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuCtxSetFlags(0x100), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuCtxSetSharedMemConfig(CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE));
  SUCCEEDS(cu.cuCtxGetSharedMemConfig(&banks));
  ANSWERS(banks, CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE);
  ANSWERS(cu.cuCtxSetSharedMemConfig(static_cast<CUsharedconfig>(3)), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuCtxGetSharedMemConfig(nullptr), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuCtxResetPersistingL2Cache());
  SUCCEEDS(cu.cuCtxSetCurrent(nullptr));
  ANSWERS(cu.cuCtxSetFlags(0), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuCtxGetSharedMemConfig(&banks), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuCtxResetPersistingL2Cache(), CUDA_ERROR_INVALID_CONTEXT);
}

CONFORMANCE(Contexts, EndWithTheirLastDetach) {
  const Gpu gpu{cu};
  CUcontext attached = nullptr;
  ANSWERS(cu.cuCtxAttach(&attached, 1), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuCtxAttach(&attached, 0));
  HOLDS(attached == gpu.context);
  ANSWERS(cu.cuCtxDetach(nullptr), CUDA_ERROR_INVALID_CONTEXT);
  SUCCEEDS(cu.cuCtxDetach(attached));
  SUCCEEDS(cu.cuCtxSynchronize());
  SUCCEEDS(cu.cuCtxDetach(attached));
  ANSWERS(cu.cuCtxSynchronize(), CUDA_ERROR_INVALID_CONTEXT);
}

CONFORMANCE(Contexts, FromTheUnversionedSymbolRefuse64BitCalls) {
  SUCCEEDS(cu.cuInit(0));
  CUcontext context = nullptr;
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  unsigned version = 0;
  SUCCEEDS(cu.cuCtxCreate_v1(&context, 0, 0));
  SUCCEEDS(cu.cuCtxGetApiVersion(context, &version));
  ANSWERS(version, 3010);
  ANSWERS(cu.cuMemAlloc(&address, 4), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuMemGetInfo(&bytes, &bytes), CUDA_ERROR_INVALID_CONTEXT);
  SUCCEEDS(cu.cuCtxPopCurrent_v1(&context));
  SUCCEEDS(cu.cuCtxPushCurrent_v1(context));
  SUCCEEDS(cu.cuCtxSynchronize());
  SUCCEEDS(cu.cuCtxDestroy_v1(context));
}

CONFORMANCE(PrimaryContext, AlwaysMapsHostMemory) {
  const Gpu gpu{cu, ContextKind::primary};
  ANSWERS(current_flags(cu), CU_CTX_MAP_HOST);
  ANSWERS(cu.cuDevicePrimaryCtxSetFlags(0, CU_CTX_MAP_HOST), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuCtxSetFlags(CU_CTX_SCHED_BLOCKING_SYNC));
  ANSWERS(current_flags(cu), CU_CTX_MAP_HOST | CU_CTX_SCHED_BLOCKING_SYNC);
  ANSWERS(primary_flags(cu), 0);
  SUCCEEDS(cu.cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_SPIN));
  ANSWERS(current_flags(cu), CU_CTX_MAP_HOST | CU_CTX_SCHED_SPIN);
  SUCCEEDS(cu.cuDevicePrimaryCtxRelease(0));
  ANSWERS(primary_flags(cu), 0);
}

CONFORMANCE(PrimaryContext, HasOtherRulesUnderItsOldSymbols) {
  SUCCEEDS(cu.cuInit(0));
  CUcontext context = nullptr;
  SUCCEEDS(cu.cuDevicePrimaryCtxRelease_v1(0));
  SUCCEEDS(cu.cuDevicePrimaryCtxSetFlags_v1(0, CU_CTX_SCHED_BLOCKING_SYNC));
  SUCCEEDS(cu.cuDevicePrimaryCtxRetain(&context, 0));
  ANSWERS(primary_flags(cu), CU_CTX_SCHED_BLOCKING_SYNC);
  ANSWERS(cu.cuDevicePrimaryCtxSetFlags_v1(0, CU_CTX_SCHED_SPIN), CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE);
  SUCCEEDS(cu.cuDevicePrimaryCtxReset_v1(0));
  ANSWERS(cu.cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
}

CONFORMANCE(ContextEvents, CheckTheirArguments) {
  const Gpu other{cu};
  CUevent foreign = other.event();
  const Gpu gpu{cu};
  CUevent event = gpu.event();
  float milliseconds = 0;
  ANSWERS(cu.cuCtxRecordEvent(gpu.context, foreign), CUDA_ERROR_INVALID_HANDLE);
  ANSWERS(cu.cuCtxRecordEvent(gpu.context, nullptr), CUDA_ERROR_INVALID_HANDLE);
  ANSWERS(cu.cuCtxRecordEvent(nullptr, event), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuCtxWaitEvent(nullptr, event), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuCtxWaitEvent(gpu.context, nullptr), CUDA_ERROR_INVALID_HANDLE);
  SUCCEEDS(cu.cuCtxRecordEvent(gpu.context, event));
  SUCCEEDS(cu.cuEventSynchronize(event));
  SUCCEEDS(cu.cuEventElapsedTime(&milliseconds, event, event));
  SUCCEEDS(cu.cuEventRecord(event, gpu.blocking));
  SUCCEEDS(cu.cuEventRecord(foreign, other.blocking));
  SUCCEEDS(cu.cuEventSynchronize(event));
  SUCCEEDS(cu.cuEventSynchronize(foreign));
  ANSWERS(cu.cuEventElapsedTime(&milliseconds, foreign, event), CUDA_ERROR_INVALID_HANDLE);
}

CONFORMANCE(ContextEvents, OrderOneContextAfterAnother) {
  const Gpu consumer{cu};
  const Gpu producer{cu};
  CUevent event = producer.event();
  producer.occupy(producer.non_blocking);
  SUCCEEDS(producer.store(producer.buffer, 8, producer.non_blocking));
  SUCCEEDS(cu.cuCtxRecordEvent(producer.context, event));
  ANSWERS(cu.cuEventQuery(event), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuStreamQuery(producer.blocking));
  SUCCEEDS(cu.cuCtxWaitEvent(consumer.context, event));
  SUCCEEDS(cu.cuStreamQuery(consumer.non_blocking));
  SUCCEEDS(consumer.launch(consumer.nothing, consumer.non_blocking));
  SUCCEEDS(cu.cuStreamSynchronize(consumer.non_blocking));
  SUCCEEDS(cu.cuEventQuery(event));
  ANSWERS(producer.read(producer.buffer), 8);
}

CONFORMANCE(ContextEvents, CoverTheWorkOfAStreamThatHasBeenDestroyed) {
  const Gpu gpu{cu};
  CUevent event = gpu.event(CU_EVENT_DISABLE_TIMING);
  unsigned* result = gpu.allocate_pinned(1);
  for (unsigned round = 1; round <= 3; ++round) {
    CUstream brief = nullptr;
    SUCCEEDS(cu.cuStreamCreate(&brief, CU_STREAM_NON_BLOCKING));
    gpu.occupy(brief);
    SUCCEEDS(gpu.store(reinterpret_cast<CUdeviceptr>(result), round, brief));
    SUCCEEDS(cu.cuStreamDestroy(brief));
    SUCCEEDS(cu.cuCtxRecordEvent(gpu.context, event));
    ANSWERS(cu.cuEventQuery(event), CUDA_ERROR_NOT_READY);
    SUCCEEDS(cu.cuEventSynchronize(event));
    ANSWERS(*result, round);
  }
}

CONFORMANCE(AfterATrap, AContextKeepsOnlyItsFlagsAndItsCount) {
  constexpr CUresult kTrapped = CUDA_ERROR_LAUNCH_FAILED;
  const Gpu gpu{cu};
  CUevent event = gpu.event();
  gpu.trap();
  CUcontext context = nullptr;
  CUsharedconfig banks = CU_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  CUstreamAttrValue value{};
  CUdevprop properties{};
  unsigned long long id = 0;
  int number = 0;
  ANSWERS(cu.cuCtxRecordEvent(gpu.context, event), kTrapped);
  ANSWERS(cu.cuCtxWaitEvent(gpu.context, event), kTrapped);
  ANSWERS(cu.cuCtxGetSharedMemConfig(&banks), kTrapped);
  ANSWERS(cu.cuCtxSetSharedMemConfig(banks), kTrapped);
  ANSWERS(cu.cuCtxGetStreamPriorityRange(&number, &number), kTrapped);
  ANSWERS(cu.cuCtxResetPersistingL2Cache(), kTrapped);
  ANSWERS(cu.cuStreamGetId(gpu.blocking, &id), kTrapped);
  ANSWERS(cu.cuStreamGetDevice(gpu.blocking, &number), kTrapped);
  ANSWERS(cu.cuStreamGetAttribute(gpu.blocking, CU_STREAM_ATTRIBUTE_PRIORITY, &value), kTrapped);
  ANSWERS(cu.cuStreamSetAttribute(gpu.blocking, CU_STREAM_ATTRIBUTE_PRIORITY, &value), kTrapped);
  ANSWERS(cu.cuStreamCopyAttributes(gpu.blocking, gpu.non_blocking), kTrapped);
  ANSWERS(cu.cuStreamIsCapturing(gpu.blocking, &status), kTrapped);
  ANSWERS(cu.cuStreamWriteValue32(gpu.blocking, gpu.buffer, 1, 0), kTrapped);
  SUCCEEDS(cu.cuThreadExchangeStreamCaptureMode(&mode));
  SUCCEEDS(cu.cuDeviceGetProperties(&properties, 0));
  SUCCEEDS(cu.cuCtxSetFlags(0));
  SUCCEEDS(cu.cuCtxAttach(&context, 0));
  SUCCEEDS(cu.cuCtxDetach(context));
}

}  // namespace
}  // namespace misfire::conformance
