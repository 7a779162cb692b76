#include "sample_module.h"

namespace misfire::conformance {
namespace {

std::size_t limit_of(const Driver& cu, CUlimit limit) {
  std::size_t value = 7;
  SUCCEEDS(cu.cuCtxGetLimit(&value, limit));
  return value;
}

CONFORMANCE(Limits, HaveDefaultsAndAreRounded) {
  const Gpu gpu{cu};
  int cache_bytes = 0;
  SUCCEEDS(cu.cuDeviceGetAttribute(&cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 0));
  ANSWERS(limit_of(cu, CU_LIMIT_STACK_SIZE), 1024);
  ANSWERS(limit_of(cu, CU_LIMIT_PRINTF_FIFO_SIZE), 8650752);
  ANSWERS(limit_of(cu, CU_LIMIT_MALLOC_HEAP_SIZE), 8 << 20);
  ANSWERS(limit_of(cu, CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT), 2048);
  ANSWERS(limit_of(cu, CU_LIMIT_MAX_L2_FETCH_GRANULARITY), 64);
  ANSWERS(limit_of(cu, CU_LIMIT_PERSISTING_L2_CACHE_SIZE), cache_bytes / 16 * 3);

  const auto granted = [&](CUlimit limit, std::size_t value) {
    SUCCEEDS(cu.cuCtxSetLimit(limit, value));
    return limit_of(cu, limit);
  };
  ANSWERS(granted(CU_LIMIT_STACK_SIZE, 2001), 2016);
  ANSWERS(granted(CU_LIMIT_PRINTF_FIFO_SIZE, 1), 512 << 10);
  ANSWERS(granted(CU_LIMIT_PRINTF_FIFO_SIZE, 5000193), 5000448);
  ANSWERS(granted(CU_LIMIT_MALLOC_HEAP_SIZE, 1), 4 << 20);
  ANSWERS(granted(CU_LIMIT_MALLOC_HEAP_SIZE, 5000001), 5046272);
  ANSWERS(granted(CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, 1), 32);
  ANSWERS(granted(CU_LIMIT_MAX_L2_FETCH_GRANULARITY, 33), 33);
  ANSWERS(granted(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 1), cache_bytes / 16);

  const Gpu other{cu};
  ANSWERS(limit_of(cu, CU_LIMIT_STACK_SIZE), 1024);
}

CONFORMANCE(Limits, RefuseWhatTheDeviceCannotDo) {
  const Gpu gpu{cu};
  std::size_t value = 0;
  ANSWERS(cu.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 5000001), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuCtxSetLimit(CU_LIMIT_MAX_L2_FETCH_GRANULARITY, 129), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuCtxSetLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 1 << 30), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuCtxSetLimit(CU_LIMIT_SHMEM_SIZE, 0), CUDA_ERROR_NOT_PERMITTED);
  ANSWERS(cu.cuCtxGetLimit(&value, CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH), CUDA_ERROR_UNSUPPORTED_LIMIT);
  ANSWERS(cu.cuCtxGetLimit(&value, CU_LIMIT_MAX), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(Limits, TheHeapHasItsSizeAndKeepsItOnceUsed) {
  const Gpu gpu{cu};
  CUfunction take = function_in(cu,
                                module_from(cu, ptx_with(R"(
.extern .func (.param .b64 block) malloc(.param .b64 bytes);
.visible .entry take(.param .u64 out, .param .u64 wanted) {
  .reg .u64 %value, %out;
  .reg .u32 %got;
  ld.param.u64 %value, [wanted];
  {
    .param .b64 bytes;
    .param .b64 block;
    st.param.b64 [bytes], %value;
    call (block), malloc, (bytes);
    ld.param.b64 %value, [block];
  }
  min.u64 %value, %value, 1;
  cvt.u32.u64 %got, %value;
  ld.param.u64 %out, [out];
  st.u32 [%out], %got;
  ret;
})")
                                                    .c_str()),
                                "take");
  const auto gets = [&](std::size_t bytes) {
    CUdeviceptr out = gpu.buffer;
    void* parameters[] = {&out, &bytes};
    SUCCEEDS(gpu.launch(take, nullptr, parameters));
    return gpu.read(out);
  };
  SUCCEEDS(cu.cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 32 << 20));
  ANSWERS(gets(64 << 20), 0);
  ANSWERS(gets(12 << 20), 1);
  ANSWERS(cu.cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 64 << 20), CUDA_ERROR_INVALID_VALUE);
}

}  // namespace
}  // namespace misfire::conformance
