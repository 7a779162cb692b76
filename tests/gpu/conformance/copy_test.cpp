#include "harness.h"

#include <array>

namespace misfire::conformance {
namespace {

CONFORMANCE(Copies, StayWithinOneAllocation) {
  const Gpu gpu{cu};
  std::array<char, 4096> host{};
  const CUdeviceptr small = gpu.allocate(1024);
  SUCCEEDS(cu.cuMemcpyHtoD(small, host.data(), 1024));
  ANSWERS(cu.cuMemcpyHtoD(small, host.data(), 1025), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemcpyHtoD(small + 1000, host.data(), 25), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemcpyDtoH(host.data(), small, 1025), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuMemcpyHtoD(small, host.data(), 0));
  SUCCEEDS(cu.cuMemcpyHtoD(0, nullptr, 0));
  ANSWERS(cu.cuMemcpyHtoD(0, host.data(), 4), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemcpyHtoD(small, nullptr, 4), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemcpyHtoD(small, gpu.allocate_pinned(4), 20), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemsetD8(small, 0, 1025), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemsetD32(small + 1, 0, 1), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemcpyDtoD(small, gpu.buffer, 2048), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuMemFree(small));
  ANSWERS(cu.cuMemcpyHtoD(small, host.data(), 4), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuCtxSynchronize());
}

CONFORMANCE(Copies, FindTheirDirectionFromTheAddresses) {
  const Gpu gpu{cu};
  unsigned source = 41;
  unsigned middle = 0;
  unsigned result = 0;
  SUCCEEDS(cu.cuMemcpy(gpu.buffer, reinterpret_cast<CUdeviceptr>(&source), 4));
  SUCCEEDS(cu.cuMemcpyAsync(gpu.buffer + 4, gpu.buffer, 4, gpu.blocking));
  SUCCEEDS(cu.cuMemcpy(reinterpret_cast<CUdeviceptr>(&middle), gpu.buffer + 4, 4));
  SUCCEEDS(cu.cuMemcpy(reinterpret_cast<CUdeviceptr>(&result), reinterpret_cast<CUdeviceptr>(&middle), 4));
  ANSWERS(result, 41);
}

CONFORMANCE(Fills, RepeatAnElementOfTheirWidth) {
  const Gpu gpu{cu};
  SUCCEEDS(cu.cuMemsetD32Async(gpu.buffer, 0x01020304, 5, gpu.blocking));
  SUCCEEDS(cu.cuMemsetD16(gpu.buffer + 2, 0x0506, 3));
  SUCCEEDS(cu.cuMemsetD8(gpu.buffer + 9, 7, 2));
  ANSWERS(gpu.read(gpu.buffer), 0x05060304);
  ANSWERS(gpu.read(gpu.buffer + 4), 0x05060506);
  ANSWERS(gpu.read(gpu.buffer + 8), 0x01070704);
  ANSWERS(gpu.read(gpu.buffer + 16), 0x01020304);
  ANSWERS(gpu.read(gpu.buffer + 20), 0);
}

CONFORMANCE(Fills, ThatAreCapturedMeetTheirBoundsOnlyAtInstantiation) {
  const Gpu gpu{cu};
  for (const CUdeviceptr start : {gpu.buffer, CUdeviceptr{64}}) {
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    SUCCEEDS(cu.cuStreamBeginCapture(gpu.non_blocking, CU_STREAM_CAPTURE_MODE_GLOBAL));
    SUCCEEDS(cu.cuMemsetD8Async(start, 0, 2 << 20, gpu.non_blocking));
    SUCCEEDS(cu.cuStreamEndCapture(gpu.non_blocking, &graph));
    ANSWERS(cu.cuGraphInstantiate(&executable, graph, 0), CUDA_ERROR_INVALID_VALUE);
  }
}

CONFORMANCE(Copies, ReadPageableMemoryAtOnceAndBlockToWriteIt) {
  const Gpu gpu{cu};
  unsigned value = 11;
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuMemcpyHtoDAsync(gpu.buffer, &value, 4, gpu.blocking));
  value = 22;
  ANSWERS(cu.cuStreamQuery(gpu.blocking), CUDA_ERROR_NOT_READY);
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(gpu.read(gpu.buffer), 11);
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuMemcpyDtoHAsync(&value, gpu.buffer, 4, gpu.blocking));
  ANSWERS(value, 11);
}

CONFORMANCE(Copies, ReadAndWritePinnedMemoryLater) {
  const Gpu gpu{cu};
  unsigned* value = gpu.allocate_pinned(1);
  *value = 11;
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuMemcpyHtoDAsync(gpu.buffer, value, 4, gpu.blocking));
  *value = 22;
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(gpu.read(gpu.buffer), 22);
  *value = 33;
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuMemcpyDtoHAsync(value, gpu.buffer, 4, gpu.blocking));
  ANSWERS(*value, 33);
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(*value, 22);
}

CONFORMANCE(Copies, BetweenPinnedBuffersBlock) {
  const Gpu gpu{cu};
  unsigned* values = gpu.allocate_pinned(2);
  values[0] = 5;
  values[1] = 0;
  const auto address = reinterpret_cast<CUdeviceptr>(values);
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuMemcpyAsync(address + 4, address, 4, gpu.blocking));
  ANSWERS(values[1], 5);
}

}  // namespace
}  // namespace misfire::conformance
