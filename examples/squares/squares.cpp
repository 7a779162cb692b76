// A plain Driver API program that prints the sum of the first 100 squares. It has one bug, for a sweep to
// find:
//
//     misfire sweep -- squares
#include <cuda.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <span>

namespace misfire::embedded {
std::span<const std::byte> square_kernel();
}

namespace {

void check(CUresult code) {
  if (code == CUDA_SUCCESS) return;
  std::fprintf(stderr, "squares: CUDA error %d\n", code);
  std::exit(1);
}

}  // namespace

int main() {
  std::array<unsigned, 100> values{};
  std::iota(values.begin(), values.end(), 1U);

  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction square = nullptr;
  CUdeviceptr on_device = 0;
  check(cuInit(0));
  check(cuCtxCreate(&context, nullptr, 0, 0));
  check(cuModuleLoadData(&module, misfire::embedded::square_kernel().data()));
  check(cuModuleGetFunction(&square, module, "square"));
  check(cuMemAlloc(&on_device, sizeof values));
  check(cuMemcpyHtoD(on_device, values.data(), sizeof values));

  // The bug: a wait reports a kernel that went wrong, but not one that was never launched.
  void* arguments[] = {&on_device};
  cuLaunchKernel(square, 1, 1, 1, values.size(), 1, 1, 0, nullptr, arguments, nullptr);
  check(cuCtxSynchronize());

  check(cuMemcpyDtoH(values.data(), on_device, sizeof values));
  std::printf("%u\n", std::accumulate(values.begin(), values.end(), 0U));
  check(cuMemFree(on_device));
  check(cuCtxDestroy(context));
}
