#include <misfire/testing.h>

namespace {

CUresult start(const misfire::Driver& driver) { return driver.cuInit(0); }

TEST(Start, ReportsAFailure) {
  misfire::Testbed bed{"cuInit:error=no_device"};
  EXPECT_THAT(start(bed.driver()), misfire::FailsWith(CUDA_ERROR_NO_DEVICE));
  EXPECT_THAT(bed, misfire::HasNoFindings());
}

TEST(Start, SurvivesEveryFault) { EXPECT_THAT(misfire::sweep(start), misfire::HasNoFindings()); }

}  // namespace
