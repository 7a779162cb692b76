#include "memory_questions.h"

#include <array>

namespace misfire::conformance {
namespace {

constexpr auto kSmResource = CU_DEV_RESOURCE_TYPE_SM;
constexpr unsigned kFineSplit = CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING;
constexpr CUresult kMisconfigured = CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION;

CUdevResource whole_device(const Driver& cu) {
  CUdevResource all{};
  SUCCEEDS(cu.cuDeviceGetDevResource(0, &all, kSmResource));
  return all;
}

struct Split {
  Split(const Driver& cu, const CUdevResource& input, unsigned least, unsigned flags = 0)
      : code{cu.cuDevSmResourceSplitByCount(groups.data(), &count, &input, &rest, flags, least)} {}

  std::array<CUdevResource, 66> groups{};
  unsigned count = 66;
  CUdevResource rest{};
  CUresult code;
};

/// Has 16 multiprocessors, and a stream.
struct GreenContext {
  explicit GreenContext(const Driver& cu) {
    CUdevResourceDesc description = nullptr;
    SUCCEEDS(cu.cuDevResourceGenerateDesc(&description, Split{cu, whole_device(cu), 16}.groups.data(), 1));
    SUCCEEDS(cu.cuGreenCtxCreate(&handle, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    SUCCEEDS(cu.cuCtxFromGreenCtx(&context, handle));
    SUCCEEDS(cu.cuGreenCtxStreamCreate(&stream, handle, CU_STREAM_NON_BLOCKING, 0));
  }

  CUgreenCtx handle = nullptr;
  CUcontext context = nullptr;
  CUstream stream = nullptr;
};

CONFORMANCE(DeviceResources, SplitIntoEqualGroupsAndARest) {
  SUCCEEDS(cu.cuInit(0));
  const CUdevResource all = whole_device(cu);
  ANSWERS(all.sm.smCount, 132);
  ANSWERS(all.sm.minSmPartitionSize, 8);
  ANSWERS(all.sm.smCoscheduledAlignment, 8);
  struct Row {
    unsigned least, flags, count, size;
  };
  for (const Row row : {Row{33, 0, 3, 40}, Row{64, 0, 2, 64}, Row{65, 0, 1, 72}, Row{129, 0, 1, 132},
                        Row{0, kFineSplit, 66, 2}, Row{9, kFineSplit, 13, 10}}) {
    const Split split{cu, all, row.least, row.flags};
    ANSWERS(split.count, row.count);
    ANSWERS(split.groups[row.count - 1].sm.smCount, row.size);
    ANSWERS(split.rest.sm.smCount, 132 - row.count * row.size);
    ANSWERS(split.rest.type, split.rest.sm.smCount != 0 ? kSmResource : CU_DEV_RESOURCE_TYPE_INVALID);
  }
  unsigned count = 0;
  SUCCEEDS(cu.cuDevSmResourceSplitByCount(nullptr, &count, &all, nullptr, 0, 64));
  ANSWERS(count, 2);
  ANSWERS(Split(cu, all, 133).code, kMisconfigured);
  ANSWERS(Split(cu, all, 16, 3).code, kInvalid);
  ANSWERS(Split(cu, {}, 8).code, CUDA_ERROR_INVALID_RESOURCE_TYPE);
  ANSWERS(Split(cu, Split(cu, all, 16).groups[0], 8).code, kMisconfigured);
}

CONFORMANCE(DeviceResources, OfOneSplitMakeAGreenContext) {
  SUCCEEDS(cu.cuInit(0));
  Split split{cu, whole_device(cu), 16};
  CUdevResource alike[] = {split.groups[0], Split{cu, whole_device(cu), 16}.groups[1]};
  CUdevResource resource{};
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  ANSWERS(cu.cuDevResourceGenerateDesc(&description, nullptr, 1), kInvalid);
  SUCCEEDS(cu.cuDevResourceGenerateDesc(&description, alike, 2));
  SUCCEEDS(cu.cuDevResourceGenerateDesc(&description, split.groups.data(), 2));
  ANSWERS(cu.cuGreenCtxCreate(nullptr, description, 0, CU_GREEN_CTX_DEFAULT_STREAM), kInvalid);
  ANSWERS(cu.cuGreenCtxCreate(&green, description, 0, 0), kInvalid);
  ANSWERS(cu.cuGreenCtxCreate(&green, description, 99, CU_GREEN_CTX_DEFAULT_STREAM),
          CUDA_ERROR_INVALID_DEVICE);
  SUCCEEDS(cu.cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  HOLDS(current_context(cu) == nullptr);
  SUCCEEDS(cu.cuGreenCtxGetDevResource(green, &resource, kSmResource));
  ANSWERS(resource.sm.smCount, 32);
  ANSWERS(Split(cu, resource, 16).count, 2);
  ANSWERS(cu.cuCtxGetDevResource(nullptr, &resource, kSmResource), CUDA_ERROR_INVALID_CONTEXT);
}

CONFORMANCE(GreenContexts, KeepThePrimaryContextAlive) {
  unsigned flags = 0;
  int is_active = 0;
  SUCCEEDS(cu.cuInit(0));
  const GreenContext green{cu};
  ANSWERS(cu.cuDevicePrimaryCtxReset(0), CUDA_ERROR_NOT_PERMITTED);
  SUCCEEDS(cu.cuDevicePrimaryCtxGetState(0, &flags, &is_active));
  ANSWERS(is_active, 1);
  SUCCEEDS(cu.cuStreamDestroy(green.stream));
  SUCCEEDS(cu.cuGreenCtxDestroy(green.handle));
  SUCCEEDS(cu.cuDevicePrimaryCtxGetState(0, &flags, &is_active));
  ANSWERS(is_active, 0);
}

CONFORMANCE(GreenContexts, HaveOnlyNonBlockingStreamsOfTheirOwn) {
  const Gpu gpu{cu, ContextKind::primary};
  const GreenContext green{cu};
  CUstream stream = nullptr;
  CUcontext context = nullptr;
  CUgreenCtx found = nullptr;
  unsigned flags = 0;
  ANSWERS(cu.cuGreenCtxStreamCreate(&stream, green.handle, CU_STREAM_DEFAULT, 0), kInvalid);
  ANSWERS(cu.cuGreenCtxStreamCreate(&stream, nullptr, CU_STREAM_NON_BLOCKING, 0), CUDA_ERROR_INVALID_CONTEXT);
  SUCCEEDS(cu.cuStreamGetCtx(green.stream, &context));
  HOLDS(context == green.context);
  SUCCEEDS(cu.cuStreamGetCtx_v2(green.stream, &context, &found));
  HOLDS(context == gpu.context && found == green.handle);
  SUCCEEDS(cu.cuStreamGetCtx_v2(gpu.blocking, nullptr, &found));
  HOLDS(found == nullptr);
  ANSWERS(cu.cuStreamCopyAttributes(green.stream, gpu.blocking), kInvalid);
  SUCCEEDS(cu.cuCtxSetCurrent(green.context));
  SUCCEEDS(cu.cuStreamCreate(&stream, CU_STREAM_DEFAULT));
  SUCCEEDS(cu.cuStreamGetFlags(stream, &flags));
  ANSWERS(flags, CU_STREAM_NON_BLOCKING);
  SUCCEEDS(cu.cuStreamGetGreenCtx(nullptr, &found));
  HOLDS(found == green.handle);
  ANSWERS(cu.cuStreamSynchronize(CU_STREAM_PER_THREAD), CUDA_ERROR_INVALID_HANDLE);
}

CONFORMANCE(GreenContexts, LeaveAllButTheirStreamsToThePrimaryContext) {
  const Gpu gpu{cu, ContextKind::primary};
  const GreenContext green{cu};
  SUCCEEDS(cu.cuCtxSetCurrent(green.context));
  CUdeviceptr memory = gpu.allocate(64);
  CUevent event = gpu.event();
  ANSWERS(pointer_fact(cu, CU_POINTER_ATTRIBUTE_CONTEXT, memory), address_of(gpu.context));
  SUCCEEDS(gpu.store(memory, 4, green.stream));
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(cu.cuCtxDestroy(green.context), CUDA_ERROR_INVALID_CONTEXT);
  SUCCEEDS(cu.cuGreenCtxDestroy(green.handle));
  HOLDS(current_context(cu) == green.context);
  ANSWERS(cu.cuCtxSynchronize(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  SUCCEEDS(cu.cuCtxSetCurrent(gpu.context));
  ANSWERS(cu.cuStreamDestroy(green.stream), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  ANSWERS(gpu.read(memory), 4);
  SUCCEEDS(cu.cuEventRecord(event, gpu.blocking));
}

CONFORMANCE(GreenContexts, WaitOnlyForTheirOwnWork) {
  const Gpu gpu{cu, ContextKind::primary};
  const GreenContext green{cu};
  CUevent event = gpu.event();
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(cu.cuCtxSynchronize_v2(green.context));
  SUCCEEDS(cu.cuCtxRecordEvent(green.context, event));
  SUCCEEDS(cu.cuEventSynchronize(event));
  ANSWERS(cu.cuStreamQuery(gpu.non_blocking), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuEventRecord(event, gpu.non_blocking));
  SUCCEEDS(cu.cuGreenCtxWaitEvent(green.handle, event));
  SUCCEEDS(gpu.launch(gpu.nothing, green.stream));
  SUCCEEDS(cu.cuGreenCtxRecordEvent(green.handle, event));
  SUCCEEDS(cu.cuEventSynchronize(event));
  SUCCEEDS(cu.cuStreamQuery(gpu.non_blocking));
  gpu.occupy(green.stream);
  SUCCEEDS(cu.cuStreamSynchronize(nullptr));
  ANSWERS(cu.cuStreamQuery(green.stream), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuCtxSynchronize());
  SUCCEEDS(cu.cuStreamQuery(green.stream));
}

CONFORMANCE(GreenContexts, BoundOccupancyAndCooperativeLaunches) {
  const Gpu gpu{cu, ContextKind::primary};
  const GreenContext green{cu};
  const auto launch = [&](unsigned blocks, CUstream stream) {
    return cu.cuLaunchCooperativeKernel(gpu.nothing, blocks, 1, 1, 1024, 1, 1, 0, stream, nullptr);
  };
  int grid = 0;
  int block = 0;
  SUCCEEDS(cu.cuCtxSetCurrent(green.context));
  SUCCEEDS(cu.cuOccupancyMaxPotentialBlockSize(&grid, &block, gpu.nothing, nullptr, 0, 0));
  ANSWERS(grid, 32);
  SUCCEEDS(launch(32, green.stream));
  ANSWERS(launch(33, green.stream), CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
  SUCCEEDS(launch(33, gpu.blocking));
}

}  // namespace
}  // namespace misfire::conformance
