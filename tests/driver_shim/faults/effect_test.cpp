#include <gmock/gmock.h>
#include <misfire/layer.h>

#include "back_end.h"

namespace misfire::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

TEST(Effect, BeforeSkipsTheCallAndClearsItsOutputs) {
  const Rig rig{"cuMemAlloc"};
  CUdeviceptr pointer = 1;
  EXPECT_EQ(rig.driver.cuMemAlloc(&pointer, 8), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(pointer, 0U);
  EXPECT_EQ(rig.back_end->calls, 0);
}

TEST(Effect, AfterMakesTheCallAndThenFails) {
  const Rig rig{"cuMemAlloc:effect=after"};
  CUdeviceptr pointer = 1;
  EXPECT_EQ(rig.driver.cuMemAlloc(&pointer, 8), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(pointer, 1U);
  EXPECT_EQ(rig.back_end->calls, 1);
}

TEST(Effect, ACallsOwnErrorStandsAndTheRuleHasNotFired) {
  for (const char* plan : {"@launch:effect=after:error=700", "@launch:effect=deferred"}) {
    const Rig rig{plan};
    rig.back_end->answer = [](Call& /*call*/) { return CUDA_ERROR_INVALID_VALUE; };
    EXPECT_EQ(rig.launch(), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(rig.driver.cuCtxSynchronize(), CUDA_ERROR_INVALID_VALUE);
    EXPECT_THAT(rig.injector.unfired_rules(), SizeIs(1));
  }
}

TEST(Effect, AStickyErrorAnswersAllButTheCallsThatSurviveIt) {
  Rig rig{"@launch:error=illegal_address:when=1\ncuMemAlloc"};
  EXPECT_EQ(rig.launch(), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(rig.allocate(), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(rig.back_end->calls, 0);
  EXPECT_EQ(rig.driver.cuCtxDestroy(nullptr), CUDA_SUCCESS);
  EXPECT_THAT(rig.back_end->device_faults, ElementsAre(CUDA_ERROR_ILLEGAL_ADDRESS));
  EXPECT_THAT(rig.injector.injections(), SizeIs(1));
  EXPECT_EQ(rig.injector.tallies()[1].matched, 1U);
  rig.injector.clear();
  EXPECT_EQ(rig.allocate(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST(Effect, StickinessCanBeOverriddenBothWays) {
  EXPECT_EQ(Rig{"*:error=700:sticky=no:when=2"}.pattern(4), ".x..");
  EXPECT_EQ(Rig{"*:error=999:sticky=yes:when=2"}.pattern(4), ".xxx");
}

TEST(Effect, ADeferredFaultIsLeftToABackEndThatArrangesIt) {
  const Rig rig{"@launch:effect=deferred"};
  std::vector<CUresult> asked;
  rig.back_end->answer = [&](Call& call) {
    asked.push_back(std::exchange(call.deferred_fault, CUDA_SUCCESS));
    return CUDA_SUCCESS;
  };
  EXPECT_EQ(rig.launch(), CUDA_SUCCESS);
  EXPECT_EQ(rig.driver.cuCtxSynchronize(), CUDA_SUCCESS);
  EXPECT_THAT(asked, ElementsAre(CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_SUCCESS));
  EXPECT_THAT(rig.injector.injections(), SizeIs(1));
}

TEST(Effect, OtherwiseADeferredFaultIsImitatedFromTheNextWait) {
  const Rig rig{"@launch:effect=deferred"};
  EXPECT_EQ(rig.launch(), CUDA_SUCCESS);
  EXPECT_EQ(rig.allocate(), CUDA_SUCCESS);
  EXPECT_THAT(rig.back_end->device_faults, IsEmpty());
  EXPECT_EQ(rig.driver.cuStreamQuery(nullptr), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(rig.allocate(), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(rig.back_end->calls, 2);
  EXPECT_THAT(rig.back_end->device_faults, ElementsAre(CUDA_ERROR_ILLEGAL_ADDRESS));
}

TEST(Effect, EverySynchronousCopyThatCanReadBackMeetsAnImitatedFault) {
  const std::function<CUresult(const Driver&)> copies[] = {
      [](const Driver& cu) { return cu.cuMemcpy(0, 0, 0); },
      [](const Driver& cu) { return cu.cuMemcpyDtoH(nullptr, 0, 0); },
      [](const Driver& cu) { return cu.cuMemcpy2D(nullptr); },
      [](const Driver& cu) { return cu.cuMemcpy2DUnaligned(nullptr); },
      [](const Driver& cu) { return cu.cuMemcpy3D(nullptr); },
      [](const Driver& cu) { return cu.cuMemcpy3DPeer(nullptr); }};
  for (const auto& copy : copies) {
    const Rig rig{"@launch:effect=deferred"};
    EXPECT_EQ(rig.launch(), CUDA_SUCCESS);
    EXPECT_EQ(copy(rig.driver), CUDA_ERROR_ILLEGAL_ADDRESS) << &copy - copies;
  }
}

TEST(Effect, ADeferredErrorThatIsNotStickyFailsOneWait) {
  const Rig rig{"@launch:effect=deferred:error=unknown"};
  EXPECT_EQ(rig.launch(), CUDA_SUCCESS);
  EXPECT_EQ(rig.driver.cuCtxSynchronize(), CUDA_ERROR_UNKNOWN);
  EXPECT_EQ(rig.driver.cuCtxSynchronize(), CUDA_SUCCESS);
}

TEST(Effect, AFatalDeferredFaultOutranksOthersBeforeTheSameWait) {
  const Rig rig{"@launch:effect=deferred:when=2\n@launch:effect=deferred:error=unknown"};
  for (int count = 0; count < 3; ++count) EXPECT_EQ(rig.launch(), CUDA_SUCCESS);
  EXPECT_EQ(rig.driver.cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST(Effect, LayersAboveLearnWhatWasInjected) {
  const Rig rig{"cuInit\ncuMemsetD8:effect=deferred"};
  std::vector<CUresult> injected;
  const Driver driver = intercept(rig.driver, [&](Call& call, const Driver& next) {
    const CUresult result = next.invoke(call);
    injected.push_back(call.injected);
    return result;
  });
  EXPECT_EQ(driver.cuInit(0), CUDA_ERROR_NO_DEVICE);
  EXPECT_EQ(driver.cuMemsetD8(0, 0, 0), CUDA_SUCCESS);
  EXPECT_EQ(driver.cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_THAT(injected, ElementsAre(CUDA_ERROR_NO_DEVICE, CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_SUCCESS));
}

TEST(Effect, ADelayFailsTheCallOnlyIfAnErrorIsGiven) {
  const Rig rig{"cuMemAlloc:delay=1us:when=1\ncuMemAlloc:delay=1us:error=2"};
  EXPECT_EQ(rig.pattern(2), ".x");
  EXPECT_THAT(rig.injector.injections(), SizeIs(2));
}

}  // namespace
}  // namespace misfire::test
