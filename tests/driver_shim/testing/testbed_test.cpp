#include <gtest/gtest-spi.h>
#include <misfire/runtime.h>
#include <misfire/testing.h>

#include <future>

#include "programs.h"

namespace misfire::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Testbed, InjectsItsPlanAndRecordsTheCalls) {
  Testbed bed{"cuMemAlloc:when=1"};
  EXPECT_THROW(fill_and_read(bed.driver()), CUresult);
  EXPECT_THAT(bed.call_names(), ElementsAre("cuInit", "cuCtxCreate", "cuMemAlloc", "cuCtxDestroy"));
  bed.forget_calls();
  EXPECT_EQ(fill_and_read(bed.driver()), 7U);
  EXPECT_EQ(bed.count(Entry::cuMemAlloc), 1U);
  EXPECT_THAT(testing::PrintToString(bed), HasSubstr("cuMemAlloc:when=1 fired 1 times"));
}

TEST(Testbed, GivesThePlansSettingsToTheFake) {
  Testbed bed{"devices = 3"};
  int devices = 0;
  check(bed.driver().cuInit(0));
  check(bed.driver().cuDeviceGetCount(&devices));
  EXPECT_EQ(devices, 3);
  EXPECT_THROW(bed.inject("devices = 1"), std::invalid_argument);
}

TEST(Testbed, FailsATestWhoseFaultNeverFired) {
  EXPECT_NONFATAL_FAILURE(Testbed{"cuMemAlloc:when=9"}, "cuMemAlloc:when=9 never fired");
  EXPECT_NONFATAL_FAILURE(Testbed{}.host_memory().fail_at(), "never made");
  Testbed{"cuMemAlloc"}.allow_unfired_rules();
}

TEST(Testbed, NamesAMistakeInItsPlan) {
  EXPECT_THAT([] { Testbed{"cuMemAloc"}; },
              ThrowsMessage<std::invalid_argument>(HasSubstr("did you mean 'cuMemAlloc'")));
}

TEST(FailingMemory, ReachesEveryHostAllocationOfANewContext) {
  for (std::uint64_t nth = 1;; ++nth) {
    FailingMemory memory;
    memory.fail_at(nth);
    const auto context = Context::create(FakeDriver{}.driver(), {.host_memory = &memory});
    if (memory.failures() == 0) {
      EXPECT_THAT(context, Succeeds());
      EXPECT_GT(nth, 1U);
      return;
    }
    EXPECT_THAT(context, FailsWith(ErrorKind::host_allocation_failed));
    EXPECT_EQ(memory.bytes_in_use(), 0U);
  }
}

TEST(FailingMemory, KeepsFailingUntilItRecovers) {
  FailingMemory memory;
  memory.fail_from(2);
  const std::pmr::vector<int> first(1, &memory);
  EXPECT_THROW(std::pmr::vector<int>(1, &memory), std::bad_alloc);
  EXPECT_THROW(std::pmr::vector<int>(1, &memory), std::bad_alloc);
  memory.recover();
  EXPECT_NO_THROW(std::pmr::vector<int>(1, &memory));
  EXPECT_EQ(memory.allocations(), 4U);
}

TEST(Parking, HoldsAThreadBeforeAndAfterTheCallTakesEffect) {
  const Testbed bed;
  std::future<unsigned> value;
  const ParkedCall before = bed.park(Entry::cuMemAlloc);
  const ParkedCall after = bed.park(Entry::cuMemAlloc, ParkAt::exit);
  value = std::async(std::launch::async, [&] { return fill_and_read(bed.driver()); });

  before.wait();
  EXPECT_EQ(bed.fake().counts().allocations, 0U);
  EXPECT_FALSE(after.has_arrived());
  before.resume();
  after.wait();
  EXPECT_EQ(bed.fake().counts().allocations, 1U);
  EXPECT_EQ(bed.count(Entry::cuMemAlloc), 0U) << "the call has not returned";
  after.resume();
  EXPECT_EQ(value.get(), 7U);
}

TEST(Parking, LetsEarlierCallsPass) {
  const Testbed bed;
  const ParkedCall second = bed.park(Entry::cuInit, ParkAt::entry, 2);
  check(bed.driver().cuInit(0));
  EXPECT_FALSE(second.has_arrived());
  second.resume();
  check(bed.driver().cuInit(0));
  EXPECT_TRUE(second.has_arrived());
}

}  // namespace
}  // namespace misfire::test
