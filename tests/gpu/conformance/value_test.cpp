// Streams and kernels that wait for a value in memory. Every wait here is released, or gives up.
#include "sample_module.h"

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

namespace misfire::conformance {
namespace {

CUstreamBatchMemOpParams word_write(CUdeviceptr address, unsigned value) {
  CUstreamBatchMemOpParams operation{};
  operation.writeValue = {.operation = CU_STREAM_MEM_OP_WRITE_VALUE_32, .address = address, .value = value};
  return operation;
}

CONFORMANCE(Values, HoldAStreamUntilTheirConditionIsMet) {
  const Gpu gpu{cu};
  CUstream stream = gpu.non_blocking;
  unsigned* pinned = gpu.allocate_pinned(2);
  const auto flag = reinterpret_cast<CUdeviceptr>(pinned);
  const auto is_held_until = [&](unsigned condition, unsigned wanted, unsigned before, unsigned after) {
    std::atomic_ref{* pinned} = before;
    SUCCEEDS(cu.cuStreamWaitValue32(stream, flag, wanted, condition));
    bool is_held = true;
    for (int query = 0; query < 5; ++query) {
      std::this_thread::sleep_for(std::chrono::milliseconds{2});
      is_held = is_held && cu.cuStreamQuery(stream) == CUDA_ERROR_NOT_READY;
    }
    std::atomic_ref{* pinned} = after;
    SUCCEEDS(cu.cuStreamSynchronize(stream));
    return is_held;
  };
  HOLDS(is_held_until(CU_STREAM_WAIT_VALUE_GEQ, 3, 2, 4));
  HOLDS(is_held_until(CU_STREAM_WAIT_VALUE_GEQ, 3, 0xffff'fff0, 3));
  HOLDS(is_held_until(CU_STREAM_WAIT_VALUE_EQ, 3, 4, 3));
  HOLDS(is_held_until(CU_STREAM_WAIT_VALUE_AND, 6, 9, 4));
  HOLDS(is_held_until(CU_STREAM_WAIT_VALUE_NOR, 0xffff'fffe, 1, 0));

  SUCCEEDS(cu.cuStreamWriteValue64(gpu.blocking, gpu.buffer, 0x1'0000'0000, 0));
  SUCCEEDS(cu.cuStreamWaitValue64(stream, gpu.buffer, 0x1'0000'0000, CU_STREAM_WAIT_VALUE_GEQ));
  SUCCEEDS(cu.cuStreamSynchronize(stream));
  ANSWERS(gpu.read(gpu.buffer + 4), 1);
}

CONFORMANCE(Values, HaveTheirArgumentsChecked) {
  const Gpu gpu{cu};
  CUstream stream = gpu.non_blocking;
  CUdeviceptr managed = 0;
  CUdeviceptr pooled = 0;
  SUCCEEDS(cu.cuMemAllocManaged(&managed, 64, CU_MEM_ATTACH_GLOBAL));
  SUCCEEDS(cu.cuMemAllocAsync(&pooled, 64, stream));
  ANSWERS(cu.cuStreamWaitValue32(stream, gpu.buffer, 0, 4), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamWaitValue32(stream, gpu.buffer, 0, CU_STREAM_WAIT_VALUE_FLUSH),
          CUDA_ERROR_NOT_SUPPORTED);
  ANSWERS(cu.cuStreamWaitValue32(stream, gpu.buffer + 2, 0, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamWaitValue64(stream, gpu.buffer + 4, 0, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamWaitValue32(stream, 0, 0, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamWriteValue32(stream, managed, 0, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamWriteValue32(stream, pooled, 0, 0), CUDA_ERROR_INVALID_VALUE);

  std::vector batch(256, word_write(gpu.buffer, 3));
  SUCCEEDS(cu.cuStreamBatchMemOp(stream, 0, batch.data(), 0));
  SUCCEEDS(cu.cuStreamBatchMemOp(stream, 255, batch.data(), 0));
  ANSWERS(cu.cuStreamBatchMemOp(stream, 256, batch.data(), 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuStreamBatchMemOp(stream, 1, batch.data(), 1), CUDA_ERROR_INVALID_VALUE);
  batch = {word_write(gpu.buffer, 9), word_write(gpu.buffer + 1, 9)};
  ANSWERS(cu.cuStreamBatchMemOp(stream, 2, batch.data(), 0), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(gpu.read(gpu.buffer), 3);
}

CONFORMANCE(Values, ComeInBatchesOfKnownOperations) {
  const Gpu gpu{cu};
  const auto queue = [&](unsigned code, unsigned flags) {
    CUstreamBatchMemOpParams operation{};
    operation.memoryBarrier = {static_cast<CUstreamBatchMemOpType>(code), flags};
    return cu.cuStreamBatchMemOp(gpu.non_blocking, 1, &operation, 0);
  };
  ANSWERS(queue(0, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(queue(7, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(queue(CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES, 0), CUDA_ERROR_NOT_SUPPORTED);
  SUCCEEDS(queue(CU_STREAM_MEM_OP_BARRIER, CU_STREAM_MEMORY_BARRIER_TYPE_SYS));
  SUCCEEDS(queue(CU_STREAM_MEM_OP_BARRIER, CU_STREAM_MEMORY_BARRIER_TYPE_GPU));
  ANSWERS(queue(CU_STREAM_MEM_OP_BARRIER, 2), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(Values, MayBeVariablesOrRegisteredMemory) {
  const Gpu gpu{cu};
  const CUdeviceptr variable = global_in(cu, module_from(cu, ptx_with(".global .u32 flag;").c_str()), "flag");
  std::vector<unsigned> registered(1024);
  SUCCEEDS(cu.cuMemHostRegister(registered.data(), 4096, CU_MEMHOSTREGISTER_DEVICEMAP));
  SUCCEEDS(cu.cuStreamWriteValue32(gpu.blocking, variable, 5, 0));
  SUCCEEDS(cu.cuStreamWriteValue32(gpu.blocking, reinterpret_cast<CUdeviceptr>(registered.data()), 6, 0));
  ANSWERS(gpu.read(variable), 5);
  ANSWERS(registered[0], 6);
  SUCCEEDS(cu.cuMemHostUnregister(registered.data()));
}

CONFORMANCE(Values, AreSeenByARunningKernel) {
  const Gpu gpu{cu};
  // It answers the first word in the second, or gives up after about two seconds.
  const std::string text = ptx_with(R"(.entry answer(.param .u64 words) {
    .reg .u64 a; .reg .u32 seen, tries; .reg .pred waits;
    ld.param.u64 a, [words]; mov.u32 tries, 0;
  again:
    nanosleep.u32 1000; ld.volatile.u32 seen, [a]; add.u32 tries, tries, 1;
    setp.eq.u32 waits, seen, 0; setp.lt.and.u32 waits, tries, 2000000, waits; @waits bra again;
    st.volatile.u32 [a+4], seen; })");
  CUfunction answer = function_in(cu, module_from(cu, text.c_str()), "answer");
  unsigned* words = gpu.allocate_pinned(2);
  words[0] = words[1] = 0;
  void* parameters[] = {&words};
  SUCCEEDS(gpu.launch(answer, gpu.non_blocking, parameters));
  for (int query = 0; query < 5; ++query) ANSWERS(cu.cuStreamQuery(gpu.non_blocking), CUDA_ERROR_NOT_READY);
  std::atomic_ref{words[0]} = 8;
  SUCCEEDS(cu.cuStreamSynchronize(gpu.non_blocking));
  ANSWERS(words[1], 8);
}

}  // namespace
}  // namespace misfire::conformance
