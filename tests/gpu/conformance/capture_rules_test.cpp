#include "graph_questions.h"

#include <thread>

namespace misfire::conformance {
namespace {

constexpr CUresult kForbidden = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
constexpr CUresult kImplicit = CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;

/// Keeps a stream capturing, so that each question meets a capture that is still valid.
class Capturing {
 public:
  Capturing(const Driver& cu, CUstream stream, CUstreamCaptureMode mode)
      : cu_{cu}, stream_{stream}, mode_{mode} {
    SUCCEEDS(cu_.cuStreamBeginCapture(stream_, mode_));
  }
  Capturing(const Capturing&) = delete;
  Capturing& operator=(const Capturing&) = delete;
  ~Capturing() { SUCCEEDS(cu_.cuStreamEndCapture(stream_, nullptr)); }

  /// Ends the capture and begins another.
  [[nodiscard]] CUresult restart() const {
    const CUresult code = cu_.cuStreamEndCapture(stream_, nullptr);
    SUCCEEDS(cu_.cuStreamBeginCapture(stream_, mode_));
    return code;
  }

 private:
  const Driver& cu_;
  CUstream stream_;
  CUstreamCaptureMode mode_;
};

// Each asks a question, and then whether `capturing` has survived it.
#define SPARES(call, code) \
  ANSWERS(call, code);     \
  SUCCEEDS(capturing.restart())
#define SPOILS(call, code) \
  ANSWERS(call, code);     \
  ANSWERS(capturing.restart(), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)

CONFORMANCE(CaptureRules, InEveryModeForbidWhatAGraphCannotHold) {
  const Gpu gpu{cu};
  CUstream stream = gpu.non_blocking;
  CUevent outside = gpu.event();
  CUgraphExec executable = instantiate(cu, new_graph(cu));
  unsigned flags = 0;
  unsigned long long id = 0;
  int number = 0;
  const CUstreamCallback callback = [](CUstream, CUresult, void*) {};
  SUCCEEDS(cu.cuEventRecord(outside, gpu.blocking));
  CUdeviceptr managed = 0;
  SUCCEEDS(cu.cuMemAllocManaged(&managed, 64, CU_MEM_ATTACH_GLOBAL));
  const Capturing capturing{cu, stream, kRelaxed};
  SPOILS(cu.cuMemPrefetchAsync(managed, 64, {CU_MEM_LOCATION_TYPE_DEVICE, 0}, 0, stream), kForbidden);
  SPOILS(cu.cuStreamAttachMemAsync(stream, managed, 0, CU_MEM_ATTACH_SINGLE), kForbidden);
  SPOILS(cu.cuCtxSynchronize(), kForbidden);
  SPOILS(cu.cuCtxRecordEvent(gpu.context, outside), kForbidden);
  SPOILS(cu.cuCtxWaitEvent(gpu.context, outside), kForbidden);
  SPOILS(cu.cuStreamSynchronize(stream), kForbidden);
  SPOILS(cu.cuStreamQuery(stream), kForbidden);
  SPOILS(cu.cuStreamAddCallback(stream, callback, nullptr, 0), kForbidden);
  SPOILS(cu.cuStreamGetFlags(stream, &flags), kForbidden);
  SPOILS(cu.cuStreamGetId(stream, &id), kForbidden);
  SPOILS(cu.cuStreamGetDevice(stream, &number), kForbidden);
  SPOILS(cu.cuGraphLaunch(executable, stream), kForbidden);
  SPOILS(cu.cuGraphUpload(executable, stream), kForbidden);
  SPOILS(cu.cuStreamWaitEvent(stream, outside, 0), CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
  SPOILS(cu.cuLaunchKernel(gpu.nothing, 0, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr),
         CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(CaptureRules, InEveryModeAllowWhatIsHarmless) {
  const Gpu gpu{cu};
  CUstream stream = gpu.non_blocking;
  CUevent event = gpu.event();
  CUgraphExec executable = instantiate(cu, new_graph(cu));
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUstreamAttrValue value{};
  unsigned word = 0;
  int number = 0;
  float milliseconds = 0;
  SUCCEEDS(cu.cuEventRecord(event, nullptr));
  SUCCEEDS(cu.cuEventSynchronize(event));
  const Capturing capturing{cu, stream, kGlobal};
  SPARES(cu.cuEventElapsedTime(&milliseconds, event, event), CUDA_SUCCESS);
  SPARES(cu.cuStreamGetPriority(stream, &number), CUDA_SUCCESS);
  SPARES(cu.cuStreamGetCtx(stream, &context), CUDA_SUCCESS);
  SPARES(cu.cuStreamGetAttribute(stream, CU_STREAM_ATTRIBUTE_PRIORITY, &value), CUDA_SUCCESS);
  SPARES(cu.cuStreamSetAttribute(stream, CU_STREAM_ATTRIBUTE_PRIORITY, &value), CUDA_SUCCESS);
  SPARES(cu.cuStreamCopyAttributes(stream, gpu.blocking), CUDA_SUCCESS);
  SPARES(cu.cuStreamWaitEvent(stream, gpu.event(), 0), CUDA_SUCCESS);
  SPARES(cu.cuStreamDestroy(new_stream(cu)), CUDA_SUCCESS);
  SPARES(cu.cuEventDestroy(gpu.event()), CUDA_SUCCESS);
  SPARES(cu.cuModuleLoadData(&module, kKernels), CUDA_SUCCESS);
  SPARES(cu.cuMemcpyDtoH(&word, gpu.buffer, 4), CUDA_SUCCESS);
  SPARES(gpu.launch(gpu.nothing, nullptr), CUDA_SUCCESS);
  SPARES(cu.cuGraphLaunch(executable, gpu.blocking), CUDA_SUCCESS);
  SPARES(cu.cuLaunchHostFunc(stream, nullptr, nullptr), CUDA_ERROR_INVALID_VALUE);
  SPARES(cu.cuMemcpyDtoHAsync(&word, 16, 4, stream), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(CaptureRules, UnlessRelaxedForbidUnsafeCalls) {
  const Gpu gpu{cu};
  CUevent event = gpu.event();
  CUgraph graph = new_graph(cu);
  CUgraphExec executable = instantiate(cu, graph);
  unsigned* pinned = gpu.allocate_pinned(1);
  const CUDA_ARRAY_DESCRIPTOR flat{8, 8, CU_AD_FORMAT_FLOAT, 1};
  const CUDA_ARRAY3D_DESCRIPTOR deep{8, 8, 8, CU_AD_FORMAT_FLOAT, 1};
  CUarray array = nullptr;
  CUarray other_array = nullptr;
  CUlibrary library = nullptr;
  CUdeviceptr address = 0;
  void* host = nullptr;
  std::size_t pitch = 0;
  SUCCEEDS(cu.cuArrayCreate(&array, &flat));
  SUCCEEDS(cu.cuLibraryLoadData(&library, kKernels, nullptr, nullptr, 0, nullptr, nullptr, 0));
  SUCCEEDS(cu.cuEventRecord(event, gpu.blocking));
  {
    const Capturing capturing{cu, gpu.non_blocking, kGlobal};
    SPOILS(cu.cuStreamSynchronize(gpu.blocking), kForbidden);
    SPOILS(cu.cuStreamQuery(nullptr), kForbidden);
    SPOILS(cu.cuEventQuery(event), kForbidden);
    SPOILS(cu.cuEventSynchronize(event), kForbidden);
    SPOILS(cu.cuMemAlloc(&address, 64), kForbidden);
    SPOILS(cu.cuMemAllocPitch(&address, &pitch, 64, 2, 4), kForbidden);
    SPOILS(cu.cuMemAllocHost(&host, 64), kForbidden);
    SPOILS(cu.cuMemHostAlloc(&host, 64, 0), kForbidden);
    SPOILS(cu.cuMemAllocManaged(&address, 64, CU_MEM_ATTACH_GLOBAL), kForbidden);
    SPOILS(cu.cuMemAllocAsync(&address, 64, gpu.blocking), kForbidden);
    SPOILS(cu.cuMemHostRegister(&pitch, sizeof pitch, 0), kForbidden);
    SPOILS(cu.cuMemFree(0), kForbidden);
    SPOILS(cu.cuMemFreeHost(pinned), kForbidden);
    SPOILS(cu.cuArrayCreate(&other_array, &flat), kForbidden);
    SPOILS(cu.cuArray3DCreate(&other_array, &deep), kForbidden);
    SPOILS(cu.cuArrayDestroy(array), kForbidden);
    SPOILS(cu.cuModuleUnload(gpu.module), kForbidden);
    SPOILS(cu.cuLibraryUnload(library), kForbidden);
    SPOILS(cu.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 1024), kForbidden);
    SPOILS(cu.cuCtxSetSharedMemConfig(CU_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE), kForbidden);
    SPOILS(cu.cuGraphInstantiate(&executable, graph, 0), kForbidden);
    SPOILS(cu.cuGraphExecDestroy(executable), kForbidden);
  }
  const Capturing capturing{cu, gpu.non_blocking, kRelaxed};
  SPARES(cu.cuStreamSynchronize(nullptr), CUDA_SUCCESS);
  SPARES(cu.cuEventSynchronize(event), CUDA_SUCCESS);
  SPARES(cu.cuMemFree(gpu.allocate(64)), CUDA_SUCCESS);
  SPARES(cu.cuGraphExecDestroy(executable), CUDA_SUCCESS);
}

CONFORMANCE(CaptureRules, UnlessRelaxedForbidCallsOnPoolsTexturesAndSettings) {
  const Gpu gpu{cu};
  constexpr CUmemLocation kDevice{CU_MEM_LOCATION_TYPE_DEVICE};
  const CUmemPoolProps properties{.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = kDevice};
  const CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_LINEAR,
                                    {.linear = {gpu.buffer, CU_AD_FORMAT_FLOAT, 1, 64}}};
  const CUDA_TEXTURE_DESC sampling{};
  CUmemoryPool pool = nullptr;
  CUmemoryPool other_pool = nullptr;
  CUtexObject texture = 0;
  CUtexObject other_texture = 0;
  CUDA_RESOURCE_DESC read_back{};
  CUmemAccess_flags access = CU_MEM_ACCESS_FLAGS_PROT_NONE;
  CUdeviceptr managed = 0;
  std::size_t bytes = 0;
  unsigned word = 1;
  SUCCEEDS(cu.cuMemPoolCreate(&pool, &properties));
  SUCCEEDS(cu.cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  SUCCEEDS(cu.cuMemAllocManaged(&managed, 64, CU_MEM_ATTACH_GLOBAL));
  const Capturing capturing{cu, gpu.non_blocking, kGlobal};
  CUmemLocation location = kDevice;
  SPOILS(cu.cuMemPoolCreate(&other_pool, &properties), kForbidden);
  SPOILS(cu.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &bytes), kForbidden);
  SPOILS(cu.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &bytes), kForbidden);
  SPOILS(cu.cuMemPoolGetAccess(&access, pool, &location), kForbidden);
  SPOILS(cu.cuMemPoolTrimTo(pool, 0), kForbidden);
  SPOILS(cu.cuDeviceSetMemPool(0, pool), kForbidden);
  SPOILS(cu.cuMemPoolDestroy(pool), kForbidden);
  SPOILS(cu.cuTexObjectCreate(&other_texture, &resource, &sampling, nullptr), kForbidden);
  SPOILS(cu.cuTexObjectDestroy(texture), kForbidden);
  SPOILS(cu.cuMemAdvise(managed, 64, CU_MEM_ADVISE_SET_READ_MOSTLY, kDevice), kForbidden);
  SPOILS(cu.cuPointerSetAttribute(&word, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, gpu.buffer), kForbidden);
  SPOILS(cu.cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_L1), kForbidden);
  SPARES(cu.cuDeviceGetMemPool(&other_pool, 0), CUDA_SUCCESS);
  SPARES(cu.cuDeviceGetDefaultMemPool(&other_pool, 0), CUDA_SUCCESS);
  SPARES(cu.cuTexObjectGetResourceDesc(&read_back, texture), CUDA_SUCCESS);
  SPARES(cu.cuMemGetInfo(&bytes, &bytes), CUDA_SUCCESS);
  SPARES(cu.cuCtxGetLimit(&bytes, CU_LIMIT_STACK_SIZE), CUDA_SUCCESS);
  SPARES(cu.cuCtxSetFlags(0), CUDA_SUCCESS);
  SPARES(cu.cuFuncSetCacheConfig(gpu.nothing, CU_FUNC_CACHE_PREFER_L1), CUDA_SUCCESS);
  SPARES(cu.cuMemRangeGetAttribute(&word, 4, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, managed, 64), CUDA_SUCCESS);
  SPOILS(cu.cuStreamAttachMemAsync(gpu.blocking, managed, 0, CU_MEM_ATTACH_GLOBAL), kForbidden);
  SPOILS(cu.cuMemcpyPeerAsync(gpu.buffer, gpu.context, gpu.buffer + 8, gpu.context, 4, gpu.non_blocking),
         kForbidden);
}

CONFORMANCE(CaptureRules, FollowTheModesOfBothThreads) {
  const Gpu gpu{cu};
  const auto free_in_mode = [&](CUstreamCaptureMode mode) {
    SUCCEEDS(cu.cuThreadExchangeStreamCaptureMode(&mode));
    ANSWERS(mode, kGlobal);
    const CUresult code = cu.cuMemFree(0);
    SUCCEEDS(cu.cuThreadExchangeStreamCaptureMode(&mode));
    return code;
  };
  const auto free_elsewhere = [&](CUstreamCaptureMode mode) {
    CUresult code = CUDA_ERROR_UNKNOWN;
    std::thread{[&] {
      SUCCEEDS(cu.cuCtxSetCurrent(gpu.context));
      code = free_in_mode(mode);
    }}.join();
    return code;
  };
  {
    const Capturing capturing{cu, gpu.non_blocking, kGlobal};
    SPOILS(free_in_mode(kThreadLocal), kForbidden);
    SPARES(free_in_mode(kRelaxed), CUDA_SUCCESS);
    SPOILS(free_elsewhere(kGlobal), kForbidden);
    SPARES(free_elsewhere(kThreadLocal), CUDA_SUCCESS);
  }
  {
    const Capturing capturing{cu, gpu.non_blocking, kThreadLocal};
    SPOILS(free_in_mode(kGlobal), kForbidden);
    SPARES(free_elsewhere(kGlobal), CUDA_SUCCESS);
  }
  SUCCEEDS(cu.cuStreamBeginCapture_v1(gpu.non_blocking));
  SUCCEEDS(free_in_mode(kGlobal));
}

CONFORMANCE(CaptureRules, KeepTheLegacyStreamFromABlockingCapture) {
  const Gpu gpu{cu};
  CUevent event = gpu.event();
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  unsigned word = 0;
  {
    const Capturing capturing{cu, gpu.blocking, kGlobal};
    SPOILS(cu.cuStreamSynchronize(nullptr), kImplicit);
    SPOILS(gpu.launch(gpu.nothing, nullptr), kImplicit);
    SPOILS(cu.cuEventRecord(event, nullptr), kImplicit);
    SPOILS(cu.cuMemcpyDtoH(&word, gpu.buffer, 4), kImplicit);
    SPOILS(cu.cuMemsetD8(gpu.buffer, 0, 4), kImplicit);
    SPOILS(cu.cuStreamGetFlags(nullptr, &word), kImplicit);
    SPARES(cu.cuStreamIsCapturing(nullptr, &status), kImplicit);
    SPARES(gpu.launch(gpu.nothing, CU_STREAM_PER_THREAD), CUDA_SUCCESS);
  }
  const Capturing capturing{cu, CU_STREAM_PER_THREAD, kRelaxed};
  SPOILS(gpu.launch(gpu.nothing, nullptr), kImplicit);
  SPOILS(cu.cuMemcpyDtoH_v2_ptds(&word, gpu.buffer, 4), kForbidden);
  SPOILS(cu.cuMemsetD8_v2_ptds(gpu.buffer, 0, 4), kForbidden);
  SPARES(cu.cuMemsetD8Async_ptsz(gpu.buffer, 0, 4, nullptr), CUDA_SUCCESS);
}

CONFORMANCE(CaptureRules, KeepACapturedEventInsideItsCapture) {
  const Gpu gpu{cu};
  const Gpu other{cu};
  SUCCEEDS(cu.cuCtxSetCurrent(gpu.context));
  CUevent event = gpu.event();
  float milliseconds = 0;
  const auto captured = [&] {
    SUCCEEDS(cu.cuEventRecord(event, gpu.non_blocking));
    return event;
  };
  const Capturing capturing{cu, gpu.non_blocking, kRelaxed};
  SPOILS(cu.cuEventQuery(captured()), CUDA_ERROR_CAPTURED_EVENT);
  SPOILS(cu.cuEventSynchronize(captured()), CUDA_ERROR_CAPTURED_EVENT);
  SPARES(cu.cuEventElapsedTime(&milliseconds, captured(), event), CUDA_ERROR_CAPTURED_EVENT);
  SPOILS(cu.cuStreamWaitEvent(nullptr, captured(), 0), kImplicit);
  SPOILS(cu.cuCtxWaitEvent(other.context, captured()), CUDA_ERROR_CAPTURED_EVENT);
  SPARES(cu.cuCtxSynchronize_v2(other.context), CUDA_SUCCESS);
}

#undef SPOILS
#undef SPARES

}  // namespace
}  // namespace misfire::conformance
