// Which error wins when a call has more than one thing wrong with it.
#include "graph_questions.h"

namespace misfire::conformance {
namespace {

CONFORMANCE(ArgumentOrder, ManagedCallsCheckTheirArgumentsFirst) {
  const Gpu gpu{cu};
  constexpr CUmemLocation kDevice{CU_MEM_LOCATION_TYPE_DEVICE};
  CUdeviceptr managed = 0;
  CUdeviceptr other = 0;
  SUCCEEDS(cu.cuMemAllocManaged(&managed, 64, CU_MEM_ATTACH_GLOBAL));
  SUCCEEDS(cu.cuStreamBeginCapture(gpu.non_blocking, kGlobal));
  ANSWERS(cu.cuMemAllocManaged(&other, 64, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemAdvise(managed, 64, static_cast<CUmem_advise>(0), kDevice), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuStreamEndCapture(gpu.non_blocking, nullptr));
  SUCCEEDS(cu.cuCtxSetCurrent(nullptr));
  ANSWERS(cu.cuMemAdvise(managed, 64, static_cast<CUmem_advise>(0), kDevice), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemAllocManaged(&other, 0, CU_MEM_ATTACH_GLOBAL), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemAllocManaged(&other, 64, CU_MEM_ATTACH_GLOBAL), CUDA_ERROR_INVALID_CONTEXT);
}

CONFORMANCE(ArgumentOrder, AnEventOfAnotherContextCanOnlyBecomeANode) {
  const Gpu other{cu};
  CUevent event = other.event();
  const Gpu gpu{cu};
  SUCCEEDS(cu.cuStreamBeginCapture(gpu.non_blocking, kGlobal));
  ANSWERS(cu.cuCtxRecordEvent(gpu.context, event), CUDA_ERROR_INVALID_HANDLE);
  SUCCEEDS(cu.cuEventRecordWithFlags(event, gpu.non_blocking, CU_EVENT_RECORD_EXTERNAL));
  ANSWERS(cu.cuEventRecord(event, gpu.non_blocking), CUDA_ERROR_INVALID_HANDLE);
}

CONFORMANCE(ArgumentOrder, AWaitForAnEventOfAnEndedCaptureInvalidatesTheNext) {
  const Gpu gpu{cu};
  CUevent event = gpu.event();
  SUCCEEDS(cu.cuStreamBeginCapture(gpu.non_blocking, kRelaxed));
  SUCCEEDS(cu.cuEventRecord(event, gpu.non_blocking));
  ANSWERS(cu.cuStreamSynchronize(gpu.non_blocking), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  ANSWERS(cu.cuStreamEndCapture(gpu.non_blocking, nullptr), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  SUCCEEDS(cu.cuStreamBeginCapture(gpu.non_blocking, kRelaxed));
  ANSWERS(cu.cuStreamWaitEvent(gpu.non_blocking, event, CU_EVENT_WAIT_EXTERNAL), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(capture_status(cu, gpu.non_blocking), CU_STREAM_CAPTURE_STATUS_INVALIDATED);
}

CONFORMANCE(ArgumentOrder, ANullOutputComesBeforeTheContextAndTheCapture) {
  const Gpu gpu{cu};
  SUCCEEDS(cu.cuStreamBeginCapture(gpu.non_blocking, kGlobal));
  ANSWERS(cu.cuStreamGetFlags(gpu.non_blocking, nullptr), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamGetDevice(gpu.non_blocking, nullptr), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuStreamEndCapture(gpu.non_blocking, nullptr));
  SUCCEEDS(cu.cuCtxSetCurrent(nullptr));
  ANSWERS(cu.cuStreamCreate(nullptr, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuCtxGetFlags(nullptr), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemHostGetFlags(nullptr, reinterpret_cast<void*>(gpu.buffer)), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamIsCapturing(nullptr, nullptr), CUDA_ERROR_INVALID_VALUE);
}

}  // namespace
}  // namespace misfire::conformance
