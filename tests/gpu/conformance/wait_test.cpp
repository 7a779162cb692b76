#include <vector>

#include "harness.h"

namespace misfire::conformance {
namespace {

// After each call, a query of the busy stream shows whether the call waited.

CONFORMANCE(Waits, FreeingWaitsEvenForNonBlockingStreams) {
  const Gpu gpu{cu};
  for (const std::size_t bytes : {std::size_t{256}, std::size_t{64} << 20}) {
    const CUdeviceptr address = gpu.allocate(bytes);
    gpu.occupy(gpu.non_blocking);
    SUCCEEDS(cu.cuMemFree(address));
    SUCCEEDS(cu.cuStreamQuery(gpu.non_blocking));
  }
  unsigned* pinned = gpu.allocate_pinned(1024);
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(cu.cuMemFreeHost(pinned));
  SUCCEEDS(cu.cuStreamQuery(gpu.non_blocking));
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(cu.cuModuleUnload(gpu.module));
  SUCCEEDS(cu.cuStreamQuery(gpu.non_blocking));
}

CONFORMANCE(Waits, AllocatingFillingAndCopyingOnTheDeviceDoNot) {
  const Gpu gpu{cu};
  gpu.occupy(gpu.blocking);
  HOLDS(gpu.allocate(4096) != 0);
  ANSWERS(cu.cuStreamQuery(gpu.blocking), CUDA_ERROR_NOT_READY);
  gpu.occupy(nullptr);
  SUCCEEDS(cu.cuMemsetD8(gpu.buffer, 1, 64));
  SUCCEEDS(cu.cuMemcpyDtoD(gpu.buffer + 64, gpu.buffer, 64));
  ANSWERS(cu.cuStreamQuery(nullptr), CUDA_ERROR_NOT_READY);
}

CONFORMANCE(Waits, ADownloadWaitsOnlyForBlockingStreams) {
  const Gpu gpu{cu};
  gpu.occupy(gpu.non_blocking);
  ANSWERS(gpu.read(gpu.buffer), 0);
  ANSWERS(cu.cuStreamQuery(gpu.non_blocking), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuCtxSynchronize());
  gpu.occupy(gpu.blocking);
  ANSWERS(gpu.read(gpu.buffer), 0);
  SUCCEEDS(cu.cuStreamQuery(gpu.blocking));
}

CONFORMANCE(Waits, SynchronousCallsOnHostMemoryWait) {
  const Gpu gpu{cu};
  const unsigned pageable = 1;
  unsigned* pinned = gpu.allocate_pinned(1);
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuMemcpyHtoD(gpu.buffer, &pageable, 4));
  SUCCEEDS(cu.cuStreamQuery(gpu.blocking));
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuMemsetD32(reinterpret_cast<CUdeviceptr>(pinned), 3, 1));
  ANSWERS(*pinned, 3);
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuMemcpyHtoD(gpu.buffer, pinned, 4));
  SUCCEEDS(cu.cuStreamQuery(gpu.blocking));
}

CONFORMANCE(Waits, AnAsynchronousCopyIsDoneWithPageableMemoryWhenItReturns) {
  const Gpu gpu{cu};
  for (const std::size_t bytes : {std::size_t{4}, std::size_t{1} << 20}) {
    std::vector<unsigned> pageable(bytes / 4, 5);
    gpu.occupy(gpu.non_blocking);
    SUCCEEDS(cu.cuMemcpyHtoDAsync(gpu.buffer, pageable.data(), bytes, gpu.non_blocking));
    pageable.back() = 6;
    SUCCEEDS(cu.cuMemcpyDtoHAsync(pageable.data(), gpu.buffer, bytes, gpu.non_blocking));
    ANSWERS(pageable.back(), 5);
  }
}

CONFORMANCE(Waits, ALargeAsynchronousUploadOfPageableMemoryWaitsForItsStream) {
  const Gpu gpu{cu};
  const std::vector<char> bytes(std::size_t{4} << 20);
  const CUdeviceptr to = gpu.allocate(bytes.size());
  CUevent done = gpu.event();
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(cu.cuEventRecord(done, gpu.non_blocking));
  SUCCEEDS(cu.cuMemcpyHtoDAsync(to, bytes.data(), bytes.size() / 4, gpu.non_blocking));
  ANSWERS(cu.cuEventQuery(done), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuMemcpyHtoDAsync(to, bytes.data(), bytes.size(), gpu.non_blocking));
  SUCCEEDS(cu.cuEventQuery(done));
}

CONFORMANCE(Waits, TheLegacyStreamAnswersForBlockingStreams) {
  const Gpu gpu{cu};
  gpu.occupy(gpu.blocking);
  ANSWERS(cu.cuStreamQuery(nullptr), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuStreamSynchronize(nullptr));
  SUCCEEDS(cu.cuStreamQuery(gpu.blocking));
}

CONFORMANCE(Waits, AnEmptyBlockingStreamDoesNotAnswerForTheLegacyStream) {
  const Gpu gpu{cu};
  gpu.occupy(nullptr);
  SUCCEEDS(cu.cuStreamQuery(gpu.blocking));
  SUCCEEDS(cu.cuStreamSynchronize(gpu.blocking));
  ANSWERS(cu.cuStreamQuery(nullptr), CUDA_ERROR_NOT_READY);
}

CONFORMANCE(Waits, ThePerThreadStreamTakesTurnsOnlyWithTheLegacyStream) {
  const Gpu gpu{cu};
  unsigned value = 0;
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuMemcpyDtoH_v2_ptds(&value, gpu.buffer, 4));
  ANSWERS(cu.cuStreamQuery(gpu.blocking), CUDA_ERROR_NOT_READY);
  SUCCEEDS(gpu.store(gpu.buffer, 8, CU_STREAM_LEGACY));
  SUCCEEDS(cu.cuMemcpyDtoH_v2_ptds(&value, gpu.buffer, 4));
  ANSWERS(value, 8);
  gpu.occupy(CU_STREAM_PER_THREAD);
  ANSWERS(cu.cuStreamQuery_ptsz(nullptr), CUDA_ERROR_NOT_READY);
}

CONFORMANCE(Waits, DestroyingAStreamOrEventLeavesItsWorkRunning) {
  const Gpu gpu{cu};
  CUevent destroyed = gpu.event();
  CUevent kept = gpu.event();
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(gpu.store(gpu.buffer, 5, gpu.non_blocking));
  SUCCEEDS(cu.cuEventRecord(destroyed, gpu.non_blocking));
  SUCCEEDS(cu.cuEventRecord(kept, gpu.non_blocking));
  SUCCEEDS(cu.cuEventDestroy(destroyed));
  SUCCEEDS(cu.cuStreamDestroy(gpu.non_blocking));
  ANSWERS(cu.cuEventQuery(kept), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(gpu.read(gpu.buffer), 5);
}

}  // namespace
}  // namespace misfire::conformance
