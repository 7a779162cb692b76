#include <gmock/gmock.h>
#include <misfire/plan.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>

namespace misfire::test {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view kCleanPlan =
    "seed = 7\ndevice-memory = 2GiB\ndevices = 2\ndriver-version = 12.4\ncuMemAlloc:when=3\n@wait\n";

std::string plan_refusal(std::string_view text) {
  const auto plan = parse_plan(text, "a.plan");
  return plan ? "accepted" : to_string(plan.error());
}

TEST(Plan, HoldsSettingsAndRulesAndPrintsThemBack) {
  const Plan plan{{Rule{Entry::cuMemAlloc}.when(3), Rule{CallClass::wait}}, 7, 1U << 31, 2, 12040};
  EXPECT_EQ(parse_plan(kCleanPlan).value(), plan);
  EXPECT_EQ(to_string(plan), kCleanPlan);
  EXPECT_EQ(parse_plan("").value(), Plan{});
}

TEST(Plan, IsReadAsPeopleWriteIt) {
  EXPECT_EQ(parse_plan("\xef\xbb\xbf# Tom's plan\r\n\r\n  CUMEMALLOC : when = 3 # a = b\r\n\tSEED=\"7\"#x\r"
                       "Device_Memory = 2048 mib\n\nDRIVER-VERSION = 12040\ndevices='2'\n@WAIT")
                .value(),
            parse_plan(kCleanPlan).value());
}

TEST(Plan, ErrorsGiveFileLineAndCause) {
  EXPECT_EQ(plan_refusal("# one\r\n\r\nsede = 1"), "a.plan:3: unknown setting 'sede'; did you mean 'seed'?");
  EXPECT_EQ(plan_refusal("seed=1\nseed=2"), "a.plan:2: seed: it is set twice");
  EXPECT_EQ(plan_refusal("seed: 1"), "a.plan:1: expected '=' after 'seed'");
  EXPECT_THAT(plan_refusal("\n*:when=0"), HasSubstr("a.plan:2: when: "));
  EXPECT_THAT(plan_refusal("cuInit error=2"), HasSubstr("expected ':'"));
  EXPECT_THAT(plan_refusal("seed = 1:2"), HasSubstr("unexpected ':2'"));
  EXPECT_THAT(plan_refusal("driver-version = 580.178.04"), HasSubstr("not a CUDA version"));
  EXPECT_THAT(plan_refusal("devices = 4294967297"), HasSubstr("the limit is 1024"));
  EXPECT_THAT(plan_refusal({"\xff\xfe*\0", 4}), HasSubstr("UTF-16"));
}

TEST(Plan, MayReachItsLimitsAndNotPassThem) {
  std::string rules;
  for (std::size_t count = 0; count < kMaxPlanRules; ++count) rules += "cuInit\n";
  EXPECT_EQ(plan_refusal(rules), "accepted");
  EXPECT_THAT(plan_refusal(rules + "cuInit"), HasSubstr("10,000 rules"));
  EXPECT_EQ(plan_refusal(std::string(kMaxPlanBytes, '#')), "accepted");
  EXPECT_THAT(plan_refusal(std::string(kMaxPlanBytes + 1, '#')), HasSubstr("1 MiB"));
}

TEST(Plan, LoadsFromAFile) {
  const std::string path = ::testing::TempDir() + "pl\u00e4n " + std::to_string(getpid());
  std::ofstream{path} << kCleanPlan;
  EXPECT_EQ(load_plan(path).value(), parse_plan(kCleanPlan).value());
  ASSERT_EQ(std::remove(path.c_str()), 0);
  EXPECT_THAT(to_string(load_plan(path).error()), HasSubstr(path + ": cannot read the plan: No such file"));
}

TEST(Plan, RefusesAFolderAndAnEndlessFile) {
  EXPECT_THAT(load_plan(::testing::TempDir()).error().cause, HasSubstr("directory"));
  EXPECT_THAT(load_plan("/dev/zero").error().cause, HasSubstr("1 MiB"));
}

}  // namespace
}  // namespace misfire::test
