// A fake with a current context, for what only the fake does. tests/gpu/conformance has what both drivers do.
#pragma once

#include <gmock/gmock.h>
#include <misfire/fake_driver.h>

#include <string>
#include <vector>

namespace misfire {

inline void ok(CUresult code, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  if (code != CUDA_SUCCESS) ADD_FAILURE_AT(file, line) << "the call gave " << code;
}

struct FakeGpu {
  explicit FakeGpu(FakeOptions options = {}) : fake{listening(std::move(options))} {
    ok(cu.cuInit(0));
    ok(cu.cuCtxCreate(&context, nullptr, 0, 0));
  }

  [[nodiscard]] CUdeviceptr allocate(std::size_t bytes) const {
    CUdeviceptr address = 0;
    ok(cu.cuMemAlloc(&address, bytes));
    return address;
  }

  [[nodiscard]] CUstream stream() const {
    CUstream created = nullptr;
    ok(cu.cuStreamCreate(&created, CU_STREAM_NON_BLOCKING));
    return created;
  }

  [[nodiscard]] unsigned read(CUdeviceptr address) const {
    unsigned value = 0;
    ok(cu.cuMemcpyDtoH(&value, address, sizeof value));
    return value;
  }

  [[nodiscard]] CUfunction kernel(const std::string& entries, const char* name) const {
    const std::string text = ".version 8.0\n.target sm_75\n.address_size 64\n" + entries;
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    ok(cu.cuModuleLoadData(&module, text.c_str()));
    ok(cu.cuModuleGetFunction(&function, module, name));
    return function;
  }

  template <class... Arguments>
  [[nodiscard]] CUresult launch(CUfunction function, Arguments... arguments) const {
    void* pointers[] = {&arguments..., nullptr};
    return cu.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, pointers, nullptr);
  }

  std::vector<std::string> messages;
  FakeDriver fake;
  const Driver& cu = fake.driver();
  CUcontext context = nullptr;

 private:
  FakeOptions listening(FakeOptions options) {
    options.on_message = [this](std::string_view text) { messages.emplace_back(text); };
    return options;
  }
};

}  // namespace misfire
