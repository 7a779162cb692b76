#include <misfire/testing.h>

#include "pipeline/pipeline.h"
#include "support/results.h"

namespace pipeline {
namespace {

using misfire::test::must;

TEST(Pipeline, GivesTheHostsChecksumWithNoFindings) {
  for (const Settings settings : {Settings{0, 1}, Settings{1, 1}, Settings{5, 129}}) {
    const misfire::Testbed bed;
    EXPECT_EQ(must(run_frames(must(misfire::Context::create(bed.driver())), settings)).checksum,
              expected_checksum(settings));
    EXPECT_THAT(bed, misfire::HasNoFindings());
  }
}

TEST(Pipeline, NeedsNoMoreMemoryForManyFramesThanForAFew) {
  const auto needs_of = [](std::size_t frames) {
    const misfire::FakeDriver fake;
    misfire::FailingMemory memory;
    const auto context = must(misfire::Context::create(fake.driver(), {.host_memory = &memory}));
    const Summary summary = must(run_frames(context, {frames, 4}));
    return std::array{summary.device_buffers, summary.pinned_buffers, context.event_cache_stats().created,
                      memory.bytes_in_use()};
  };
  EXPECT_EQ(needs_of(2000), needs_of(10));
}

TEST(Pipeline, SurvivesEveryPairOfFaults) {
  const auto run = [](misfire::Driver driver) {
    return misfire::Context::create(std::move(driver), {.on_destructor_error = [](const misfire::Error&) {}})
        .and_then([](const misfire::Context& context) {
          return run_frames(context, {3, 4});
        })
        .map([](const Summary& summary) { return summary.checksum; });
  };
  const misfire::SweepReport report = misfire::sweep(run, {.depth = 2});
  EXPECT_THAT(report, misfire::HasNoFindings());
  EXPECT_THAT(report.notes, testing::IsEmpty()) << "a fault must fire at every call site";
}

}  // namespace
}  // namespace pipeline
