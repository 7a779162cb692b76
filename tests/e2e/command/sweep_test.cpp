#include "fixture.h"

#include <csignal>

namespace misfire::cli {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using SweepCommand = Command;

const Reported kSwallowed{"swallowed-error", "cuMemsetD32", "cuMemsetD32:error=unknown:when=1"};

TEST_F(SweepCommand, PassesACarefulProgram) {
  const Result result = sweep({"--depth", "2", "--every-effect"}, {"careful"});
  EXPECT_EQ(result.status, 0) << result.errors;
  EXPECT_GT(result.runs, 20);
  EXPECT_EQ(result.output, "");
}

TEST_F(SweepCommand, FindsASwallowedErrorAndItsSourceLine) {
  const Result result = sweep({}, {"ignores_a_failed_fill"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.findings, ElementsAre(kSwallowed));
  EXPECT_THAT(result.errors,
              testing::ContainsRegex(
                  "ignores_a_failed_fill.*programs.cpp:[0-9]+|programs.cpp:[0-9]+.*ignores_a_failed_fill"));
}

TEST_F(SweepCommand, PrintsLinesThatShowEachFindingAgain) {
  environment = {"PATH=" MISFIRE_BIN ":/usr/bin:/bin"};
  const auto again = [&](const char* program) {
    const std::string errors = misfire({"sweep", "--", "subject", program}).errors;
    const std::size_t start = errors.find("misfire ", errors.find("again"));
    return shell(errors.substr(start, errors.find('\n', start) - start));
  };
  EXPECT_EQ(again("ignores_a_failed_fill").output, "2779096485");
  EXPECT_THAT(again("leaks_when_a_fill_fails").errors, HasSubstr("leak: "));
}

TEST_F(SweepCommand, FindsACrashAndKeepsItsLastWords) {
  EXPECT_THAT(sweep({}, {"dies_when_init_fails", std::to_string(SIGSEGV)}).findings,
              ElementsAre(Field(&Reported::kind, "crash")));
  EXPECT_THAT(read("report.json"), HasSubstr("last words"));
}

TEST_F(SweepCommand, SeesACrashBehindAShellScript) {
  const Result result =
      misfire({"sweep", "--", "sh", "-c", "\"$0\" dies_when_init_fails 6; exit $?", kSubject});
  EXPECT_THAT(result.errors, HasSubstr("crash: the program had a process killed by SIGABRT"));
}

TEST_F(SweepCommand, FindsBothKindsOfHang) {
  EXPECT_THAT(sweep({"--timeout", "2s"}, {"sleeps_when_init_fails"}).findings,
              ElementsAre(Field(&Reported::kind, "hang")));
  const Result result = sweep({"--timeout", "1h"}, {"polls_past_errors"});
  EXPECT_THAT(result.findings,
              ElementsAre(Reported{"hang", "cuStreamQuery", "cuStreamQuery:error=illegal_address:when=1"}));
}

TEST_F(SweepCommand, ReachesCleanUpOnlyAtDepthTwo) {
  EXPECT_THAT(sweep({}, {"aborts_when_clean_up_fails"}).findings, IsEmpty());
  EXPECT_THAT(sweep({"--depth", "2"}, {"aborts_when_clean_up_fails"}).findings,
              ElementsAre(Field(&Reported::plan, testing::MatchesRegex("cuMemAlloc.*\ncuCtxSynchronize.*"))));
}

TEST_F(SweepCommand, TakesTheFirstFourCallsOfASiteAndTheLast) {
  const int fewest = sweep({"--per-site", "0"}, {"counts_devices"}).runs;
  EXPECT_EQ(sweep({}, {"counts_devices"}).runs, fewest + 4);
  EXPECT_THAT(read("report.json"), HasSubstr("when=10"));
  EXPECT_EQ(sweep({"--all"}, {"counts_devices"}).runs, fewest + 9);
}

TEST_F(SweepCommand, GroupsTheFaultsOfOneSite) {
  const Result result = sweep({}, {"adds_up_device_counts"});
  EXPECT_THAT(result.findings, ElementsAre(Field(&Reported::plan, testing::EndsWith("when=1"))));
  EXPECT_THAT(result.errors, HasSubstr("also      with when=2, 3, 4, 10"));
}

TEST_F(SweepCommand, SaysWhenOutputIsNotStable) {
  const Result result = sweep({}, {"prints_its_process"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.errors, HasSubstr("standard output is not stable"));
  EXPECT_THAT(sweep({}, {"echoes", "{dir}"}).errors, testing::Not(HasSubstr("not stable")));
}

TEST_F(SweepCommand, ComparesTheFilesThatItIsGiven) {
  EXPECT_THAT(sweep({}, {"ignores_a_failed_fill", "{dir}/out"}).findings, IsEmpty());
  for (const std::string name : {"{dir}/out", "{dir}"}) {
    EXPECT_THAT(sweep({"--jobs", "4", "--compare", name}, {"ignores_a_failed_fill", "{dir}/out"}).findings,
                ElementsAre(kSwallowed));
  }
  EXPECT_THAT(
      sweep({"--jobs", "4", "--compare", path("out")}, {"ignores_a_failed_fill", path("out")}).findings,
      ElementsAre(kSwallowed));

  const Result unwritten = sweep({"--compare", write("mine", "precious")}, {"careful"});
  EXPECT_EQ(unwritten.status, 125);
  EXPECT_THAT(unwritten.errors, HasSubstr("did not write"));
  EXPECT_EQ(read("mine"), "precious");
}

TEST_F(SweepCommand, FollowsAForkedChild) {
  EXPECT_THAT(sweep({}, {"forks_a_worker"}).findings,
              ElementsAre(Field(&Reported::plan,
                                testing::MatchesRegex("cuMemsetD32:.*process=subject-.*-2:when=1"))));
}

TEST_F(SweepCommand, RefusesAProgramThatFailsByItself) {
  const Result result = sweep({"--inject", "devices=0"}, {"careful"});
  EXPECT_EQ(result.status, 125);
  EXPECT_THAT(result.errors, HasSubstr("CUDA error 100"));
}

TEST_F(SweepCommand, ShardsAddUpToTheWhole) {
  const Result whole = sweep({}, {"ignores_a_failed_fill"});
  Words merge{"merge", "--report", path("merged.json")};
  for (const std::string shard : {"1", "2", "3"}) {
    sweep({"--shard", shard + "/3", "--report", merge.emplace_back(path(shard + ".json"))},
          {"ignores_a_failed_fill"});
  }
  EXPECT_EQ(misfire(merge).status, 1);
  EXPECT_THAT(read("merged.json"), testing::ContainsRegex("\"runs\": *" + std::to_string(whole.runs) + ","));
  EXPECT_EQ(sweep({"--shard", "0/3"}, {"careful"}).status, 125);
}

TEST_F(SweepCommand, KnownFindingsCanBeSetAside) {
  ASSERT_EQ(sweep({"--write-suppressions", path("known")}, {"ignores_a_failed_fill"}).status, 1);
  EXPECT_EQ(sweep({"--suppress", path("known")}, {"ignores_a_failed_fill"}).status, 0);
  EXPECT_EQ(sweep({"--suppress", path("known")}, {"leaks_when_a_fill_fails"}).status, 1);
}

TEST_F(SweepCommand, AnInterruptionGivesAPartialReportAndLeavesNoProcess) {
  const Result result = sweep({"--jobs", "1", "--timeout", "1h"}, {"interrupts_the_command", path("daemon")});
  EXPECT_EQ(result.status, 128 + SIGINT);
  EXPECT_EQ(result.runs, 2);
  EXPECT_THAT(result.findings, IsEmpty());
  EXPECT_NE(kill(std::stoi(read("daemon")), 0), 0);
}

}  // namespace
}  // namespace misfire::cli
