#include <gmock/gmock.h>

#include <thread>

#include "back_end.h"

namespace misfire::test {
namespace {

TEST(Injector, ListsWhatItInjected) {
  const Rig rig{"cuInit\ncuMemAlloc:effect=after:when=2"};
  EXPECT_EQ(rig.allocate(), CUDA_SUCCESS);
  EXPECT_EQ(rig.allocate(8, {"a.cpp", "f", 9}), CUDA_ERROR_OUT_OF_MEMORY);
  const Injection injection = rig.injector.injections().at(0);
  EXPECT_EQ(injection.rule, 1U);
  EXPECT_EQ(injection.entry, Entry::cuMemAlloc);
  EXPECT_EQ(injection.code, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(injection.effect, Effect::after);
  EXPECT_EQ(injection.occurrence, 2U);
  EXPECT_EQ(injection.site.line, 9U);
}

TEST(Injector, AnAddedRuleCountsFromNowUntilCleared) {
  const Rig rig{""};
  Injector copy = rig.injector;
  EXPECT_EQ(rig.pattern(3), "...");
  copy.add(Rule{Entry::cuMemAlloc}.when_from(2));
  EXPECT_EQ(rig.pattern(3), ".xx");
  copy.clear();
  EXPECT_EQ(rig.pattern(3), "...");
  EXPECT_TRUE(rig.injector.injections().empty());
}

TEST(Injector, LivesOnInItsDriver) {
  const Driver driver = Rig{"cuInit"}.driver;
  EXPECT_EQ(driver.cuInit(0), CUDA_ERROR_NO_DEVICE);
}

TEST(Injector, CountsExactlyAcrossThreadsAndKeepsABoundedList) {
  const Rig rig{"cuMemAlloc:when=2+2"};
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) thread = std::thread{[&] { (void)rig.pattern(6000); }};
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(rig.injector.tallies()[0].matched, 24'000U);
  EXPECT_EQ(rig.injector.tallies()[0].fired, 12'000U);
  EXPECT_EQ(rig.back_end->calls, 12'000);
  EXPECT_EQ(rig.injector.injections().size(), Injector::kMaxInjectionsKept);
}

TEST(Injector, AnEndlessDelayHoldsOneCallUntilCleared) {
  Rig rig{"cuMemAlloc:delay=forever:when=1"};
  std::thread caller{[&] { EXPECT_EQ(rig.allocate(), CUDA_SUCCESS); }};
  while (rig.injector.injections().empty()) std::this_thread::yield();
  EXPECT_EQ(rig.allocate(), CUDA_SUCCESS);
  EXPECT_EQ(rig.back_end->calls, 1);
  rig.injector.clear();
  caller.join();
  EXPECT_EQ(rig.back_end->calls, 2);
}

TEST(Injector, MayBeClearedFromInsideACall) {
  Rig rig{"cuMemAlloc:effect=after"};
  rig.back_end->answer = [&](Call& /*call*/) {
    rig.injector.clear();
    return CUDA_SUCCESS;
  };
  EXPECT_EQ(rig.pattern(2), "x.");
  EXPECT_TRUE(rig.injector.injections().empty());
}

}  // namespace
}  // namespace misfire::test
