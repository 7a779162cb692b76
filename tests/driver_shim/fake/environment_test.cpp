// The driver's environment variables. An H100 gave the same answers for the values that one device allows.
#include "fake_gpu.h"

#include <cstdlib>

namespace misfire {
namespace {

class Environment : public testing::Test {
 protected:
  ~Environment() override {
    for (const char* name : {"CUDA_VISIBLE_DEVICES", "CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_LOADING"})
      unsetenv(name);
  }

  /// The buses of the visible devices, which count from 1; or else cuInit's code.
  static std::string buses_with(const char* list, bool reads_environment = true) {
    setenv("CUDA_VISIBLE_DEVICES", list, 1);
    const FakeDriver fake{
        {.devices = 3, .on_message = [](std::string_view) {}, .reads_environment = reads_environment}};
    const Driver& cu = fake.driver();
    if (const CUresult code = cu.cuInit(0); code != CUDA_SUCCESS) return "error " + std::to_string(code);
    std::string buses;
    int count = 0;
    ok(cu.cuDeviceGetCount(&count));
    for (CUdevice device = 0; device < count; ++device) {
      int bus = 0;
      ok(cu.cuDeviceGetAttribute(&bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, device));
      buses += std::to_string(bus);
    }
    CUdevice hidden = 0;
    EXPECT_EQ(cu.cuDeviceGet(&hidden, count), CUDA_ERROR_INVALID_DEVICE);
    return buses;
  }
};

TEST_F(Environment, PicksAndOrdersTheDevices) {
  const std::pair<const char*, const char*> cases[] = {{"2,0", "31"},
                                                       {" 0", "1"},
                                                       {"0abc", "1"},
                                                       {"0,", "1"},
                                                       {"0,7,0", "1"},
                                                       {"", "error 100"},
                                                       {"-1", "error 100"},
                                                       {"7,0", "error 100"},
                                                       {"all", "error 100"},
                                                       {"0,0", "error 101"},
                                                       {"GPU-6d69", "error 100"},
                                                       {"GPU-6d697366-6972-652d-6661-6b6501", "2"}};
  for (const auto& [list, buses] : cases) EXPECT_EQ(buses_with(list), buses) << list;
  EXPECT_EQ(buses_with("", false), "123");
}

TEST_F(Environment, MakesLaunchesBlockAndReportTheirOwnFaults) {
  for (const std::string value : {"1", "0", "2"}) {
    setenv("CUDA_LAUNCH_BLOCKING", value.c_str(), 1);
    const FakeGpu gpu{{.reads_environment = true}};
    EXPECT_EQ(gpu.launch(gpu.kernel(".entry k() { trap; }", "k")),
              value == "1" ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS);
  }
}

TEST_F(Environment, MakesAGraphsLaunchBlockButNotAFillOrAHostFunction) {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
  const FakeGpu gpu{{.host_function_grace = std::chrono::hours{1}, .reads_environment = true}};
  CUstream stream = gpu.stream();
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  ok(gpu.cu.cuGraphCreate(&graph, 0));
  ok(gpu.cu.cuGraphInstantiate(&executable, graph, 0));
  ok(gpu.cu.cuMemsetD32Async(gpu.allocate(4), 1, 1, stream));
  ok(gpu.cu.cuLaunchHostFunc(
      stream, [](void*) {}, nullptr));
  EXPECT_EQ(gpu.fake.counts().queued_work, 2U);
  ok(gpu.cu.cuGraphLaunch(executable, stream));
  EXPECT_EQ(gpu.fake.counts().queued_work, 0U);
}

TEST_F(Environment, MovesALibrarysWaitFromItsFirstUseToItsLoad) {
  for (const bool is_eager : {false, true}) {
    setenv("CUDA_MODULE_LOADING", is_eager ? "EAGER" : "LAZY", 1);
    const FakeGpu gpu{{.work_grace = std::chrono::hours{1}, .reads_environment = true}};
    CUmoduleLoadingMode mode = CU_MODULE_LAZY_LOADING;
    CUlibrary library = nullptr;
    CUmodule module = nullptr;
    ok(gpu.cu.cuModuleGetLoadingMode(&mode));
    EXPECT_EQ(mode == CU_MODULE_EAGER_LOADING, is_eager);
    ok(gpu.cu.cuMemsetD32Async(gpu.allocate(4), 1, 1, gpu.stream()));
    ok(gpu.cu.cuLibraryLoadData(&library, ".version 8.0 .target sm_75", nullptr, nullptr, 0, nullptr, nullptr,
                                0));
    EXPECT_EQ(gpu.fake.counts().queued_work, is_eager ? 0U : 1U);
    ok(gpu.cu.cuMemsetD32Async(gpu.allocate(4), 1, 1, gpu.stream()));
    ok(gpu.cu.cuLibraryGetModule(&module, library));
    EXPECT_EQ(gpu.fake.counts().queued_work, is_eager ? 1U : 0U);
  }
}

}  // namespace
}  // namespace misfire
