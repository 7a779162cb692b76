#include "harness.h"

#include <sys/wait.h>
#include <unistd.h>
#include <string_view>

namespace misfire::conformance {
namespace {

CONFORMANCE(Start, OnlyVersionsAndNamesWorkBeforeInit) {
  int number = 0;
  CUdeviceptr address = 1;
  CUcontext context = nullptr;
  const char* text = nullptr;
  SUCCEEDS(cu.cuDriverGetVersion(&number));
  HOLDS(number >= 13000);
  ANSWERS(cu.cuDeviceGetCount(&number), CUDA_ERROR_NOT_INITIALIZED);
  ANSWERS(cu.cuMemAlloc(&address, 16), CUDA_ERROR_NOT_INITIALIZED);
  ANSWERS(cu.cuCtxGetCurrent(&context), CUDA_ERROR_NOT_INITIALIZED);
  ANSWERS(cu.cuCtxSynchronize(), CUDA_ERROR_NOT_INITIALIZED);
  SUCCEEDS(cu.cuGetErrorName(CUDA_ERROR_OUT_OF_MEMORY, &text));
  HOLDS(std::string_view{text} == "CUDA_ERROR_OUT_OF_MEMORY");
  SUCCEEDS(cu.cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &text));
  HOLDS(std::string_view{text} == "out of memory");
  ANSWERS(cu.cuGetErrorName(static_cast<CUresult>(1000), &text), CUDA_ERROR_INVALID_VALUE);
  HOLDS(text == nullptr);
  ANSWERS(cu.cuGetErrorString(static_cast<CUresult>(1000), &text), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuInit(1), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuInit(0));
  SUCCEEDS(cu.cuInit(0));
}

CONFORMANCE(Start, AForkedChildCannotUseTheDriver) {
  const Gpu gpu{cu};
  const pid_t child = fork();
  if (child == 0) {
    CUdeviceptr address = 0;
    const bool refused = cu.cuMemAlloc(&address, 16) == CUDA_ERROR_NOT_INITIALIZED &&
                         cu.cuInit(0) == CUDA_ERROR_NOT_INITIALIZED;
    _exit(refused ? 0 : 1);
  }
  int status = -1;
  ANSWERS(waitpid(child, &status, 0), child);
  ANSWERS(status, 0);
  SUCCEEDS(cu.cuCtxSynchronize());
}

CONFORMANCE(Devices, QueriesCheckTheirArguments) {
  SUCCEEDS(cu.cuInit(0));
  CUdevice device = 7;
  int value = 0;
  char name[4] = {'x', 'x', 'x', 'x'};
  std::size_t bytes = 0;
  CUuuid uuid{};
  ANSWERS(cu.cuDeviceGet(&device, 99), CUDA_ERROR_INVALID_DEVICE);
  ANSWERS(cu.cuDeviceGet(&device, -1), CUDA_ERROR_INVALID_DEVICE);
  ANSWERS(device, 7);
  ANSWERS(cu.cuDeviceGet(nullptr, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuDeviceGetCount(nullptr), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0));
  ANSWERS(value, 32);
  SUCCEEDS(cu.cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 0));
  ANSWERS(cu.cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 99), CUDA_ERROR_INVALID_DEVICE);
  ANSWERS(cu.cuDeviceGetAttribute(&value, static_cast<CUdevice_attribute>(0), 0), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuDeviceGetName(name, sizeof name, 0));
  ANSWERS(name[3], 0);
  SUCCEEDS(cu.cuDeviceGetUuid(&uuid, 0));
  ANSWERS(cu.cuDeviceGetUuid(&uuid, 99), CUDA_ERROR_INVALID_DEVICE);
  SUCCEEDS(cu.cuDeviceTotalMem(&bytes, 0));
  HOLDS(bytes > 0);
}

}  // namespace
}  // namespace misfire::conformance
