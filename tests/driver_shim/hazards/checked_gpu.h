// A fake with a context, a zeroed buffer, two streams that nothing orders, and a few kernels.
#pragma once

#include "driver_shim/fake/fake_gpu.h"

#include <misfire/injector.h>

namespace misfire {

class CheckedGpu : public FakeGpu {
 public:
  static constexpr std::size_t kBytes = 64;

  explicit CheckedGpu(FakeOptions options = {}) : FakeGpu{loading_at_once(std::move(options))} {
    ok(cu.cuMemsetD8(buffer, 0, kBytes));
    ok(cu.cuCtxSynchronize());
  }

  /// Launches one thread that runs `body`, in which `a` is the address and `r` a register.
  void run(const std::string& body, CUdeviceptr address, CUstream on) {
    CUfunction& function = kernels_[body];
    if (function == nullptr) {
      function = kernel(
          ".visible .entry k(.param .u64 p) { .reg .u64 a; .reg .u32 r; ld.param.u64 a, [p];" + body + "}",
          "k");
    }
    void* parameters[] = {&address};
    ok(cu.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, on, parameters, nullptr));
  }

  [[nodiscard]] unsigned* pinned(std::size_t bytes = kBytes) const {
    void* memory = nullptr;
    ok(cu.cuMemAllocHost(&memory, bytes));
    return static_cast<unsigned*>(memory);
  }

  [[nodiscard]] Driver failing(std::string_view rule) const {
    return Injector{cu, parse_plan(rule).value()}.driver();
  }

  /// Runs all work, and gives each finding as "kind: role call, role call".
  [[nodiscard]] std::vector<std::string> findings() const {
    std::ignore = cu.cuCtxSynchronize_v2(context);
    return findings_so_far();
  }

  [[nodiscard]] std::vector<std::string> findings_so_far() const {
    std::vector<std::string> lines;
    for (const Finding& finding : fake.findings()) {
      std::string& line = lines.emplace_back(to_string(finding.kind));
      for (const Finding::Step& step : finding.steps)
        line += (&step == &finding.steps.front() ? ": " : ", ") + step.role + " " + step.call;
    }
    return lines;
  }

  CUdeviceptr buffer = allocate(kBytes);
  CUstream one = stream();
  CUstream two = stream();

 private:
  /// `run` loads each kernel when it first meets it.
  static FakeOptions loading_at_once(FakeOptions options) {
    options.loading_waits = false;
    return options;
  }

  std::map<std::string, CUfunction> kernels_;
};

inline constexpr const char* kLoad = "ld.u32 r, [a];";
inline constexpr const char* kStore = "st.u32 [a], 1;";
inline constexpr const char* kAtomic = "red.add.u32 [a], 1;";
inline constexpr const char* kCompute = "ld.u32 r, [a]; add.u32 r, r, 1;";

}  // namespace misfire
