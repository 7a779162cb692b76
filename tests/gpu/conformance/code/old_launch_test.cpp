#include "gpu/conformance/sample_module.h"

#include <bit>

namespace misfire::conformance {
namespace {

CUfunction aimed_at_buffer(const Gpu& gpu, CUfunction kernel) {
  CUdeviceptr to = gpu.buffer;
  SUCCEEDS(gpu.cu.cuParamSetv(kernel, 0, &to, sizeof to));
  return kernel;
}

CONFORMANCE(OldLaunches, KeepTheirParametersFromOneToTheNext) {
  const Gpu gpu{cu};
  CUfunction store = aimed_at_buffer(gpu, gpu.store_kernel);
  SUCCEEDS(cu.cuParamSeti(store, 8, 5));
  SUCCEEDS(cu.cuParamSetSize(store, 12));
  SUCCEEDS(cu.cuFuncSetBlockShape(store, 1, 1, 1));
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuLaunch(store));
  SUCCEEDS(cu.cuParamSetf(store, 8, 1.5F));
  ANSWERS(gpu.read(gpu.buffer), 5);
  SUCCEEDS(cu.cuLaunchGridAsync(store, 1, 1, gpu.blocking));
  ANSWERS(gpu.read(gpu.buffer), std::bit_cast<unsigned>(1.5F));
}

CONFORMANCE(OldLaunches, UseTheShapeAndTheSharedMemoryThatWereSet) {
  const Gpu gpu{cu};
  const std::string text = ptx_with(R"(.visible .entry count(.param .u64 total) {
  .reg .u64 %total;
  .reg .u32 %bytes;
  ld.param.u64 %total, [total];
  red.add.u32 [%total], 1;
  mov.u32 %bytes, %dynamic_smem_size;
  st.u32 [%total+4], %bytes;
})");
  CUfunction count = aimed_at_buffer(gpu, function_in(cu, module_from(cu, text.c_str()), "count"));
  SUCCEEDS(cu.cuParamSetSize(count, 8));
  SUCCEEDS(cu.cuLaunch(count));
  ANSWERS(gpu.read(gpu.buffer), 1);
  SUCCEEDS(cu.cuFuncSetBlockShape(count, 2, 3, 2));
  SUCCEEDS(cu.cuFuncSetSharedSize(count, 256));
  SUCCEEDS(cu.cuLaunchGrid(count, 5, 2));
  ANSWERS(gpu.read(gpu.buffer), 121);
  ANSWERS(gpu.read(gpu.buffer + 4), 256);
}

CONFORMANCE(OldLaunches, CheckTheirArguments) {
  const Gpu gpu{cu};
  ANSWERS(cu.cuFuncSetBlockShape(gpu.nothing, 0, 1, 1), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuFuncSetBlockShape(gpu.nothing, 1024, 2, 1), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuFuncSetBlockShape(nullptr, 1, 1, 1), CUDA_ERROR_INVALID_HANDLE);
  ANSWERS(cu.cuParamSetSize(gpu.nothing, 32765), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuParamSeti(gpu.nothing, 32764, 1), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuLaunchGrid(gpu.nothing, 0, 1), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuLaunchGrid(gpu.nothing, 1, 65536), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuLaunch(nullptr), CUDA_ERROR_INVALID_HANDLE);
  ANSWERS(cu.cuFuncSetSharedSize(gpu.nothing, 49153), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuFuncSetAttribute(gpu.nothing, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60000));
  SUCCEEDS(cu.cuFuncSetSharedSize(gpu.nothing, 60000));
  SUCCEEDS(cu.cuParamSetSize(aimed_at_buffer(gpu, gpu.store_kernel), 16));
  ANSWERS(cu.cuLaunch(gpu.store_kernel), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
}

CONFORMANCE(Functions, TakeABankSizeThatChangesNothing) {
  const Gpu gpu{cu};
  SUCCEEDS(cu.cuFuncSetSharedMemConfig(gpu.nothing, CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE));
  ANSWERS(cu.cuFuncSetSharedMemConfig(gpu.nothing, static_cast<CUsharedconfig>(3)), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuFuncSetSharedMemConfig(nullptr, CU_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE),
          CUDA_ERROR_INVALID_HANDLE);
}

}  // namespace
}  // namespace misfire::conformance
