#include <gmock/gmock.h>
#include <misfire/fake_driver.h>
#include <misfire/injector.h>

#include "small_image.h"
#include "support/hardware.h"
#include "support/results.h"
#include "wavelet/fault_sweep.h"

namespace wavelet {
namespace {

using namespace misfire;

void expect_a_failed_wait_to_poison(const Driver& driver) {
  const Injector injector{driver, {{Rule{Entry::cuCtxSynchronize}.when(1)}}};
  const Outcome outcome = run_job(injector.driver(), small_image(), kLevels);

  const Error failed_wait = Error::driver(Entry::cuCtxSynchronize, CUDA_ERROR_UNKNOWN);
  ASSERT_FALSE(outcome.result);
  EXPECT_EQ(outcome.result.error(), failed_wait);
  EXPECT_EQ(outcome.poison_cause, failed_wait);
  // Two planes, the scratch and the staging buffer, the stream, and the hold that covered the planes.
  EXPECT_EQ(outcome.quarantined, (QuarantineTotals{.buffers = 4, .bytes = 600, .handles = 1, .holds = 1}));
}

TEST(Job, GivesTheRightImageAndLeavesNothingBehind) {
  const FakeDriver fake;
  const Outcome outcome = run_job(fake.driver(), small_image(), kLevels);
  EXPECT_TRUE(Expectation(small_image(), kLevels).is_met_by(test::must(outcome.result)));
  EXPECT_FALSE(Expectation(small_image(), kLevels - 1).is_met_by(*outcome.result));
  EXPECT_EQ(outcome.poison_cause, std::nullopt);
  EXPECT_EQ(fake.counts(), FakeCounts{});
}

TEST(Job, IsPoisonedByAFailedWaitOnTheFake) { expect_a_failed_wait_to_poison(FakeDriver{}.driver()); }

TEST(Job, IsPoisonedByAFailedWaitOnAGpu) {
  MISFIRE_REAL_DRIVER_OR_SKIP(driver);
  expect_a_failed_wait_to_poison(driver);
}

TEST(Job, EndsAsTheClassOfTheFailedCallSays) {
  const auto rows = test::must(sweep_faults([] { return FakeDriver{}.driver(); }, small_image(), kLevels));
  const auto row = [](const char* call, std::size_t recovered, std::size_t clean, std::size_t poisoned) {
    return ::testing::Contains(::testing::FieldsAre(call, recovered, clean, poisoned, ::testing::_, 0));
  };
  EXPECT_THAT(rows, row("cuMemAlloc", 3, 0, 0));
  EXPECT_THAT(rows, row("cuModuleLoadData", 0, 1, 0));
  EXPECT_THAT(rows, row("cuLaunchKernel", 0, std::size_t{2} * kLevels, 0));
  EXPECT_THAT(rows, row("cuEventSynchronize", 0, 1, 0));
  EXPECT_THAT(rows, row("cuCtxSynchronize", 0, 0, 1));
  EXPECT_THAT(rows, row("cuMemFree", 0, 0, 3));
  EXPECT_EQ(total_of(rows).wrong, 0U);
}

}  // namespace
}  // namespace wavelet
