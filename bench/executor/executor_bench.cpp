// Kernels on the fake, on one thread and on all, against the same job as a loop on the host. They take turns,
// and the best time of each counts.
#include <benchmark/benchmark.h>
#include <misfire/fake_driver.h>
#include <misfire/result_code.h>

#include "pocl.h"
#include "stopwatch.h"
#include "workloads.fatbin.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace misfire::workloads {
namespace {

struct Workload {
  const char* kernel;
  void (*natively)(Images);
  /// Of the square image.
  int side;
  /// A block has 256 threads.
  unsigned block_width = 32;
  bool is_in_opencl = false;
};

void check(CUresult code) {
  if (code != CUDA_SUCCESS) throw std::runtime_error{describe(code)};
}

/// A fake with the workload's kernel and input. Its objects go with it.
class OnFake {
 public:
  OnFake(const Workload& workload, const std::vector<float>& in, const FakeOptions& options)
      : workload_{workload}, cu_{FakeDriver{options}.driver()}, count_{in.size()} {
    CUcontext context = nullptr;
    CUmodule module = nullptr;
    check(cu_.cuInit(0));
    check(cu_.cuCtxCreate(&context, nullptr, 0, 0));
    check(cu_.cuModuleLoadData(&module, embedded::workloads().data()));
    check(cu_.cuModuleGetFunction(&kernel_, module, workload.kernel));
    for (CUdeviceptr* buffer : {&in_, &out_}) check(cu_.cuMemAlloc(buffer, count_ * sizeof(float)));
    check(cu_.cuMemcpyHtoD(in_, in.data(), count_ * sizeof(float)));
  }

  [[nodiscard]] double seconds() const {
    check(cu_.cuMemsetD32(out_, 0, count_));
    check(cu_.cuCtxSynchronize());
    Images images{reinterpret_cast<float*>(in_), reinterpret_cast<float*>(out_), workload_.side,
                  workload_.side};
    void* parameters[] = {&images};
    const auto side = static_cast<unsigned>(workload_.side);
    const unsigned width = workload_.block_width;
    const unsigned height = 256 / width;
    return seconds_for([&] {
      check(cu_.cuLaunchKernel(kernel_, side / width, side / height, 1, width, height, 1, 0, nullptr,
                               parameters, nullptr));
      check(cu_.cuCtxSynchronize());
    });
  }

  [[nodiscard]] std::vector<float> output() const {
    std::vector<float> out(count_);
    check(cu_.cuMemcpyDtoH(out.data(), out_, count_ * sizeof(float)));
    return out;
  }

 private:
  const Workload& workload_;
  Driver cu_;
  std::size_t count_;
  CUfunction kernel_ = nullptr;
  CUdeviceptr in_ = 0;
  CUdeviceptr out_ = 0;
};

bool are_close(const std::vector<float>& some, const std::vector<float>& others) {
  return std::ranges::equal(some, others,
                            [](float a, float b) { return std::abs(a - b) <= 2e-3F * (1 + std::abs(a)); });
}

/// How much slower the kernel is while each access is checked for races, on a small image.
double cost_of_kernel_checks(Workload workload, std::vector<float> in) {
  workload.side = 256;
  in.resize(std::size_t{256} * 256);
  const auto best_with = [&](std::uint64_t checks) {
    const OnFake fake{workload, in, {.kernel_threads = 1, .kernel_checks = checks}};
    return std::min(fake.seconds(), fake.seconds());
  };
  return best_with(UINT64_MAX) / best_with(0);
}

void compare(benchmark::State& state, const Workload& workload) {
  std::vector<float> in(static_cast<std::size_t>(workload.side) * static_cast<std::size_t>(workload.side));
  // Halves hold these exactly.
  for (std::size_t index = 0; index < in.size(); ++index)
    in[index] = static_cast<float>(index * 797 % 2039) / 2048;
  std::vector<float> out(in.size());
  const OnFake alone{workload, in, {.kernel_threads = 1}};
  const OnFake together{workload, in, {}};

  double native = std::numeric_limits<double>::infinity();
  double on_one = native;
  double on_all = native;
  for ([[maybe_unused]] const auto iteration : state) {
    std::ranges::fill(out, 0.0F);
    native = std::min(native, seconds_for([&] {
                        workload.natively({in.data(), out.data(), workload.side, workload.side});
                      }));
    on_one = std::min(on_one, alone.seconds());
    on_all = std::min(on_all, together.seconds());
  }
  if (!are_close(out, alone.output()) || alone.output() != together.output())
    state.SkipWithError("the fake and the host disagree");
  state.counters["times_native"] = on_one / native;
  state.counters["gain_from_threads"] = on_one / on_all;
  state.counters["cost_of_kernel_checks"] = cost_of_kernel_checks(workload, in);

  std::vector<float> other(workload.is_in_opencl ? in.size() : 0);
  if (const auto pocl = other.empty() ? std::nullopt
                                      : seconds_on_pocl(workload.kernel, {in.data(), other.data(),
                                                                          workload.side, workload.side})) {
    if (!are_close(out, other)) state.SkipWithError("PoCL and the host disagree");
    state.counters["pocl_times_native"] = *pocl / native;
  }
}

constexpr Workload kWorkloads[] = {
    {"arithmetic", arithmetic_natively, 2048},       {"stencil", stencil_natively, 4096, 32, true},
    {"product", product_natively, 768, kTile, true}, {"matrix_product", product_natively, 768, kTile},
    {"functions", functions_natively, 4096},         {"halves", halves_natively, 4096},
    {"histogram", histogram_natively, 4096},         {"transpose", transpose_natively, 4096}};

[[maybe_unused]] const bool kAreRegistered = [] {
  for (const Workload& workload : kWorkloads)
    benchmark::RegisterBenchmark(workload.kernel, compare, workload)
        ->Iterations(4)
        ->Unit(benchmark::kMillisecond);
  return true;
}();

}  // namespace
}  // namespace misfire::workloads
