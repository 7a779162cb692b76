#include <gmock/gmock.h>
#include <misfire/site.h>

#include <algorithm>
#include <exception>

#include "back_end.h"

namespace misfire::test {
namespace {

bool selects_site(const std::string& pattern, const CallSite& site) {
  return Rig{"cuMemAlloc:site=" + pattern}.allocate(1, site) != CUDA_SUCCESS;
}

bool selects_kernel(const std::string& pattern, const char* symbol) {
  Rig rig{""};
  auto* kernel = reinterpret_cast<CUfunction>(0x10);
  EXPECT_EQ(rig.driver.cuModuleGetFunction(&kernel, nullptr, symbol), CUDA_SUCCESS);
  rig.injector.add(Rule{CallClass::launch}.kernel(pattern));
  EXPECT_EQ(rig.launch(nullptr), CUDA_SUCCESS);
  return rig.launch(kernel) != CUDA_SUCCESS;
}

TEST(Matching, WhenPicksOccurrences) {
  EXPECT_EQ(Rig{"cuMemAlloc"}.pattern(3), "xxx");
  EXPECT_EQ(Rig{"cuMemAlloc:when=3"}.pattern(5), "..x..");
  EXPECT_EQ(Rig{"cuMemAlloc:when=3+"}.pattern(5), "..xxx");
  EXPECT_EQ(Rig{"cuMemAlloc:when=2..3"}.pattern(5), ".xx..");
  EXPECT_EQ(Rig{"cuMemAlloc:when=2+3"}.pattern(8), ".x..x..x");
  EXPECT_EQ(Rig{"cuMemAlloc:when=1..4+2"}.pattern(6), "x.x...");
}

TEST(Matching, EveryRuleCountsAndTheFirstDueWins) {
  const Rig rig{"cuMemAlloc:error=1:when=1\n@alloc:error=3:when=1..2\n*:when=1"};
  EXPECT_EQ(rig.allocate(), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(rig.allocate(), CUDA_ERROR_NOT_INITIALIZED);
  EXPECT_EQ(rig.allocate(), CUDA_SUCCESS);
  EXPECT_THAT(rig.injector.unfired_rules(), ::testing::ElementsAre(Rule::any_call().when(1)));
}

TEST(Matching, TimesCapsFirings) {
  EXPECT_EQ(Rig{"cuMemAlloc:when=2+2:times=2"}.pattern(7), ".x.x...");
  EXPECT_EQ(Rig{"seed=7\n*:p=0.5:times=3"}.pattern(10), ".xx.x.....");
  EXPECT_EQ(Rig{"*:times=1\n*:times=2"}.pattern(4), "xxx.");
}

TEST(Matching, ACallThatFailsByItselfSpendsNoneOfTheTimes) {
  for (const char* plan : {"*:effect=after:times=1", "*:effect=deferred:times=1"}) {
    const Rig rig{plan};
    rig.back_end->answer = [](Call& call) {
      return call.entry == Entry::cuInit ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
    };
    EXPECT_EQ(rig.driver.cuInit(0), CUDA_ERROR_NO_DEVICE);
    (void)rig.pattern(2);
    EXPECT_EQ(rig.injector.tallies().at(0).fired, 1U) << plan;
  }
}

TEST(Matching, AnExcludedCallIsNotCounted) {
  const Rig rig{"*,!cuInit:when=1"};
  EXPECT_EQ(rig.driver.cuInit(0), CUDA_SUCCESS);
  EXPECT_EQ(rig.pattern(2), "x.");
}

TEST(Matching, EachAddressKeepsItsOwnSite) {
  const Rig rig{"*:site=0x10"};
  for (const std::uintptr_t address : {0x10U, 0x20U, 0x10U, 0x20U}) {
    EXPECT_EQ(rig.allocate(1, {.address = reinterpret_cast<const void*>(address)}) != CUDA_SUCCESS,
              address == 0x10);
  }
}

TEST(Matching, NarrowingComesBeforeCounting) {
  const Rig rig{"*:min-bytes=1K:when=2"};
  EXPECT_EQ(rig.driver.cuInit(0), CUDA_SUCCESS);
  EXPECT_EQ(rig.allocate(1024), CUDA_SUCCESS);
  EXPECT_EQ(rig.allocate(1023), CUDA_SUCCESS);
  EXPECT_EQ(rig.allocate(1024), CUDA_ERROR_OUT_OF_MEMORY);
}

TEST(Matching, ASeedGivesTheSameDrawsEverywhere) {
  EXPECT_EQ(Rig{"seed=7\n*:p=0.5"}.pattern(24), ".xx.x..xxx.xx...x.xx...x");
  EXPECT_NE(Rig{"seed=8\n*:p=0.5"}.pattern(24), Rig{"seed=7\n*:p=0.5"}.pattern(24));
  EXPECT_EQ(Rig{"*:p=0"}.pattern(4), "....");
  EXPECT_NEAR(static_cast<double>(std::ranges::count(Rig{"*:p=0.1"}.pattern(10'000), 'x')), 1000, 100);
}

TEST(Matching, KernelsGoBySymbolOrCppName) {
  EXPECT_TRUE(selects_kernel("lift_r?w*", "lift_rows"));
  EXPECT_FALSE(selects_kernel("lift", "lift_rows"));
  EXPECT_FALSE(selects_kernel("LIFT*", "lift_rows"));
  for (const char* pattern : {"_ZN5codec*", "codec::lift", "lift", "*lift<int>*"}) {
    EXPECT_TRUE(selects_kernel(pattern, "_ZN5codec4liftIiEEvPT_")) << pattern;
  }
}

TEST(Matching, AGlobWithManyStarsFinishes) {
  std::string glob;
  for (int count = 0; count < 100; ++count) glob += "*a";
  EXPECT_FALSE(selects_kernel(glob + 'b', std::string(1000, 'a').c_str()));
}

TEST(Matching, SourceSitesGoByFileLineOrFunction) {
  const CallSite site{"/home/src/upload.cpp", "send", 41};
  EXPECT_EQ(site_name(site), "upload.cpp:41");
  for (const char* pattern : {"upload.cpp:41", "src/upload.cpp:41", "/home/src/upload.cpp", "upload.cpp",
                              "send", "se*", "Uploader::send", "src/*.cpp"}) {
    EXPECT_TRUE(selects_site(pattern, site)) << pattern;
  }
  for (const char* pattern : {"load.cpp:41", "upload.cpp:4", "lib/upload.cpp", "Send", "Uploader::*"}) {
    EXPECT_FALSE(selects_site(pattern, site)) << pattern;
  }
  EXPECT_FALSE(selects_site("*", CallSite{}));
}

TEST(Matching, ReturnAddressesGoByModuleAndOffsetOrSymbol) {
  const auto* function = reinterpret_cast<const char*>(&std::get_terminate);
  const CallSite site{.address = function + 1};
  EXPECT_THAT(site_name(site), ::testing::MatchesRegex(R"([^/]+\+0x[0-9a-f]{1,7})"));
  EXPECT_TRUE(selects_site(site_name(site), site));
  EXPECT_FALSE(selects_site(site_name(site), {.address = function + 2}));
  EXPECT_TRUE(selects_site("std::get_terminate", site));
  EXPECT_EQ(site_name({.address = reinterpret_cast<const void*>(0x10)}), "0x10");
}

}  // namespace
}  // namespace misfire::test
