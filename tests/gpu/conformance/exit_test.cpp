#include "harness.h"

#include <misfire/fake_driver.h>

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace misfire::conformance {
namespace {

void ask_after_exit(const Gpu& gpu) {
  const Driver& cu = gpu.cu;
  CUcontext context = nullptr;
  CUgraph graph = nullptr;
  const char* text = nullptr;
  int number = 0;
  ANSWERS(cu.cuMemFree(gpu.buffer), CUDA_ERROR_DEINITIALIZED);
  ANSWERS(cu.cuStreamDestroy(gpu.blocking), CUDA_ERROR_DEINITIALIZED);
  ANSWERS(cu.cuModuleUnload(gpu.module), CUDA_ERROR_DEINITIALIZED);
  ANSWERS(cu.cuCtxDestroy(gpu.context), CUDA_ERROR_DEINITIALIZED);
  ANSWERS(cu.cuCtxGetCurrent(&context), CUDA_ERROR_DEINITIALIZED);
  ANSWERS(cu.cuGraphCreate(&graph, 0), CUDA_ERROR_DEINITIALIZED);
  ANSWERS(cu.cuInit(0), CUDA_ERROR_DEINITIALIZED);
  ANSWERS(cu.cuDriverGetVersion(&number), CUDA_ERROR_DEINITIALIZED);
  ANSWERS(cu.cuGetErrorName(CUDA_SUCCESS, &text), CUDA_ERROR_DEINITIALIZED);
  HOLDS(text == nullptr);
}

TEST(ExitOnFake, EndsEveryCall) {
  const FakeDriver fake;
  const Gpu gpu{fake.driver()};
  fake.shut_down();
  ask_after_exit(gpu);
}

TEST(ExitOnGpu, EndsEveryCall) {
  ask_real([](const Driver& cu) {
    static const Gpu* gpu = nullptr;
    // cuInit adds the driver's own handler, which then runs before this one.
    std::atexit([] {
      ask_after_exit(*gpu);
      std::fflush(nullptr);
      _exit(testing::Test::HasFailure() ? 1 : 0);
    });
    const Gpu live{cu};
    gpu = &live;
    std::exit(1);
  });
}

}  // namespace
}  // namespace misfire::conformance
