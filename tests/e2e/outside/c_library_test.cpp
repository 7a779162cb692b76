#include <misfire/testing.h>

#include "legacy/tiles.h"

namespace {

using misfire::FindingKind;
using misfire::HasFinding;
using misfire::HasNoFindings;
using testing::HasSubstr;

misfire::SweepReport sweep_of(int (*function)(int*), const std::vector<std::string>& options = {}) {
  return misfire::sweep_process(
      [&]() -> std::optional<int> {
        int sum = 0;
        if (function(&sum) != 0) return std::nullopt;
        return sum;
      },
      options);
}

TEST(Tiles, IsSweptFromItsFirstCallThoughItStartsOnce) {
  const misfire::SweepReport report = sweep_of(tiles_sum);
  EXPECT_THAT(report, HasNoFindings());
  EXPECT_THAT(report.runs,
              testing::Contains(testing::Field(&misfire::SweepRun::call, "cuDevicePrimaryCtxRetain")));
}

TEST(Tiles, ACrashIsAFindingWithItsPlanAndItsLine) {
  const misfire::SweepReport report = sweep_of(tiles_sum_crashing);
  ASSERT_EQ(report.findings.size(), 1) << report;
  EXPECT_EQ(report.findings[0].kind, FindingKind::crash);
  EXPECT_THAT(report.findings[0].plan, HasSubstr("cuMemAllocHost"));
  EXPECT_THAT(testing::PrintToString(report), HasSubstr("tiles.c:"));
}

TEST(Tiles, OneTestCanMakeSeveralSweeps) {
  ASSERT_THAT(sweep_of(tiles_sum_leaking), HasFinding(FindingKind::leak));
  ASSERT_THAT(sweep_of(tiles_sum_swallowing), HasFinding(FindingKind::swallowed_error));
  ASSERT_THAT(sweep_of(tiles_sum_hanging), HasFinding(FindingKind::hang));
}

TEST(Tiles, ASweepThatCannotStartIsNoPass) {
  const misfire::SweepReport report = sweep_of(tiles_sum, {"--dept=2"});
  EXPECT_THAT(report, testing::Not(HasNoFindings()));
  EXPECT_THAT(report.error, HasSubstr("--dept"));
  EXPECT_THAT(misfire::sweep_process([] { return true; }), testing::Not(HasNoFindings()));
}

TEST(Tiles, ATestbedGetsTheCallsOfALibraryThatOpensTheDriver) {
  const misfire::Testbed bed{"devices=3\ncuDeviceGetCount:when=2"};
  int count = 0;
  EXPECT_EQ(tiles_count_devices(&count), 0);
  EXPECT_EQ(count, 3);
  EXPECT_NE(tiles_count_devices(&count), 0);
  EXPECT_EQ(bed.count("cuInit"), 2);
}

TEST(Tiles, ATestbedGetsPoolAnnotations) {
  const misfire::Testbed bed;
  EXPECT_EQ(tiles_use_returned_block(), 0);
  ASSERT_THAT(bed, HasFinding(FindingKind::use_after_free));
  EXPECT_THAT(to_string(bed.findings()[0]), HasSubstr("tiles.c:"));
}

TEST(Tiles, TheLatestMockOrTestbedHasTheCalls) {
  const misfire::Testbed bed;
  int count = 0;
  {
    misfire::MockDriver mock;
    EXPECT_CALL(mock, cuInit(0)).WillOnce(testing::Return(CUDA_ERROR_NO_DEVICE));
    EXPECT_NE(tiles_count_devices(&count), 0);
  }
  EXPECT_EQ(tiles_count_devices(&count), 0);
  EXPECT_EQ(bed.count("cuInit"), 1);
}

}  // namespace
