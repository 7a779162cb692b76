#include "fixture.h"

namespace misfire::cli {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using FullHost = Command;
using SharingProcesses = Command;

TEST_F(FullHost, NamesTheSettingAndIsNoPassForAProgramThatGoesOn) {
  const Result result = run({}, {"fills_the_device", "goes_on"});
  EXPECT_EQ(result.status, 125);
  EXPECT_THAT(result.errors, HasSubstr("device-memory"));
  EXPECT_THAT(result.findings, IsEmpty());
}

TEST_F(FullHost, IsNoFindingOfAProgramThatAborts) {
  EXPECT_THAT(run({}, {"fills_the_device", "aborts"}).findings, IsEmpty());
  const Result result = sweep({}, {"fills_the_device", "aborts"});
  EXPECT_EQ(result.status, 125);
  EXPECT_THAT(result.errors, HasSubstr("device-memory"));
  EXPECT_THAT(result.findings, IsEmpty());
}

TEST_F(FullHost, IsAvoidedByTheSetting) {
  const Result result = run({"--inject", "device-memory=4MiB"}, {"fills_the_device", "aborts"});
  EXPECT_EQ(result.status, 0) << result.errors;
}

TEST_F(SharingProcesses, SeeEachOthersWorkAndPassASweep) {
  EXPECT_EQ(run({}, {"shares_with_a_child", "finishes"}).output, "7\n");
  const Result result = sweep({}, {"shares_with_a_child", "finishes"});
  EXPECT_EQ(result.status, 0) << result.errors;
  EXPECT_GT(result.runs, 15);
}

TEST_F(SharingProcesses, DoNotWaitForOneThatHasEnded) {
  const Result result = run({"--timeout", "1m"}, {"shares_with_a_child", "ends_at_once"});
  EXPECT_EQ(result.status, 0) << result.errors;
}

}  // namespace
}  // namespace misfire::cli
