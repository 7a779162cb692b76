#include <gmock/gmock.h>
#include <misfire/detail/kernel_names.h>

#include <limits>
#include <vector>

#include "old_driver.h"

namespace misfire::test {
namespace {

using ::testing::ElementsAre;

template <class Handle>
Handle handle(std::uintptr_t value) {
  return reinterpret_cast<Handle>(value);
}

TEST(Call, CountsTheBytesOfEveryShapeOfArgument) {
  std::vector<std::optional<std::uint64_t>> seen;
  const Driver driver = watching([&](const Call& call) { seen.push_back(call.bytes()); });
  CUDA_MEMCPY2D plane{};
  plane.WidthInBytes = 10;
  plane.Height = 3;
  CUDA_MEMCPY3D volume{};
  volume.WidthInBytes = 2;
  volume.Height = 3;
  volume.Depth = 4;
  constexpr auto kMost = std::numeric_limits<std::size_t>::max();

  (void)driver.cuMemAlloc(nullptr, 100);
  (void)driver.cuMemAlloc_v1(nullptr, 50);
  (void)driver.cuMemAllocPitch(nullptr, nullptr, 7, 5, 4);
  (void)driver.cuMemcpyDtoHAsync(nullptr, 0, 9, nullptr);
  (void)driver.cuMemsetD32(0, 1, 6);
  (void)driver.cuMemsetD2D16(0, 512, 1, 4, 2);
  (void)driver.cuMemcpy2D(&plane);
  (void)driver.cuMemcpy3DAsync(&volume, nullptr);
  (void)driver.cuMemsetD32(0, 1, kMost);
  (void)driver.cuMemcpy2D(nullptr);
  (void)driver.cuCtxSynchronize();

  EXPECT_THAT(seen, ElementsAre(100, 50, 35, 9, 24, 16, 30, 24, kMost, std::nullopt, std::nullopt));
}

TEST(Call, FindsTheStreamAndTheKernel) {
  std::vector<std::pair<std::optional<CUstream>, CUfunction>> seen;
  const Driver driver = watching([&](const Call& call) { seen.emplace_back(call.stream(), call.kernel()); });
  auto* const stream = handle<CUstream>(0x10);
  auto* const kernel = handle<CUfunction>(0x20);
  CUlaunchConfig config{};
  config.hStream = stream;
  CUstream created = nullptr;

  (void)driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr);
  (void)driver.cuLaunchKernelEx(&config, kernel, nullptr, nullptr);
  (void)driver.cuStreamCreate(&created, 0);

  using ::testing::Pair;
  EXPECT_THAT(seen, ElementsAre(Pair(stream, kernel), Pair(stream, kernel), Pair(std::nullopt, nullptr)));
}

TEST(Call, ReadsInputsWithTheirSignAndOutputsThroughTheirPointer) {
  std::vector<std::optional<std::uint64_t>> seen;
  const Driver driver = watching([&](const Call& call) {
    seen.insert(seen.end(), {call.bits(0), call.bits(1)});
  });
  CUdevice device = 3;
  (void)driver.cuDeviceGet(&device, -1);
  (void)driver.cuDeviceGet(nullptr, 2);
  EXPECT_THAT(seen, ElementsAre(3, ~std::uint64_t{0}, std::nullopt, 2));
}

TEST(Call, ClearsOnlyTheOutputsThatARealDriverClears) {
  const Driver driver = watching([](const Call& call) { call.clear_outputs(); });
  CUdeviceptr pointer = 1;
  std::size_t pitch = 1;
  auto* event = handle<CUevent>(0x30);
  (void)driver.cuMemAllocPitch(&pointer, &pitch, 1, 1, 4);
  (void)driver.cuMemAlloc(nullptr, 1);
  (void)driver.cuEventCreate(&event, 0);
  EXPECT_EQ(pointer, 0U);
  EXPECT_EQ(pitch, 1U);
  EXPECT_EQ(event, handle<CUevent>(0x30));
}

TEST(Call, KnowsWhereItWasMade) {
  CallSite site;
  const Driver driver = watching([&](const Call& call) { site = call.site; });
  (void)driver.cuCtxSynchronize();
  EXPECT_EQ(site.line, __LINE__ - 1);
  EXPECT_THAT(site.file, ::testing::EndsWith("call_test.cpp"));
  EXPECT_STREQ(site.function, "TestBody");
}

TEST(KernelNames, FollowAKernelFromItsLookUpToItsLaunch) {
  detail::KernelNames names;
  std::vector<std::string> seen;
  const Driver driver = watching([&](const Call& call) {
    names.learn(call);
    seen.push_back(names.name_in(call));
  });
  auto* kernel = handle<CUkernel>(0x40);
  auto* function = handle<CUfunction>(0x50);

  (void)driver.cuLibraryGetKernel(&kernel, nullptr, "blur");
  (void)driver.cuKernelGetFunction(&function, kernel);
  (void)driver.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
  (void)driver.cuLaunchKernel(handle<CUfunction>(0x60), 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);

  EXPECT_THAT(seen, ElementsAre("blur", "blur", "blur", ""));
}

}  // namespace
}  // namespace misfire::test
