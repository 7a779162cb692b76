#include "case.h"

#include <misfire/result_code.h>

#include <fmt/core.h>

#include <random>
#include <stdexcept>

namespace misfire::differential {
namespace {

class DeviceWords {
 public:
  DeviceWords(const Driver& cu, const Words& words) : cu_{cu} {
    if (words.empty()) return;
    require(cu.cuMemAlloc(&address_, words.size() * 4), "cuMemAlloc");
    require(cu.cuMemcpyHtoD(address_, words.data(), words.size() * 4), "cuMemcpyHtoD");
  }
  DeviceWords(const DeviceWords&) = delete;
  DeviceWords& operator=(const DeviceWords&) = delete;
  ~DeviceWords() {
    if (address_ != 0) static_cast<void>(cu_.cuMemFree(address_));
  }

  [[nodiscard]] CUdeviceptr address() const noexcept { return address_; }

 private:
  const Driver& cu_;
  CUdeviceptr address_ = 0;
};

void launch_plainly(const Case& which, Stage stage, unsigned input_words) {
  void* parameters[] = {&stage.input, &stage.output, &input_words};
  require(stage.cu.cuLaunchKernel(stage.kernel, which.grid[0], which.grid[1], which.grid[2], which.block[0],
                                  which.block[1], which.block[2], which.shared_bytes, nullptr, parameters,
                                  nullptr),
          "cuLaunchKernel");
}

}  // namespace

Words random_words(std::size_t count, std::uint32_t seed) {
  std::mt19937 engine{seed};
  Words words(count);
  for (std::uint32_t& word : words) word = static_cast<std::uint32_t>(engine());
  return words;
}

void require(CUresult result, const char* step) {
  if (result != CUDA_SUCCESS) throw std::runtime_error{fmt::format("{} gave {}", step, describe(result))};
}

Runner::Runner(Driver driver) : cu_{std::move(driver)} {
  require(cu_.cuInit(0), "cuInit");
  require(cu_.cuCtxCreate(&context_, nullptr, 0, 0), "cuCtxCreate");
}

Runner::~Runner() { static_cast<void>(cu_.cuCtxDestroy(context_)); }

void Runner::load(const Case& which) {
  if (image_ != nullptr && image_ == which.image.data()) return;
  image_ = nullptr;
  if (module_ != nullptr) require(cu_.cuModuleUnload(std::exchange(module_, nullptr)), "cuModuleUnload");
  const void* image = which.image.data();
  CUmodule module = nullptr;
  require(cu_.cuModuleLoadData(&module, which.image.empty() ? which.ptx.c_str() : image), "cuModuleLoadData");
  module_ = module;
  image_ = which.image.data();
}

Words Runner::run(const Case& which) {
  load(which);
  const Words input = which.input ? which.input() : Words{};
  Words output(which.output_bytes / 4);
  const DeviceWords from{cu_, input};
  const DeviceWords to{cu_, output};
  Stage stage{cu_, module_, nullptr, from.address(), to.address()};
  require(cu_.cuModuleGetFunction(&stage.kernel, module_, which.kernel.c_str()), "cuModuleGetFunction");
  if (which.launch) {
    which.launch(stage);
  } else {
    launch_plainly(which, stage, static_cast<unsigned>(input.size()));
  }
  require(cu_.cuCtxSynchronize(), "the kernel");
  require(cu_.cuMemcpyDtoH(output.data(), to.address(), which.output_bytes), "cuMemcpyDtoH");
  if (which.settle) which.settle(output);
  return output;
}

std::string Runner::device() const {
  char name[128] = {};
  int version = 0;
  require(cu_.cuDeviceGetName(name, sizeof name, 0), "cuDeviceGetName");
  require(cu_.cuDriverGetVersion(&version), "cuDriverGetVersion");
  return fmt::format("{}, driver for CUDA {}.{}", &name[0], version / 1000, version % 1000 / 10);
}

}  // namespace misfire::differential
