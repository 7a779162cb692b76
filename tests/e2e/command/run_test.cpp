#include "fixture.h"

#include <csignal>

namespace misfire::cli {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using RunCommand = Command;

TEST_F(RunCommand, LeavesTheProgramsOutputAndStatusAlone) {
  const Result result = run({}, {"careful"});
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.output, "7\n");
  EXPECT_EQ(result.errors, "");
  EXPECT_EQ(run({}, {"exits_with", "7"}).status, 7);
}

TEST_F(RunCommand, PassesArgumentsAndInputAsTheyAre) {
  EXPECT_EQ(run({"--stdin", write("in", "text")}, {"echoes", "--help", "", "a b", "--", "[x,y]"}).output,
            "[--help][][a b][--][[x,y]]text");
}

TEST_F(RunCommand, TakesRulesAndSettingsFromAPlanAndFromOptions) {
  const std::string plan =
      write("a.plan", "\xef\xbb\xbf# comment\r\nDevice-Memory = 1 GiB\r\ncuMemsetD32 : error = 999\r\n");
  EXPECT_THAT(run({"--plan", plan}, {"careful"}).errors, HasSubstr("CUDA error 999"));
  EXPECT_THAT(run({"--plan", plan, "--inject", "device-memory=1"}, {"careful"}).errors,
              HasSubstr("CUDA error 2"));
}

TEST_F(RunCommand, HeedsTheDriversEnvironment) {
  environment.emplace_back("CUDA_VISIBLE_DEVICES=1");
  const Result result = run({}, {"careful"});
  EXPECT_THAT(result.errors, HasSubstr("CUDA error 100"));
  EXPECT_THAT(result.errors, HasSubstr("CUDA_VISIBLE_DEVICES"));
  EXPECT_EQ(run({"--inject", "devices=2"}, {"careful"}).output, "7\n");
}

TEST_F(RunCommand, CanLetAKernelGoOnAfterAnOverrun) {
  const Words program{"launches_a_thread_too_many", "buggy"};
  EXPECT_THAT(run({}, program).errors, HasSubstr("CUDA error 700"));
  const Result result = run({"--tolerate-overruns"}, program);
  EXPECT_THAT(result.errors, testing::Not(HasSubstr("CUDA error")));
  EXPECT_THAT(result.findings, ElementsAre(Field(&Reported::kind, "out-of-bounds")));
  EXPECT_THAT(result.errors, HasSubstr("misfire run --tolerate-overruns"));
}

TEST_F(RunCommand, SaysWhichRulesNeverFired) {
  const std::string errors = run({"--inject", "cuMemAlloc", "--inject", "cuEventRecord"}, {"careful"}).errors;
  EXPECT_THAT(errors, HasSubstr("never fired: cuEventRecord"));
  EXPECT_THAT(errors, testing::Not(HasSubstr("never fired: cuMemAlloc")));
}

TEST_F(RunCommand, KnowsTheFaultEvenIfTheProgramIsKilled) {
  const Result result = run({"--inject", "cuInit", "--trace", path("t.jsonl")},
                            {"dies_when_init_fails", std::to_string(SIGKILL)});
  EXPECT_EQ(result.status, 128 + SIGKILL);
  EXPECT_THAT(result.findings, ElementsAre(Reported{"crash", "cuInit", "cuInit"}));
  EXPECT_THAT(read("t.jsonl"), HasSubstr("cuInit"));
}

TEST_F(RunCommand, StopsAProgramThatHangsOrLoops) {
  const Result slow = run({"--timeout", "3s", "--inject", "cuInit:delay=forever"}, {"careful"});
  EXPECT_EQ(slow.status, 1);
  EXPECT_THAT(slow.findings, ElementsAre(Field(&Reported::kind, "hang")));
  const Result looping = run({"--inject", "cuStreamQuery:error=700:when=1"}, {"polls_past_errors"});
  EXPECT_EQ(looping.status, 1);
  EXPECT_THAT(looping.findings, ElementsAre(Field(&Reported::kind, "hang")));
}

TEST_F(RunCommand, ATraceGivesAPlanThatFailsTheSameCall) {
  ASSERT_EQ(
      run({"--inject", "cuDeviceGetCount:error=999:when=6", "--trace", path("t.jsonl")}, {"counts_devices"})
          .status,
      1);
  const Result plan = misfire({"plan", "--from-trace", path("t.jsonl")});
  ASSERT_EQ(plan.status, 0) << plan.errors;
  EXPECT_THAT(plan.output, HasSubstr("when=6"));
  EXPECT_THAT(run({"--plan", write("p", plan.output)}, {"counts_devices"}).errors,
              HasSubstr("CUDA error 999"));
}

TEST_F(RunCommand, ATrapThatWasRecordedOnAGpuComesBackOnTheFake) {
  const std::string plan =
      write("p", misfire({"plan", "--from-trace", MISFIRE_TEST_DATA "/trap_on_h200.jsonl"}).output);
  EXPECT_EQ(run({}, {"traps", "no"}).output, "wait 1 gave 0\nwait 2 gave 0\nwait 3 gave 0\n");
  EXPECT_EQ(run({"--plan", plan}, {"traps", "no"}).output, "wait 1 gave 0\nwait 2 gave 719\n");
}

TEST_F(RunCommand, AProgramThatNeverCallsTheDriverIsNoPass) {
  for (const char* subcommand : {"run", "sweep"}) {
    const Result result = misfire({subcommand, "--", "true"});
    EXPECT_EQ(result.status, 125);
    EXPECT_THAT(result.errors, HasSubstr("without making a driver call"));
  }
}

TEST_F(RunCommand, AProgramThatCannotBeStartedGivesTheShellsStatus) {
  for (const char* subcommand : {"run", "sweep"}) {
    EXPECT_EQ(misfire({subcommand, "--", path("missing")}).status, 127);
    EXPECT_EQ(misfire({subcommand, "--", write("data", "not a program")}).status, 126);
  }
}

TEST_F(RunCommand, BadOptionsAreRefusedBeforeTheProgramRuns) {
  const std::pair<Words, const char*> cases[] = {{{"--inject", "cuMemAloc"}, "cuMemAlloc"},
                                                 {{"--inject", ""}, "needs a rule"},
                                                 {{"--plan", write("bad", "\ncuInit:wen=1")}, "bad:2"},
                                                 {{"--plan", "/dev/zero"}, "1 MiB"},
                                                 {{"--seed", "-1"}, "--seed"},
                                                 {{"--timeout", "5"}, "unit"},
                                                 {{"--driver", "both"}, "fake or real"},
                                                 {{"--report", path("r.txt")}, ".json"},
                                                 {{"--report", path("no/r.json")}, "No such file"},
                                                 {{"--trace", path("no/t")}, "No such file"},
                                                 {{"--stdin", path("none")}, "No such file"},
                                                 {{"--frobnicate"}, "--frobnicate"}};
  for (const auto& [options, cause] : cases) {
    const Result result = run(options, {"careful"});
    EXPECT_EQ(result.status, 125) << cause;
    EXPECT_EQ(result.output, "");
    EXPECT_THAT(result.errors, HasSubstr(cause));
  }
  EXPECT_THAT(misfire({"run", kSubject}).errors, HasSubstr("after --"));
  EXPECT_THAT(misfire({"swep", "--", kSubject}).errors, HasSubstr("unknown command 'swep'"));
}

TEST_F(RunCommand, TakesOptionValuesAsPeopleWriteThem) {
  const Result result = run({"--driver", " Fake ", "--timeout", " 2 Min", "--seed", "0x10 "}, {"careful"});
  EXPECT_EQ(result.status, 0) << result.errors;
}

TEST_F(RunCommand, LeavesNoTemporaryFiles) {
  std::filesystem::create_directory(path("tmp"));
  environment.push_back("TMPDIR=" + path("tmp"));
  EXPECT_EQ(run({}, {"careful"}).status, 0);
  EXPECT_EQ(sweep({}, {"careful"}).status, 0);
  EXPECT_TRUE(std::filesystem::is_empty(path("tmp")));
}

}  // namespace
}  // namespace misfire::cli
