#include "configured_launch.h"

#include <cstring>

namespace misfire::conformance {
namespace {

CONFORMANCE(LaunchAttributes, AreCheckedForRange) {
  const Gpu gpu{cu};
  const auto launch = [&](unsigned id, unsigned number) {
    ConfiguredLaunch configured;
    configured.with(CU_LAUNCH_ATTRIBUTE_IGNORE, {.pad = {}});
    std::memcpy(&configured.attributes[0].id, &id, sizeof id);
    std::memcpy(&configured.attributes[0].value, &number, sizeof number);
    return configured.run(cu, gpu.nothing);
  };
  SUCCEEDS(launch(CU_LAUNCH_ATTRIBUTE_IGNORE, 7));
  SUCCEEDS(launch(CU_LAUNCH_ATTRIBUTE_PRIORITY, 1000));
  SUCCEEDS(launch(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 2));
  SUCCEEDS(launch(CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, 2));
  ANSWERS(launch(CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, 3), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(launch(CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, 1));
  ANSWERS(launch(CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, 2), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(launch(CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP, 0x0303));
  ANSWERS(launch(CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP, 0x0400), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(launch(CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 100));
  ANSWERS(launch(CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 101), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(launch(CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING, 1));
  ANSWERS(launch(CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING, 2), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(launch(CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY, 1), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(launch(CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, 1), CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(launch(99, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuLaunchKernelEx(nullptr, gpu.nothing, nullptr, nullptr), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(LaunchAttributes, TakeAWindowOfTheCache) {
  const Gpu gpu{cu};
  const auto launch = [&](std::size_t bytes, float ratio, CUaccessProperty on_miss) {
    const CUaccessPolicyWindow window{reinterpret_cast<void*>(gpu.buffer), bytes, ratio,
                                      CU_ACCESS_PROPERTY_PERSISTING, on_miss};
    return ConfiguredLaunch{}
        .with(CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, {.accessPolicyWindow = window})
        .run(cu, gpu.nothing);
  };
  SUCCEEDS(launch(4096, 0.5F, CU_ACCESS_PROPERTY_STREAMING));
  ANSWERS(launch(4096, 1.5F, CU_ACCESS_PROPERTY_STREAMING), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(launch(4096, 0.5F, CU_ACCESS_PROPERTY_PERSISTING), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(launch(1 << 30, 0.5F, CU_ACCESS_PROPERTY_STREAMING), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(LaunchAttributes, MakeALaunchCooperativeAndTheLaterOfTwoCounts) {
  const Gpu gpu{cu};
  ConfiguredLaunch launch{100'000, 32};
  ANSWERS(launch.with(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {.cooperative = 1}).run(cu, gpu.nothing),
          CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
  launch.config.gridDimX = 5000;
  SUCCEEDS(launch.with(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {.cooperative = 0}).run(cu, gpu.nothing));
}

CONFORMANCE(LaunchAttributes, RecordEventsThatHaveNoTimes) {
  const Gpu gpu{cu};
  const auto programmatic = [&](CUevent event, int flags = 0) {
    return ConfiguredLaunch{1, 1, gpu.non_blocking}
        .with(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT, {.programmaticEvent = {event, flags, 0}})
        .run(cu, gpu.nothing);
  };
  const auto at_start = [&](CUevent event) {
    return ConfiguredLaunch{1, 1, gpu.non_blocking}
        .with(CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT, {.launchCompletionEvent = {event, 0}})
        .run(cu, gpu.nothing);
  };
  CUevent first = gpu.event(CU_EVENT_DISABLE_TIMING);
  CUevent second = gpu.event(CU_EVENT_DISABLE_TIMING);
  ANSWERS(programmatic(gpu.event()), CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(at_start(gpu.event()), CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(programmatic(nullptr), CUDA_ERROR_INVALID_HANDLE);
  ANSWERS(programmatic(first, CU_EVENT_RECORD_EXTERNAL), CUDA_ERROR_ILLEGAL_STATE);
  ANSWERS(programmatic(first, 2), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(programmatic(gpu.event(CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC)));
  ANSWERS(at_start(gpu.event(CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC)), CUDA_ERROR_NOT_SUPPORTED);

  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(gpu.store(gpu.buffer, 5, gpu.non_blocking));
  SUCCEEDS(at_start(first));
  SUCCEEDS(programmatic(second));
  ANSWERS(cu.cuEventQuery(first), CUDA_ERROR_NOT_READY);
  ANSWERS(cu.cuEventQuery(second), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuStreamWaitEvent(gpu.blocking, first, 0));
  ANSWERS(gpu.read(gpu.buffer), 5);
  SUCCEEDS(cu.cuEventSynchronize(second));
}

CONFORMANCE(LaunchAttributes, JoinAnotherStreamToACaptureThroughAnEvent) {
  const Gpu gpu{cu};
  CUevent fork = gpu.event(CU_EVENT_DISABLE_TIMING);
  CUevent join = gpu.event();
  CUgraph graph = nullptr;
  std::size_t nodes = 0;
  SUCCEEDS(cu.cuStreamBeginCapture(gpu.non_blocking, CU_STREAM_CAPTURE_MODE_GLOBAL));
  SUCCEEDS(ConfiguredLaunch(1, 1, gpu.non_blocking)
               .with(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT, {.programmaticEvent = {fork, 0, 0}})
               .run(cu, gpu.nothing));
  SUCCEEDS(cu.cuStreamWaitEvent(gpu.blocking, fork, 0));
  SUCCEEDS(gpu.launch(gpu.nothing, gpu.blocking));
  SUCCEEDS(cu.cuEventRecord(join, gpu.blocking));
  SUCCEEDS(cu.cuStreamWaitEvent(gpu.non_blocking, join, 0));
  SUCCEEDS(cu.cuStreamEndCapture(gpu.non_blocking, &graph));
  SUCCEEDS(cu.cuGraphGetRootNodes(graph, nullptr, &nodes));
  ANSWERS(nodes, 1);
}

CONFORMANCE(CapturedLaunches, InvalidateTheCaptureOnlyForABadShape) {
  const Gpu other{cu};
  const Gpu gpu{cu};
  CUstream stream = gpu.non_blocking;
  const auto end_after = [&](CUresult expected, const auto& launch) {
    CUgraph graph = nullptr;
    SUCCEEDS(cu.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    ANSWERS(launch(), expected);
    return cu.cuStreamEndCapture(stream, &graph);
  };
  const auto run = [&](const ConfiguredLaunch& launch) { return launch.run(cu, gpu.nothing); };
  constexpr CUresult kInvalidated = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  SUCCEEDS(end_after(CUDA_ERROR_INVALID_HANDLE, [&] { return gpu.launch(nullptr, stream); }));
  SUCCEEDS(end_after(CUDA_ERROR_INVALID_HANDLE, [&] { return gpu.launch(other.nothing, stream); }));
  SUCCEEDS(end_after(CUDA_ERROR_INVALID_VALUE, [&] { return gpu.launch(gpu.store_kernel, stream); }));
  SUCCEEDS(end_after(CUDA_ERROR_INVALID_VALUE, [&] {
    return run(ConfiguredLaunch{1, 1, stream}.with(CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                                   {.sharedMemCarveout = 101}));
  }));
  ANSWERS(end_after(CUDA_ERROR_INVALID_VALUE,
                    [&] {
                      return run(ConfiguredLaunch{0, 1, stream});
                    }),
          kInvalidated);
  ANSWERS(end_after(CUDA_ERROR_INVALID_CLUSTER_SIZE,
                    [&] {
                      return run(ConfiguredLaunch{3, 1, stream}.in_clusters(2));
                    }),
          kInvalidated);
  ANSWERS(end_after(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                    [&] { return cu.cuLaunchGridAsync(gpu.nothing, 1, 1, stream); }),
          kInvalidated);
}

}  // namespace
}  // namespace misfire::conformance
