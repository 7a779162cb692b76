// Passes for a real driver that is newer than the drop-in.
#include <cuda.h>

#include <string_view>

CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }

CUresult cuDriverGetVersion(int* version) {
  *version = 99000;
  return CUDA_SUCCESS;
}

extern "C" int cuFromTheFuture() { return 42; }

CUresult cuGetProcAddress(const char* name, void** function, int /*version*/, cuuint64_t /*flags*/,
                          CUdriverProcAddressQueryResult* /*status*/) {
  *function = std::string_view{name} == "cuInit" ? reinterpret_cast<void*>(cuInit)
                                                 : reinterpret_cast<void*>(cuFromTheFuture);
  return CUDA_SUCCESS;
}
