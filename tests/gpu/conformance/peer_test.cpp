#include "memory_questions.h"

namespace misfire::conformance {
namespace {

CUDA_MEMCPY3D_PEER box_between(const Gpu& to, const Gpu& from) {
  CUDA_MEMCPY3D_PEER box{};
  box.srcMemoryType = box.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  box.srcDevice = from.buffer;
  box.srcContext = from.context;
  box.srcPitch = 4;
  box.dstDevice = to.buffer;
  box.dstContext = to.context;
  box.dstPitch = 16;
  box.srcHeight = box.dstHeight = box.Height = box.Depth = 2;
  box.WidthInBytes = 4;
  return box;
}

/// Two copies of a word.
struct Batch {
  [[nodiscard]] CUresult submit(const Driver& cu, CUstream stream) {
    return cu.cuMemcpyBatchAsync(to, from, sizes, count, &attributes, &first, attribute_count, stream);
  }

  CUdeviceptr to[2];
  CUdeviceptr from[2];
  std::size_t sizes[2] = {4, 4};
  std::size_t count = 2;
  CUmemcpyAttributes attributes{CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
  std::size_t first = 0;
  std::size_t attribute_count = 1;
};

CONFORMANCE(Peers, ADeviceIsNotItsOwn) {
  const Gpu other{cu};
  const Gpu gpu{cu};
  int value = 9;
  constexpr auto kSupported = CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED;
  SUCCEEDS(cu.cuDeviceCanAccessPeer(&value, 0, 0));
  ANSWERS(value, 0);
  ANSWERS(cu.cuDeviceCanAccessPeer(&value, 0, 99), CUDA_ERROR_INVALID_DEVICE);
  ANSWERS(cu.cuDeviceCanAccessPeer(nullptr, 0, 0), kInvalid);
  ANSWERS(cu.cuDeviceGetP2PAttribute(&value, kSupported, 0, 0), CUDA_ERROR_INVALID_DEVICE);
  ANSWERS(cu.cuDeviceGetP2PAttribute(&value, kSupported, 0, 99), CUDA_ERROR_INVALID_DEVICE);
  ANSWERS(cu.cuCtxEnablePeerAccess(gpu.context, 0), CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
  ANSWERS(cu.cuCtxEnablePeerAccess(other.context, 0), CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
  ANSWERS(cu.cuCtxEnablePeerAccess(other.context, 1), kInvalid);
  ANSWERS(cu.cuCtxEnablePeerAccess(nullptr, 0), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuCtxDisablePeerAccess(other.context), CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
  ANSWERS(cu.cuCtxDisablePeerAccess(nullptr), CUDA_ERROR_INVALID_CONTEXT);
}

CONFORMANCE(Peers, CopyBetweenContexts) {
  const Gpu other{cu};
  SUCCEEDS(cu.cuMemsetD32(other.buffer, 5, 4));
  SUCCEEDS(cu.cuCtxSynchronize());
  const Gpu gpu{cu};
  gpu.occupy(nullptr);
  SUCCEEDS(cu.cuMemcpyPeer(gpu.buffer, gpu.context, other.buffer, other.context, 4));
  ANSWERS(cu.cuStreamQuery(nullptr), CUDA_ERROR_NOT_READY);
  ANSWERS(gpu.read(gpu.buffer), 5);
  SUCCEEDS(cu.cuMemcpyPeerAsync(gpu.buffer + 4, gpu.context, other.buffer, other.context, 4, gpu.blocking));
  ANSWERS(gpu.read(gpu.buffer + 4), 5);
  SUCCEEDS(cu.cuMemcpyPeer(gpu.buffer, gpu.context, other.buffer, other.context, 0));
  ANSWERS(cu.cuMemcpyPeer(gpu.buffer, gpu.context, other.buffer, other.context, 2 * kMiB), kInvalid);
  ANSWERS(cu.cuMemcpyPeer(gpu.buffer, nullptr, other.buffer, nullptr, 4), CUDA_SUCCESS);
  ANSWERS(cu.cuMemcpyPeer(gpu.buffer, other.context, other.buffer, gpu.context, 4), CUDA_SUCCESS);

  CUDA_MEMCPY3D_PEER box = box_between(gpu, other);
  SUCCEEDS(cu.cuMemcpy3DPeer(&box));
  ANSWERS(gpu.read(gpu.buffer + 48), 5);
  box.dstXInBytes = 8;
  SUCCEEDS(cu.cuMemcpy3DPeerAsync(&box, gpu.blocking));
  ANSWERS(gpu.read(gpu.buffer + 56), 5);
  box.srcContext = nullptr;
  ANSWERS(cu.cuMemcpy3DPeer(&box), CUDA_SUCCESS);
}

CONFORMANCE(Peers, ASynchronousCopyFollowsTheWorkOfBothContexts) {
  const Gpu other{cu};
  const Gpu gpu{cu};
  SUCCEEDS(cu.cuCtxPushCurrent(other.context));
  other.occupy(nullptr);
  SUCCEEDS(other.store(other.buffer, 8));
  SUCCEEDS(cu.cuCtxPopCurrent(nullptr));
  SUCCEEDS(cu.cuMemcpyPeer(gpu.buffer, gpu.context, other.buffer, other.context, 4));
  ANSWERS(gpu.read(gpu.buffer), 8);
}

CONFORMANCE(BatchedCopies, RunInTheirStreamsTurn) {
  const Gpu gpu{cu};
  unsigned* pinned = gpu.allocate_pinned(2);
  pinned[0] = 1;
  pinned[1] = 2;
  Batch batch{{gpu.buffer, gpu.buffer + 8}, {address_of(pinned), address_of(pinned + 1)}};
  gpu.occupy(gpu.blocking);
  SUCCEEDS(batch.submit(cu, gpu.blocking));
  pinned[0] = 3;
  ANSWERS(gpu.read(gpu.buffer), 3);
  ANSWERS(gpu.read(gpu.buffer + 8), 2);
  batch.attributes.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL;
  gpu.occupy(gpu.blocking);
  SUCCEEDS(batch.submit(cu, gpu.blocking));
  pinned[0] = 4;
  ANSWERS(gpu.read(gpu.buffer), 3);
}

CONFORMANCE(BatchedCopies, StopAtTheFirstBadOne) {
  const Gpu gpu{cu};
  SUCCEEDS(gpu.store(gpu.buffer, 1));
  const Batch good{{gpu.buffer + 8, gpu.buffer + 16}, {gpu.buffer, gpu.buffer}};
  const auto changed = [&](void (*change)(Batch&)) {
    Batch batch = good;
    change(batch);
    return batch.submit(cu, gpu.blocking);
  };
  ANSWERS(Batch{good}.submit(cu, nullptr), kInvalid);
  ANSWERS(changed([](Batch& batch) { batch.count = 0; }), kInvalid);
  ANSWERS(changed([](Batch& batch) { batch.attribute_count = 0; }), kInvalid);
  ANSWERS(changed([](Batch& batch) { batch.first = 1; }), kInvalid);
  ANSWERS(changed([](Batch& batch) { batch.attributes = {}; }), kInvalid);
  ANSWERS(changed([](Batch& batch) { batch.sizes[1] = 2 * kMiB; }), kInvalid);
  ANSWERS(changed([](Batch& batch) { batch.to[1] = 0; }), kInvalid);
  ANSWERS(gpu.read(gpu.buffer + 8), 1);
  ANSWERS(changed([](Batch& batch) { batch.sizes[1] = 0; }), kInvalid);
  Batch old = good;
  std::size_t failed = 0;
  SUCCEEDS(cu.cuMemcpyBatchAsync_v1(old.to, old.from, old.sizes, 2, &old.attributes, &old.first, 1, &failed,
                                    gpu.blocking));
  ANSWERS(failed, SIZE_MAX);
  old.to[1] = 0;
  ANSWERS(cu.cuMemcpyBatchAsync_v1(old.to, old.from, old.sizes, 2, &old.attributes, &old.first, 1, &failed,
                                   gpu.blocking),
          kInvalid);
  ANSWERS(failed, 1);
}

CONFORMANCE(AfterATrap, PeerAndBatchedCopiesFail) {
  constexpr CUresult kFault = CUDA_ERROR_LAUNCH_FAILED;
  const Gpu other{cu};
  const Gpu gpu{cu};
  gpu.trap();
  int value = 0;
  const CUDA_MEMCPY3D_PEER box = box_between(gpu, other);
  Batch batch{{gpu.buffer + 8, gpu.buffer + 16}, {gpu.buffer, gpu.buffer}};
  SUCCEEDS(cu.cuDeviceCanAccessPeer(&value, 0, 0));
  ANSWERS(cu.cuCtxEnablePeerAccess(other.context, 0), kFault);
  ANSWERS(cu.cuCtxDisablePeerAccess(other.context), kFault);
  ANSWERS(cu.cuMemcpyPeer(gpu.buffer, gpu.context, other.buffer, other.context, 4), kFault);
  ANSWERS(cu.cuMemcpy3DPeer(&box), kFault);
  ANSWERS(batch.submit(cu, gpu.blocking), kFault);
}

}  // namespace
}  // namespace misfire::conformance
