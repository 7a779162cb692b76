#include "harness.h"

#include <cstring>
#include <thread>

namespace misfire::conformance {
namespace {

unsigned long long stream_id(const Driver& cu, CUstream stream) {
  unsigned long long id = 0;
  SUCCEEDS(cu.cuStreamGetId(stream, &id));
  return id;
}

CUstreamAttrValue stream_attribute(const Driver& cu, CUstream stream, CUstreamAttrID id) {
  CUstreamAttrValue value{};
  SUCCEEDS(cu.cuStreamGetAttribute(stream, id, &value));
  return value;
}

CONFORMANCE(Streams, HaveAnIdAndADevice) {
  const Gpu gpu{cu};
  CUdevice device = 7;
  HOLDS(stream_id(cu, nullptr) == stream_id(cu, CU_STREAM_LEGACY));
  HOLDS(stream_id(cu, nullptr) != stream_id(cu, CU_STREAM_PER_THREAD));
  HOLDS(stream_id(cu, gpu.blocking) != stream_id(cu, gpu.non_blocking));
  SUCCEEDS(cu.cuStreamGetDevice(gpu.blocking, &device));
  ANSWERS(device, 0);
  ANSWERS(cu.cuStreamGetId(gpu.blocking, nullptr), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamGetDevice(gpu.blocking, nullptr), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamGetFlags(gpu.blocking, nullptr), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamGetPriority(gpu.blocking, nullptr), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamGetCtx(gpu.blocking, nullptr), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamDestroy(CU_STREAM_PER_THREAD), CUDA_ERROR_INVALID_HANDLE);
}

CONFORMANCE(Streams, KeepAndCopyTheirAttributes) {
  constexpr auto kPriority = CU_STREAM_ATTRIBUTE_PRIORITY;
  constexpr auto kPolicy = CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY;
  constexpr auto kWindow = CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW;
  constexpr auto kDomain = CU_STREAM_ATTRIBUTE_MEM_SYNC_DOMAIN;
  constexpr auto kMap = CU_STREAM_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP;
  const Gpu other{cu};
  const Gpu gpu{cu};
  const auto set = [&](CUstreamAttrID id, CUstreamAttrValue value) {
    return cu.cuStreamSetAttribute(gpu.blocking, id, &value);
  };
  const auto set_window = [&](std::size_t bytes, float ratio, CUaccessProperty miss) {
    return set(kWindow, {.accessPolicyWindow = {reinterpret_cast<void*>(gpu.buffer), bytes, ratio,
                                                CU_ACCESS_PROPERTY_PERSISTING, miss}});
  };
  CUstreamAttrValue value = stream_attribute(cu, gpu.blocking, kPolicy);
  int policy = 0;
  std::memcpy(&policy, &value, sizeof policy);
  ANSWERS(policy, -1);
  ANSWERS(stream_attribute(cu, gpu.blocking, kMap).memSyncDomainMap.remote, 1);
  ANSWERS(cu.cuStreamGetAttribute(gpu.blocking, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value),
          CUDA_ERROR_INVALID_VALUE);
  ANSWERS(set(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {}), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(set(kPolicy, {}), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(set(kDomain, {.priority = 9}), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(set(kMap, {.memSyncDomainMap = {4, 0}}), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(set_window(4096, 2, CU_ACCESS_PROPERTY_STREAMING), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(set_window(1 << 30, 1, CU_ACCESS_PROPERTY_STREAMING), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(set_window(4096, 1, CU_ACCESS_PROPERTY_PERSISTING), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(set_window(4096, 1, CU_ACCESS_PROPERTY_STREAMING));
  SUCCEEDS(set(kPriority, {.priority = -100}));
  SUCCEEDS(set(kPolicy, {.syncPolicy = CU_SYNC_POLICY_YIELD}));
  SUCCEEDS(set(kDomain, {.memSyncDomain = CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE}));
  SUCCEEDS(set(kMap, {.memSyncDomainMap = {0, 3}}));

  ANSWERS(cu.cuStreamCopyAttributes(other.blocking, gpu.blocking), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuStreamCopyAttributes(gpu.non_blocking, gpu.blocking));
  SUCCEEDS(cu.cuStreamGetPriority(gpu.non_blocking, &value.priority));
  ANSWERS(value.priority, -5);
  ANSWERS(stream_attribute(cu, gpu.non_blocking, kPolicy).syncPolicy, CU_SYNC_POLICY_YIELD);
  ANSWERS(stream_attribute(cu, gpu.non_blocking, kDomain).memSyncDomain, CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE);
  ANSWERS(stream_attribute(cu, gpu.non_blocking, kMap).memSyncDomainMap.remote, 3);
  ANSWERS(stream_attribute(cu, gpu.non_blocking, kWindow).accessPolicyWindow.num_bytes, 4096);
}

CONFORMANCE(Streams, WriteAValueInItsTurn) {
  const Gpu gpu{cu};
  CUstream stream = gpu.non_blocking;
  unsigned* pinned = gpu.allocate_pinned(1);
  *pinned = 0;
  ANSWERS(cu.cuStreamWriteValue32(stream, gpu.buffer, 5, 1), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamWriteValue32(stream, gpu.buffer + 2, 5, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamWriteValue64(stream, gpu.buffer + 4, 5, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamWriteValue32(stream, 0, 5, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamWriteValue32_v1(stream, gpu.buffer, 5, 0), CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(cu.cuStreamWriteValue64_v1(stream, gpu.buffer, 5, 0), CUDA_ERROR_NOT_SUPPORTED);
  gpu.occupy(stream);
  SUCCEEDS(cu.cuStreamWriteValue64(stream, gpu.buffer, 0x2'0000'0001, 0));
  SUCCEEDS(cu.cuStreamWriteValue32(stream, reinterpret_cast<CUdeviceptr>(pinned), 3, 0));
  ANSWERS(*pinned, 0);
  SUCCEEDS(cu.cuStreamSynchronize(stream));
  ANSWERS(*pinned, 3);
  ANSWERS(gpu.read(gpu.buffer), 1);
  ANSWERS(gpu.read(gpu.buffer + 4), 2);
}

CONFORMANCE(Streams, OfAThreadThatHasEndedFinishTheirWork) {
  const Gpu gpu{cu};
  CUevent event = gpu.event();
  const unsigned long long own = stream_id(cu, CU_STREAM_PER_THREAD);
  std::thread{[&] {
    SUCCEEDS(cu.cuCtxSetCurrent(gpu.context));
    HOLDS(stream_id(cu, CU_STREAM_PER_THREAD) != own);
    gpu.occupy(CU_STREAM_PER_THREAD);
    SUCCEEDS(gpu.store(gpu.buffer, 3, CU_STREAM_PER_THREAD));
    SUCCEEDS(cu.cuEventRecord_ptsz(event, nullptr));
  }}.join();
  ANSWERS(cu.cuEventQuery(event), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuStreamQuery_ptsz(nullptr));
  ANSWERS(gpu.read(gpu.buffer), 3);
}

}  // namespace
}  // namespace misfire::conformance
