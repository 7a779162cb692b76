// Kernels on the fake, against the same code on the host. The two take turns, and the best time of each
// counts.
#include <benchmark/benchmark.h>
#include <misfire/fake_driver.h>
#include <misfire/result_code.h>

#include "stopwatch.h"
#include "workloads.h"

#include <limits>
#include <stdexcept>
#include "workloads.fatbin.h"

namespace misfire::workloads {
namespace {

constexpr int kWidth = 2048;
constexpr unsigned kBlockWidth = 32;
constexpr unsigned kBlockHeight = 8;

void check(CUresult code) {
  if (code != CUDA_SUCCESS) throw std::runtime_error{describe(code)};
}

void compare(benchmark::State& state, const char* name, void (*natively)(Images)) {
  const auto height = static_cast<int>(state.range(0));
  std::vector<float> in(std::size_t{kWidth} * static_cast<unsigned>(height));
  for (std::size_t index = 0; index < in.size(); ++index) in[index] = static_cast<float>(index * 37 % 251);
  std::vector<float> out(in.size());
  const std::size_t bytes = in.size() * sizeof(float);

  const Driver cu = FakeDriver{}.driver();
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CUdeviceptr buffers[2]{};
  check(cu.cuInit(0));
  check(cu.cuCtxCreate(&context, nullptr, 0, 0));
  check(cu.cuModuleLoadData(&module, embedded::workloads().data()));
  check(cu.cuModuleGetFunction(&kernel, module, name));
  for (CUdeviceptr& buffer : buffers) check(cu.cuMemAlloc(&buffer, bytes));
  check(cu.cuMemcpyHtoD(buffers[0], in.data(), bytes));
  check(cu.cuCtxSynchronize());
  Images images{reinterpret_cast<float*>(buffers[0]), reinterpret_cast<float*>(buffers[1]), kWidth, height};
  void* parameters[] = {&images};

  double native = std::numeric_limits<double>::infinity();
  double fake = native;
  for ([[maybe_unused]] const auto iteration : state) {
    native = std::min(native, seconds_for([&] { natively({in.data(), out.data(), kWidth, height}); }));
    fake = std::min(
        fake, seconds_for([&] {
          check(cu.cuLaunchKernel(kernel, kWidth / kBlockWidth, static_cast<unsigned>(height) / kBlockHeight,
                                  1, kBlockWidth, kBlockHeight, 1, 0, nullptr, parameters, nullptr));
          check(cu.cuCtxSynchronize());
        }));
  }
  check(cu.cuMemcpyDtoH(in.data(), buffers[1], bytes));
  if (in != out) state.SkipWithError("the fake and the host disagree");
  state.counters["times_native"] = fake / native;
  state.counters["ns_per_thread"] = fake * 1e9 / static_cast<double>(in.size());
}

BENCHMARK_CAPTURE(compare, arithmetic, "arithmetic", arithmetic_natively)
    ->Arg(16)
    ->Arg(160)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(compare, stencil, "stencil", stencil_natively)
    ->Arg(200)
    ->Arg(2000)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace misfire::workloads
