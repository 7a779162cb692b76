#pragma once

#include <misfire/injector.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

namespace misfire::test {

/// Counts what reaches it, and answers as the test says: with success, unless told otherwise.
struct BackEnd final : Hooks {
  void fault_device(CUresult code) noexcept override { device_faults.push_back(code); }

  std::function<CUresult(Call&)> answer = [](Call& /*call*/) { return CUDA_SUCCESS; };
  std::atomic<int> calls = 0;
  std::vector<CUresult> device_faults;
};

inline Driver table_over(const std::shared_ptr<BackEnd>& back_end) {
  const auto enter = [](void* state, Call& call) {
    auto& self = *static_cast<BackEnd*>(state);
    ++self.calls;
    return self.answer(call);
  };
  auto table = std::make_shared<detail::Table>();
  table->slots.fill({enter, back_end.get()});
  table->hooks = back_end;
  return Driver{table};
}

/// An injector with a plan, over a BackEnd.
struct Rig {
  explicit Rig(std::string_view plan) : injector{table_over(back_end), parse_plan(plan).value()} {}

  [[nodiscard]] CUresult allocate(std::size_t bytes = 16, CallSite site = CallSite::current()) const {
    CUdeviceptr pointer = 0;
    return driver.cuMemAlloc(&pointer, bytes, site);
  }
  [[nodiscard]] CUresult launch(CUfunction kernel = nullptr) const {
    return driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
  }
  /// Makes allocations, and gives an 'x' for each that fails and a '.' for each that does not.
  [[nodiscard]] std::string pattern(int count) const {
    std::string marks;
    while (count-- > 0) marks += allocate() == CUDA_SUCCESS ? '.' : 'x';
    return marks;
  }

  std::shared_ptr<BackEnd> back_end = std::make_shared<BackEnd>();
  Injector injector;
  Driver driver = injector.driver();
};

}  // namespace misfire::test
