#include <misfire/testing.h>

#include "legacy/scale.h"

namespace {

using misfire::FindingKind;
using misfire::HasFinding;
using misfire::HasNoFindings;
using testing::_;

auto tripling(Mistake mistake) {
  return [mistake]() -> std::optional<std::vector<int>> {
    // Only the last value can differ, and GoogleTest would not print it.
    std::vector<int> values(100);
    values.back() = 7;
    if (triple(values, mistake) != cudaSuccess) return std::nullopt;
    return values;
  };
}

TEST(Scale, SweepsInProcessesFindEachMistake) {
  EXPECT_THAT(misfire::sweep_process(tripling(Mistake::none)), HasNoFindings());
  EXPECT_THAT(misfire::sweep_process(tripling(Mistake::crash)), HasFinding(FindingKind::crash));
  EXPECT_THAT(misfire::sweep_process(tripling(Mistake::leak)), HasFinding(FindingKind::leak));
  EXPECT_THAT(misfire::sweep_process(tripling(Mistake::swallow)), HasFinding(FindingKind::swallowed_error));
}

TEST(Scale, ASweepInThisProcessSpeaksOfTheRuntimeApi) {
  EXPECT_THAT(misfire::sweep(tripling(Mistake::none)), HasNoFindings());
  const misfire::SweepReport report = misfire::sweep(tripling(Mistake::swallow));
  EXPECT_THAT(report, HasFinding(FindingKind::swallowed_error));
  EXPECT_THAT(testing::PrintToString(report), testing::ContainsRegex("cudaLaunchKernel.*scale.cu:"));
}

TEST(Scale, EachTestbedIsANewDevice) {
  std::vector<int> values{1, 2};
  {
    const misfire::Testbed bed{"cudaLaunchKernel:error=illegal_address"};
    EXPECT_EQ(triple(values), cudaErrorIllegalAddress);
    EXPECT_EQ(triple(values), cudaErrorIllegalAddress);
  }
  const misfire::Testbed bed;
  EXPECT_EQ(triple(values), cudaSuccess);
  EXPECT_THAT(values, testing::ElementsAre(3, 6));
  EXPECT_EQ(bed.count("cudaMemcpy"), 2);
  EXPECT_THAT(bed, HasNoFindings());
}

TEST(Scale, AMockAnswersForTheRuntimeApi) {
  misfire::MockDriver mock;
  EXPECT_CALL(mock, cudaMalloc(_, 8)).WillOnce(testing::Return(cudaErrorMemoryAllocation));
  EXPECT_CALL(mock, cudaFreeHost);
  std::vector<int> values{1, 2};
  EXPECT_EQ(triple(values), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaGetLastError(), cudaErrorMemoryAllocation);
}

}  // namespace
