// How far a kernel can go in its stack and its shared memory before the device faults.
#include "sample_module.h"

namespace misfire::conformance {
namespace {

/// Launches `k(buffer, number)` with some dynamic shared memory, and waits for it.
CUresult run_with_number(const Gpu& gpu, CUfunction kernel, unsigned number, unsigned shared_bytes = 0) {
  CUdeviceptr buffer = gpu.buffer;
  void* parameters[] = {&buffer, &number};
  SUCCEEDS(gpu.cu.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, shared_bytes, nullptr, parameters, nullptr));
  return gpu.cu.cuCtxSynchronize();
}

CUfunction kernel_k(const Driver& cu, const char* text) {
  return function_in(cu, module_from(cu, ptx_with(text).c_str()), "k");
}

CONFORMANCE(Stack, BoundsRecursion) {
  const Gpu gpu{cu};
  CUfunction recursive = kernel_k(cu, R"(
    .func (.reg .u32 out) descend(.reg .u32 depth) {
      .reg .pred is_last; .reg .u32 below;
      mov.u32 out, 1; setp.eq.u32 is_last, depth, 0; @is_last ret;
      sub.u32 below, depth, 1; call (below), descend, (below); mad.lo.u32 out, below, below, depth; ret; }
    .entry k(.param .u64 to, .param .u32 depth) {
      .reg .u64 a; .reg .u32 r;
      ld.param.u64 a, [to]; ld.param.u32 r, [depth]; call (r), descend, (r); st.u32 [a], r; })");
  SUCCEEDS(run_with_number(gpu, recursive, 63));
  SUCCEEDS(cu.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 4096));
  SUCCEEDS(run_with_number(gpu, recursive, 255));
  ANSWERS(run_with_number(gpu, recursive, 256), CUDA_ERROR_ILLEGAL_ADDRESS);
}

CONFORMANCE(Stack, GrowsOnlyOnceWorkInFlightIsDone) {
  const Gpu gpu{cu};
  CUfunction roomy = kernel_k(cu, R"(.entry k(.param .u64 to) {
    .local .align 4 .b8 frame[8200]; .reg .u64 a, start, place; .reg .u32 r;
    ld.param.u64 a, [to]; ld.u64 place, [a]; mov.u64 start, frame; add.u64 place, place, start;
    st.local.u32 [place], 5; ld.local.u32 r, [start]; st.u32 [a+8], r; })");
  const auto waits = [&](auto call) {
    gpu.occupy(gpu.non_blocking);
    SUCCEEDS(call());
    const bool has_waited = cu.cuStreamQuery(gpu.non_blocking) == CUDA_SUCCESS;
    SUCCEEDS(cu.cuCtxSynchronize());
    return has_waited;
  };
  HOLDS(!waits([&] { return cu.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 1024); }));
  HOLDS(waits([&] { return cu.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 2048); }));
  HOLDS(waits([&] { return cu.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 512); }));
  HOLDS(!waits([&] { return cu.cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 16 << 20); }));
  CUdeviceptr buffer = gpu.buffer;
  void* parameters[] = {&buffer};
  HOLDS(waits([&] { return gpu.launch(roomy, gpu.blocking, parameters); }));
  HOLDS(!waits([&] { return gpu.launch(roomy, gpu.blocking, parameters); }));
  std::size_t limit = 0;
  SUCCEEDS(cu.cuCtxGetLimit(&limit, CU_LIMIT_STACK_SIZE));
  ANSWERS(limit, 8208);
}

CONFORMANCE(SharedMemory, EndsAtTheNextMultipleOf128Bytes) {
  const Gpu gpu{cu};
  CUfunction toucher = kernel_k(cu, R"(.extern .shared .align 4 .b8 tile[];
    .entry k(.param .u64 to, .param .u32 offset) {
      .reg .u64 a; .reg .u32 r, place;
      ld.param.u64 a, [to]; ld.param.u32 r, [offset]; mov.u32 place, tile; add.u32 place, place, r;
      st.volatile.shared.u32 [place], r; ld.volatile.shared.u32 r, [place]; st.u32 [a], r; })");
  SUCCEEDS(run_with_number(gpu, toucher, 124, 8));
  ANSWERS(gpu.read(gpu.buffer), 124);
  SUCCEEDS(run_with_number(gpu, toucher, 5116, 5000));
  ANSWERS(run_with_number(gpu, toucher, 5120, 5000), CUDA_ERROR_ILLEGAL_ADDRESS);
}

}  // namespace
}  // namespace misfire::conformance
