#include "fake_gpu.h"
#include "support/images/images.h"

#include <cstring>
#include <filesystem>
#include <fstream>

namespace misfire {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kRefusedKernel = R"(.entry refused() {
  .reg .b32 %mask;
  .reg .b32 %found;
  vadd.u32.u32.u32.min %found, %mask, %mask, %mask;
  ret;
})";

CUresult launch_from_cubin(const FakeGpu& gpu, CUdeviceptr out) {
  CUmodule module = nullptr;
  CUfunction scale = nullptr;
  ok(gpu.cu.cuModuleLoadData(&module, embedded::cubin().data()));
  ok(gpu.cu.cuModuleGetFunction(&scale, module, "scale"));
  return gpu.launch(scale, char{0}, out, short{40});
}

TEST(RefusedImage, SaysWhichLimitItIsPast) {
  const FakeGpu gpu;
  CUmodule module = nullptr;
  const std::string deep =
      ".version 7.0\n.target sm_70\n.address_size 64\n.entry k() " + std::string(300, '{');
  EXPECT_EQ(gpu.cu.cuModuleLoadData(&module, deep.c_str()), CUDA_ERROR_INVALID_PTX);

  const std::string sparse = testing::TempDir() + "misfire-large-image-" + std::to_string(getpid());
  std::ofstream{sparse}.close();
  std::filesystem::resize_file(sparse, std::size_t{1} << 30);
  EXPECT_EQ(gpu.cu.cuModuleLoad(&module, sparse.c_str()), CUDA_ERROR_INVALID_IMAGE);
  std::filesystem::remove(sparse);
  EXPECT_THAT(gpu.messages, ElementsAre(HasSubstr("limit of 256"), HasSubstr(sparse + " is over the limit")));
}

TEST(UnrunnableKernel, FromACubinFailsAndSaysHowToAddPtx) {
  const FakeGpu gpu;
  EXPECT_EQ(launch_from_cubin(gpu, gpu.allocate(4)), CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_THAT(gpu.messages, ElementsAre(AllOf(HasSubstr("kernel scale"), HasSubstr("code=compute_75"))));
  ok(gpu.cu.cuCtxSynchronize());
}

TEST(UnrunnableKernel, NamesItsInstructionAndSparesItsNeighbours) {
  const FakeGpu gpu;
  const std::string both = std::string{kRefusedKernel} + "\n.entry plain() { ret; }";
  ok(gpu.launch(gpu.kernel(both, "plain")));
  EXPECT_EQ(gpu.launch(gpu.kernel(both, "refused")), CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_THAT(gpu.messages, ElementsAre(AllOf(HasSubstr("vadd"), HasSubstr("line 7"))));
}

TEST(UnrunnableKernel, CanHaveAStandIn) {
  const FakeGpu gpu;
  gpu.fake.register_kernel("scale", [](KernelLaunch& launch) {
    launch.write<int>(launch.parameter<CUdeviceptr>(1), 1)[0] = launch.parameter<short>(2);
  });
  const CUdeviceptr out = gpu.allocate(4);
  ok(launch_from_cubin(gpu, out));
  EXPECT_EQ(gpu.read(out), 40U);
}

TEST(UnrunnableKernel, IsSkippedOnRequestAndAnnouncedOnce) {
  std::vector<std::string> skipped;
  const FakeGpu gpu{{.skip_unrunnable_kernels = true,
                     .on_skipped_kernel = [&](std::string_view name) { skipped.emplace_back(name); }}};
  const CUdeviceptr out = gpu.allocate(4);
  ok(launch_from_cubin(gpu, out));
  ok(launch_from_cubin(gpu, out));
  ok(gpu.launch(gpu.kernel(kRefusedKernel, "refused")));
  EXPECT_EQ(gpu.read(out), 0xa5a5a5a5);
  EXPECT_THAT(skipped, ElementsAre("scale", "refused"));
  EXPECT_THAT(gpu.messages, ElementsAre(HasSubstr("scale is skipped"), HasSubstr("refused is skipped")));
}

TEST(Loading, AnImageOverTheLimitIsRefusedByItsHeader) {
  constexpr std::size_t kContentSizeAt = 8;
  constexpr std::size_t kUnpackedSizeAt = 72;
  constexpr std::uint64_t kTooLarge = (256 << 20) + 1;
  const FakeGpu gpu;
  for (const std::size_t offset : {kContentSizeAt, kUnpackedSizeAt}) {
    std::vector image(embedded::zstd_fatbin().begin(), embedded::zstd_fatbin().end());
    std::memcpy(image.data() + offset, &kTooLarge, sizeof kTooLarge);
    CUmodule module = nullptr;
    EXPECT_EQ(gpu.cu.cuModuleLoadData(&module, image.data()), CUDA_ERROR_INVALID_IMAGE);
    EXPECT_THAT(gpu.cu.hooks().explain(Entry::cuModuleLoadData, CUDA_ERROR_INVALID_IMAGE),
                HasSubstr("limit of 256 MiB"));
  }
}

TEST(Loading, AnImageThatIsCutShortIsRefused) {
  const FakeGpu gpu;
  CUlinkState link = nullptr;
  ok(gpu.cu.cuLinkCreate(0, nullptr, nullptr, &link));
  for (const embedded::Image whole : {embedded::lz4_fatbin(), embedded::relocatable_cubin()}) {
    for (std::size_t size = 1; size < whole.size(); size += 7) {
      std::vector part(whole.data(), whole.data() + size);
      ASSERT_NE(
          gpu.cu.cuLinkAddData(link, CU_JIT_INPUT_FATBINARY, part.data(), size, "", 0, nullptr, nullptr),
          CUDA_SUCCESS)
          << size;
    }
  }
}

TEST(Loading, AHostObjectThatIsCutShortIsRefused) {
  const FakeGpu gpu;
  CUlinkState link = nullptr;
  ok(gpu.cu.cuLinkCreate(0, nullptr, nullptr, &link));
  const embedded::Image whole = embedded::host_object();
  for (std::size_t size = 4; size < whole.size(); size += 37) {
    std::vector part(whole.data(), whole.data() + size);
    ASSERT_EQ(gpu.cu.cuLinkAddData(link, CU_JIT_INPUT_OBJECT, part.data(), size, "", 0, nullptr, nullptr),
              CUDA_ERROR_INVALID_IMAGE)
        << size;
  }
}

TEST(Loading, RunsQueuedWorkUnlessToldNotToAndHidesNoRace) {
  for (const bool waits : {true, false}) {
    const FakeGpu gpu{{.loading_waits = waits}};
    const CUdeviceptr word = gpu.allocate(4);
    ok(gpu.cu.cuMemsetD32Async(word, 1, 1, gpu.stream()));
    EXPECT_NE(gpu.kernel(".entry k() { ret; }", "k"), nullptr);
    EXPECT_EQ(gpu.fake.counts().queued_work, waits ? 0U : 1U);
    ok(gpu.cu.cuMemsetD32Async(word, 2, 1, gpu.stream()));
    ok(gpu.cu.cuCtxSynchronize());
    EXPECT_THAT(gpu.fake.findings(), ElementsAre(testing::Field(&Finding::kind, FindingKind::race)));
  }
}

TEST(Loading, AModuleThatDoesNotFitLeavesNothingBehind) {
  const FakeGpu gpu{{.device_memory = 100}};
  CUmodule module = nullptr;
  EXPECT_EQ(gpu.cu.cuModuleLoadData(&module, embedded::plain_fatbin().data()), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(gpu.fake.counts().modules, 0U);
  EXPECT_NE(gpu.allocate(100), 0U);
}

TEST(Loading, ALibraryWaitsForItsKernelsAndTakesItsModulesWithIt) {
  const FakeGpu gpu;
  CUlibrary library = nullptr;
  CUkernel scale = nullptr;
  const CUdeviceptr out = gpu.allocate(4);
  const embedded::Wrapper wrapper{.fatbin = embedded::plain_fatbin().data()};
  ok(gpu.cu.cuLibraryLoadData(&library, &wrapper, nullptr, nullptr, 0, nullptr, nullptr, 0));
  ok(gpu.cu.cuLibraryGetKernel(&scale, library, "scale"));
  ok(gpu.launch(reinterpret_cast<CUfunction>(scale), char{0}, out, short{0}));
  EXPECT_EQ(gpu.fake.counts().modules, 1U);
  ok(gpu.cu.cuLibraryUnload(library));
  EXPECT_EQ(gpu.fake.counts(), (FakeCounts{.contexts = 1, .allocations = 1, .allocated_bytes = 4}));
  EXPECT_EQ(gpu.read(out), 14U);
  EXPECT_EQ(gpu.launch(reinterpret_cast<CUfunction>(scale)), CUDA_ERROR_INVALID_HANDLE);
}

}  // namespace
}  // namespace misfire
