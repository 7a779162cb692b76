#include "gpu/conformance/harness.h"

#include <cstring>
#include <string>

namespace misfire::conformance {
namespace {

std::string module_with(const char* version, const char* target, const char* body) {
  return std::string{".version "} + version + "\n.target " + target +
         "\n.address_size 64\n.visible .entry k() {" + body + "}\n";
}

CONFORMANCE(Modules, BadImagesHaveTheirOwnCodes) {
  const Gpu gpu{cu};
  auto module = untouched<CUmodule>();
  ANSWERS(cu.cuModuleLoadData(&module, "not a module"), CUDA_ERROR_INVALID_IMAGE);
  ANSWERS(cu.cuModuleLoadData(&module, nullptr), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuModuleLoadData(&module, module_with("8.0", "sm_75", "bogus;").c_str()),
          CUDA_ERROR_INVALID_PTX);
  ANSWERS(cu.cuModuleLoadData(&module, module_with("8.0", "sm_75", "{ ret;").c_str()),
          CUDA_ERROR_INVALID_PTX);
  ANSWERS(cu.cuModuleLoadData(&module, module_with("9.0", "sm_121", "ret;").c_str()), CUDA_ERROR_INVALID_PTX);
  ANSWERS(cu.cuModuleLoadData(&module, module_with("99.0", "sm_75", "ret;").c_str()),
          CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  ANSWERS(cu.cuModuleLoad(&module, "no-such-file.ptx"), CUDA_ERROR_FILE_NOT_FOUND);
  HOLDS(module == untouched<CUmodule>());
  ANSWERS(cu.cuModuleUnload(nullptr), CUDA_ERROR_INVALID_HANDLE);
  SUCCEEDS(cu.cuCtxSynchronize());
}

CONFORMANCE(Modules, WriteTheirErrorLog) {
  const Gpu gpu{cu};
  CUmodule module = nullptr;
  char log[512] = {};
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log)};
  ANSWERS(cu.cuModuleLoadDataEx(&module, module_with("8.0", "sm_75", "bogus;").c_str(), 2, options, values),
          CUDA_ERROR_INVALID_PTX);
  HOLDS(std::strstr(log, "line 4") != nullptr);
}

CONFORMANCE(Modules, GiveOneHandleForEachKernel) {
  const Gpu gpu{cu};
  CUfunction function = nullptr;
  SUCCEEDS(cu.cuModuleGetFunction(&function, gpu.module, "busy"));
  HOLDS(function == gpu.busy);
  ANSWERS(cu.cuModuleGetFunction(&function, gpu.module, "absent"), CUDA_ERROR_NOT_FOUND);
  HOLDS(function == nullptr);
}

CONFORMANCE(Launches, BadArgumentsDoNoHarm) {
  const Gpu gpu{cu};
  const auto launch = [&](unsigned grid_x, unsigned grid_y, unsigned block_x, unsigned block_y,
                          unsigned shared) {
    return cu.cuLaunchKernel(gpu.nothing, grid_x, grid_y, 1, block_x, block_y, 1, shared, nullptr, nullptr,
                             nullptr);
  };
  SUCCEEDS(launch(1, 65535, 1, 1, 0));
  SUCCEEDS(launch(1, 1, 32, 32, 49152));
  ANSWERS(launch(0, 1, 1, 1, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(launch(1, 1, 1025, 1, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(launch(1, 1, 32, 33, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(launch(1, 65536, 1, 1, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(launch(1, 1, 1, 1, 49153), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(gpu.launch(nullptr, nullptr), CUDA_ERROR_INVALID_HANDLE);
  ANSWERS(gpu.launch(gpu.store_kernel, nullptr), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuCtxSynchronize());
}

CONFORMANCE(Launches, TakePackedParameters) {
  const Gpu gpu{cu};
  struct {
    CUdeviceptr address;
    unsigned value;
    unsigned spare[5];
  } packed{gpu.buffer, 6, {}};
  std::size_t bytes = 12;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  void* pointers[] = {&packed.address, &packed.value};
  SUCCEEDS(gpu.launch(gpu.store_kernel, nullptr, nullptr, extra));
  ANSWERS(gpu.read(gpu.buffer), 6);
  ANSWERS(gpu.launch(gpu.store_kernel, nullptr, pointers, extra), CUDA_ERROR_INVALID_VALUE);
  bytes = 8;
  SUCCEEDS(gpu.launch(gpu.store_kernel, nullptr, nullptr, extra));
  bytes = 16;
  ANSWERS(gpu.launch(gpu.store_kernel, nullptr, nullptr, extra), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  bytes = sizeof packed;
  ANSWERS(gpu.launch(gpu.store_kernel, nullptr, nullptr, extra), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
}

CONFORMANCE(Launches, TakeAConfigurationAndCopyTheirParameters) {
  const Gpu gpu{cu};
  CUdeviceptr address = gpu.buffer;
  unsigned value = 7;
  void* pointers[] = {&address, &value};
  const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, gpu.blocking, nullptr, 0};
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuLaunchKernelEx(&config, gpu.store_kernel, pointers, nullptr));
  value = 8;
  ANSWERS(gpu.read(gpu.buffer), 7);
}

}  // namespace
}  // namespace misfire::conformance
