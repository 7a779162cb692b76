// Which faults a sweep tries, and when it gives no verdict.
#include "simulation.h"

namespace misfire::detail {
namespace {

int checks_one_fill(Simulation& program) { return program.fill({"main:1"}) ? 0 : 1; }

TEST(SweepEngine, FailsEachCallerOfAHelper) {
  const SweepReport report = sweep_of([](Simulation& program) {
    for (int caller = 1; caller <= 9; ++caller) {
      if (!program.fill({"put:1", "main:" + std::to_string(caller)})) return 1;
    }
    return 0;
  });
  EXPECT_EQ(report.count(SweepRun::Outcome::reported), 9U);
  EXPECT_THAT(report.unjudged, IsEmpty());
}

TEST(SweepEngine, FailsTheCallsOfEachProcessEvenIfTheirNamesVary) {
  for (const bool names_vary : {false, true}) {
    int runs = 0;
    const SweepReport report = sweep_of([&](Simulation& program) {
      const std::string suffix = names_vary ? std::to_string(++runs) : "";
      program.start_process("first" + suffix);
      if (!program.fill({"main:1"})) return 1;
      program.start_process("second" + suffix);
      program.print(program.fill({"main:1"}) ? "right" : "wrong");
      return 0;
    });
    ASSERT_THAT(report.findings, ElementsAre(IsKind(FindingKind::swallowed_error)));
    EXPECT_THAT(report.findings[0].plan, HasSubstr(names_vary ? "process=2" : "process=second"));
  }
}

TEST(SweepEngine, DealsEachFaultToOneShardInWhateverOrderThreadsRun) {
  std::multiset<std::string> failed;
  for (std::size_t shard = 0; shard < 3; ++shard) {
    const auto workers = [&](Simulation& program) {
      for (std::size_t turn = 0; turn < 12; ++turn) {
        // In these orders, dealing by position would give the same four workers to every shard.
        program.thread = static_cast<std::uint32_t>((turn + 12 - shard) % 12);
        if (!program.fill({"worker:" + std::to_string(program.thread)})) return 1;
      }
      return 0;
    };
    const SweepReport report = sweep_of(workers, {.shard = shard, .shards = 3});
    EXPECT_EQ(report.count(SweepRun::Outcome::reported), report.runs.size());
    for (const SweepRun& run : report.runs) {
      EXPECT_THAT(run.plan, HasSubstr("site=stack-"));
      failed.insert(run.site);
    }
  }
  EXPECT_THAT(failed, SizeIs(12));
  EXPECT_THAT(std::set(failed.begin(), failed.end()), SizeIs(12));
}

TEST(SweepEngine, DoesNotJudgeAPlanThatNeverFired) {
  const Rule fill{Entry::cuMemsetD8_v2};
  EXPECT_THAT(sweep_of(checks_one_fill, {.only = {fill.when(1)}}).unjudged, IsEmpty());
  EXPECT_THAT(sweep_of(checks_one_fill, {.only = {fill.when(1), fill.when(9)}}).unjudged,
              ElementsAre(HasSubstr("never fired")));
}

TEST(SweepEngine, DoesNotJudgeASweepInWhichNothingFired) {
  const SweepReport report =
      sweep_of([](Simulation& program) { return program.has_faults() ? 0 : checks_one_fill(program); });
  EXPECT_THAT(report.unjudged, ElementsAre(HasSubstr("no fault fired in any run")));
}

TEST(SweepEngine, CallsATimeOutAHangOnlyIfItComesAgain) {
  for (const int time_outs : {1, 99}) {
    int left = time_outs;
    const SweepReport report = sweep_of([&](Simulation& program) {
      return program.fill({"main:1"}) ? 0 : left-- > 0 ? program.time_out() : 1;
    });
    EXPECT_THAT(report.findings, SizeIs(time_outs == 1 ? 0 : 1));
    EXPECT_EQ(report.count(SweepRun::Outcome::reported), time_outs == 1 ? 1U : 0U);
    EXPECT_THAT(report.unconfirmed, IsEmpty());
  }
}

TEST(SweepEngine, PassesATimeOutThatDoesNotComeAgainOnlyIfTheOtherJobsAccountForIt) {
  const auto unjudged_with = [](unsigned jobs) {
    bool has_timed_out = false;
    const auto hangs_once = [&](Simulation& program) {
      program.run.share_of_time_limit = 0.2;
      return program.fill({"main:1"}) ? 0 : std::exchange(has_timed_out, true) ? 1 : program.time_out();
    };
    return sweep_of(hangs_once, {.jobs = jobs}).unjudged;
  };
  EXPECT_THAT(unjudged_with(2), ElementsAre(HasSubstr("may hang only sometimes: cuMemsetD8")));
  EXPECT_THAT(unjudged_with(3), IsEmpty());
}

TEST(SweepEngine, DoesNotTakeSlowKernelChecksForAHang) {
  const SweepReport report = sweep_of([](Simulation& program) {
    return !program.fill({"main:1"}) ? 1 : program.checks_kernels() ? program.time_out() : 0;
  });
  EXPECT_THAT(report.findings, IsEmpty());
  EXPECT_THAT(report.notes, Contains(HasSubstr("lower --kernel-checks")));
  EXPECT_EQ(report.count(SweepRun::Outcome::reported), 1U);
}

TEST(SweepEngine, DoesNotPassALoopThatDoesNotComeAgain) {
  bool has_looped = false;
  const SweepReport report = sweep_of([&](Simulation& program) {
    if (program.fill({"main:1"})) return 0;
    if (!std::exchange(has_looped, true)) program.run.ending = detail::Run::Ending::looped;
    return 1;
  });
  EXPECT_THAT(report.unconfirmed, ElementsAre(IsKind(FindingKind::hang)));
  EXPECT_THAT(report.unjudged, ElementsAre(HasSubstr("did not when repeated: cuMemsetD8")));
}

TEST(SweepEngine, ConfirmsAFindingByALaterRunIfTheFirstOwedItToARace) {
  bool has_raced = false;
  const SweepReport report = sweep_of([&](Simulation& program) {
    if (!program.fill({"main:1"})) return std::exchange(has_raced, true) ? 1 : program.loop({"main:3"});
    return program.fill({"main:2"}) ? 0 : program.loop({"main:3"});
  });
  ASSERT_THAT(report.findings, ElementsAre(IsKind(FindingKind::hang)));
  EXPECT_THAT(report.findings.front().plan, HasSubstr("when=2"));
  EXPECT_THAT(report.unjudged, IsEmpty());
}

TEST(SweepEngine, NamesTheCallThatLoopsThoughOthersComeAfterIt) {
  const SweepReport report = sweep_of([](Simulation& program) {
    if (program.fill({"main:1"})) return 0;
    const int status = program.loop({"main:2"});
    program.thread = 2;
    program.release({"worker:1"}, 1);
    return status;
  });
  ASSERT_THAT(report.findings, ElementsAre(IsKind(FindingKind::hang)));
  EXPECT_EQ(report.findings.front().steps.front().site, "main:2");
}

TEST(SweepEngine, GivesThePlanOfALoopThatWasStoppedBeforeItsFaultWasLogged) {
  const SweepReport report = sweep_of([](Simulation& program) {
    if (!program.has_faults()) return checks_one_fill(program);
    ++program.run.fired_rules;
    return program.loop({"worker:1"});
  });
  ASSERT_THAT(report.findings, ElementsAre(IsKind(FindingKind::hang)));
  EXPECT_THAT(report.findings.front().plan, HasSubstr("cuMemsetD8"));
}

TEST(SweepEngine, DoesNotJudgeTimeOutsOnAMachineThatSlowsCleanRunsToo) {
  bool is_busy = false;
  const SweepReport report = sweep_of([&](Simulation& program) {
    is_busy |= !program.fill({"main:1"});
    return is_busy ? program.time_out() : 0;
  });
  EXPECT_THAT(report.findings, IsEmpty());
  EXPECT_THAT(report.unjudged, ElementsAre(HasSubstr("raise --timeout")));
}

TEST(SweepEngine, SetsAsideAFindingThatDoesNotShowAgain) {
  bool has_crashed = false;
  const SweepReport report = sweep_of([&](Simulation& program) {
    return program.fill({"main:1"}) ? 0 : std::exchange(has_crashed, true) ? 1 : program.crash({"main:2"});
  });
  EXPECT_THAT(report.findings, IsEmpty());
  EXPECT_THAT(report.unconfirmed, ElementsAre(IsKind(FindingKind::crash)));
}

TEST(SweepEngine, AllowsAnAbortOnRequestAndNoOtherCrash) {
  const auto dies = [](Simulation& program) {
    if (!program.fill({"main:1"})) return program.crash({"check:1"}, true);
    return program.fill({"main:2"}) ? 0 : program.crash({"main:3"});
  };
  EXPECT_THAT(sweep_of(dies).findings, SizeIs(2));
  const SweepReport report = sweep_of(dies, {.allows_aborts = true});
  ASSERT_THAT(report.findings, SizeIs(1));
  EXPECT_EQ(report.findings[0].steps[0].site, "main:3");
  EXPECT_EQ(report.count(SweepRun::Outcome::reported), 1U);
}

TEST(SweepEngine, ExpectsTheAbortOfADeathTest) {
  const SweepReport report = sweep_of([](Simulation& program) {
    program.crash({"death_test:1"}, true);
    return checks_one_fill(program);
  });
  EXPECT_THAT(report.findings, IsEmpty());
  EXPECT_EQ(report.count(SweepRun::Outcome::reported), 1U);
}

TEST(SweepEngine, SeesACrashThatTheProgramHides) {
  const SweepReport report = sweep_of([](Simulation& program) {
    if (!program.fill({"child:1"})) program.crash({"child:2"});
    return 0;
  });
  EXPECT_THAT(report.findings, ElementsAre(IsKind(FindingKind::crash)));
}

}  // namespace
}  // namespace misfire::detail
