#include "fake_gpu.h"

namespace misfire {
namespace {

/// The primary context is current, and has some memory.
class GreenFindings : public testing::Test {
 protected:
  GreenFindings() {
    CUcontext primary = nullptr;
    CUdevResource all{};
    CUdevResourceDesc description = nullptr;
    ok(cu.cuDevicePrimaryCtxRetain(&primary, 0));
    ok(cu.cuCtxSetCurrent(primary));
    ok(cu.cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    ok(cu.cuDevResourceGenerateDesc(&description, &all, 1));
    ok(cu.cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    ok(cu.cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
    ok(cu.cuCtxFromGreenCtx(&context, green));
    memory = gpu.allocate(64);
  }

  void fill_on(CUstream writer) const { ok(cu.cuMemsetD8Async(memory, 1, 64, writer)); }

  [[nodiscard]] std::vector<FindingKind> kinds() const {
    ok(cu.cuCtxSynchronize());
    std::vector<FindingKind> found;
    for (const Finding& finding : gpu.fake.findings()) found.push_back(finding.kind);
    return found;
  }

  FakeGpu gpu;
  const Driver& cu = gpu.cu;
  CUgreenCtx green = nullptr;
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  CUdeviceptr memory = 0;
};

TEST_F(GreenFindings, AreNoneIfItsEventsAndWaitsOrderTheWork) {
  CUevent event = nullptr;
  ok(cu.cuEventCreate(&event, 0));
  fill_on(nullptr);
  ok(cu.cuEventRecord(event, nullptr));
  ok(cu.cuGreenCtxWaitEvent(green, event));
  fill_on(stream);
  ok(cu.cuGreenCtxRecordEvent(green, event));
  ok(cu.cuStreamWaitEvent(nullptr, event, 0));
  fill_on(nullptr);
  ok(cu.cuStreamSynchronize(nullptr));
  fill_on(stream);
  ok(cu.cuStreamDestroy(stream));
  ok(cu.cuCtxSynchronize_v2(context));
  fill_on(nullptr);
  EXPECT_THAT(kinds(), testing::IsEmpty());
}

TEST_F(GreenFindings, IncludeARaceWithWorkThatItsWaitDoesNotCover) {
  fill_on(nullptr);
  ok(cu.cuCtxSynchronize_v2(context));
  fill_on(stream);
  EXPECT_THAT(kinds(), testing::ElementsAre(FindingKind::race));
}

TEST_F(GreenFindings, IncludeAStreamThatIsUsedAfterItsContext) {
  ok(cu.cuGreenCtxDestroy(green));
  EXPECT_EQ(cu.cuStreamSynchronize(stream), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  EXPECT_THAT(kinds(), testing::ElementsAre(FindingKind::stale_handle));
}

}  // namespace
}  // namespace misfire
