#include "harness.h"

#include <atomic>
#include <chrono>
#include <future>

namespace misfire::conformance {
namespace {

CONFORMANCE(Streams, KnowTheirContextFlagsAndPriority) {
  const Gpu gpu{cu};
  CUstream stream = nullptr;
  CUcontext context = nullptr;
  unsigned flags = 0;
  int least = 1;
  int greatest = 1;
  int priority = 1;
  ANSWERS(cu.cuStreamCreate(&stream, 0x100), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuCtxGetStreamPriorityRange(&least, &greatest));
  HOLDS(least == 0 && greatest < 0);
  SUCCEEDS(cu.cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, -100));
  SUCCEEDS(cu.cuStreamGetPriority(stream, &priority));
  ANSWERS(priority, greatest);
  SUCCEEDS(cu.cuStreamGetFlags(stream, &flags));
  ANSWERS(flags, CU_STREAM_NON_BLOCKING);
  SUCCEEDS(cu.cuStreamGetCtx(nullptr, &context));
  HOLDS(context == gpu.context);
  ANSWERS(cu.cuStreamDestroy(nullptr), CUDA_ERROR_INVALID_HANDLE);
}

CONFORMANCE(Events, TimeTheWorkBetweenThem) {
  const Gpu gpu{cu};
  CUevent start = gpu.event();
  CUevent end = gpu.event();
  CUevent untimed = gpu.event(CU_EVENT_DISABLE_TIMING);
  float milliseconds = 0;
  SUCCEEDS(cu.cuEventQuery(start));
  SUCCEEDS(cu.cuEventSynchronize(start));
  ANSWERS(cu.cuEventElapsedTime(&milliseconds, start, end), CUDA_ERROR_INVALID_HANDLE);
  SUCCEEDS(cu.cuEventRecord(start, gpu.blocking));
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuEventRecord(end, gpu.blocking));
  ANSWERS(cu.cuEventQuery(end), CUDA_ERROR_NOT_READY);
  ANSWERS(cu.cuEventElapsedTime(&milliseconds, start, end), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuEventSynchronize(end));
  SUCCEEDS(cu.cuEventElapsedTime(&milliseconds, start, end));
  HOLDS(milliseconds > 0);
  SUCCEEDS(cu.cuEventElapsedTime(&milliseconds, end, start));
  HOLDS(milliseconds < 0);
  ANSWERS(cu.cuEventElapsedTime(nullptr, start, end), CUDA_ERROR_INVALID_HANDLE);
  SUCCEEDS(cu.cuEventRecord(untimed, gpu.blocking));
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(cu.cuEventElapsedTime(&milliseconds, start, untimed), CUDA_ERROR_INVALID_HANDLE);
}

CONFORMANCE(Events, CheckTheirArguments) {
  const Gpu gpu{cu};
  CUevent event = gpu.event();
  ANSWERS(cu.cuEventCreate(&event, 0x100), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuEventCreate(&event, CU_EVENT_INTERPROCESS), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuEventRecordWithFlags(event, gpu.blocking, CU_EVENT_RECORD_EXTERNAL), CUDA_ERROR_ILLEGAL_STATE);
  ANSWERS(cu.cuEventRecordWithFlags(event, gpu.blocking, 0x100), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamWaitEvent(gpu.blocking, event, CU_EVENT_WAIT_EXTERNAL), CUDA_ERROR_ILLEGAL_STATE);
  ANSWERS(cu.cuStreamWaitEvent(gpu.blocking, event, 0x100), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuEventRecord(nullptr, gpu.blocking), CUDA_ERROR_INVALID_HANDLE);
  ANSWERS(cu.cuEventDestroy(nullptr), CUDA_ERROR_INVALID_HANDLE);
}

CONFORMANCE(Events, OrderOneStreamAfterAnother) {
  const Gpu gpu{cu};
  CUevent event = gpu.event();
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(gpu.store(gpu.buffer, 4, gpu.non_blocking));
  SUCCEEDS(cu.cuEventRecord(event, gpu.non_blocking));
  SUCCEEDS(cu.cuStreamWaitEvent(gpu.blocking, event, 0));
  ANSWERS(cu.cuStreamQuery(gpu.blocking), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuEventRecord(event, gpu.blocking));
  ANSWERS(gpu.read(gpu.buffer), 4);
}

CONFORMANCE(HostFunctions, RunInTheirTurnAndMayNotCallTheDriver) {
  const Gpu gpu{cu};
  struct Probe {
    const Driver& cu;
    std::atomic<int> code{-1};
  } probe{cu};
  const CUhostFn allocate = [](void* data) {
    auto& inner = *static_cast<Probe*>(data);
    CUdeviceptr address = 0;
    inner.code = inner.cu.cuMemAlloc(&address, 16);
  };
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuLaunchHostFunc(gpu.blocking, allocate, &probe));
  ANSWERS(probe.code.load(), -1);
  SUCCEEDS(cu.cuStreamSynchronize(gpu.blocking));
  ANSWERS(probe.code.load(), CUDA_ERROR_NOT_PERMITTED);
  ANSWERS(cu.cuLaunchHostFunc(gpu.blocking, nullptr, nullptr), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(HostFunctions, RunThoughNothingWaits) {
  const Gpu gpu{cu};
  std::promise<void> ran;
  const std::future<void> done = ran.get_future();
  const CUhostFn signal = [](void* data) { static_cast<std::promise<void>*>(data)->set_value(); };
  SUCCEEDS(cu.cuLaunchHostFunc(gpu.blocking, signal, &ran));
  HOLDS(done.wait_for(std::chrono::seconds{30}) == std::future_status::ready);
  SUCCEEDS(cu.cuCtxSynchronize());
}

}  // namespace
}  // namespace misfire::conformance
