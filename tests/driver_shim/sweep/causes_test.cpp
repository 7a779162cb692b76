// Which findings are one mistake.
#include "simulation.h"

namespace misfire::detail {
namespace {

/// Three callers of one helper, of which those in `careless` ignore its failure.
Program calling_a_helper(const std::set<int>& careless) {
  return [careless](Simulation& program) {
    for (int caller = 1; caller <= 3; ++caller) {
      const bool is_filled = program.fill({"put:1", "main:" + std::to_string(caller)});
      if (!is_filled && !careless.contains(caller)) return 1;
      program.print(is_filled ? "right\n" : "wrong\n");
    }
    return 0;
  };
}

TEST(Causes, AreTheCallersOwnIfAnotherCallerReportsTheFault) {
  const SweepReport report = sweep_of(calling_a_helper({1, 3}));
  ASSERT_THAT(report.findings, SizeIs(2));
  EXPECT_THAT(report.findings[0].steps[0].callers, ElementsAre("main:1"));
  EXPECT_THAT(report.findings[1].steps[0].callers, ElementsAre("main:3"));
}

TEST(Causes, AreTheHelpersIfNoCallerDoes) {
  const SweepReport report = sweep_of(calling_a_helper({1, 2, 3}));
  ASSERT_THAT(report.findings, SizeIs(1));
  EXPECT_EQ(report.findings[0].runs, 3U);
  EXPECT_THAT(report.findings[0].steps, Contains(Field(&Finding::Step::role, "likewise")).Times(2));
}

TEST(Causes, OfCrashesAreWhereTheProgramDied) {
  const SweepReport report = sweep_of([](Simulation& program) {
    for (const char* line : {"main:1", "main:2", "main:3"}) {
      if (!program.fill({line})) return program.crash({line[5] == '3' ? "other:1" : "check:1", line});
    }
    return 0;
  });
  EXPECT_THAT(report.findings, ElementsAre(Field(&Finding::runs, 2U), Field(&Finding::runs, 1U)));
}

TEST(Causes, OfAllThatFollowsAnUncheckedPushAreThatPush) {
  const SweepReport report = sweep_of([](Simulation& program) {
    if (program.call(Entry::cuCtxPushCurrent_v2, {"enter:1"})) return 0;
    for (const char* line : {"work:1", "work:2"}) {
      program.run.log.add(Finding{FindingKind::no_context, "no context", {{"called", "cuMemAlloc", line}}});
    }
    program.run.log.add(
        Finding{FindingKind::context_stack, "nothing to pop", {{"popped", "cuCtxPopCurrent", "leave:1"}}});
    return 1;
  });
  EXPECT_THAT(report.findings, ElementsAre(IsKind(FindingKind::no_context)));
}

TEST(Causes, OfReadsOfWhatAFailedCallLeftUnwrittenAreThatCall) {
  const SweepReport report = sweep_of([](Simulation& program) {
    for (const char* line : {"plane:1", "plane:2", "plane:3"}) {
      if (program.fill({"put:1"})) continue;
      program.run.log.add(
          Finding{FindingKind::uninitialized_read, "unwritten", {{"read", "cuLaunchKernel", line}}});
    }
    return 0;
  });
  ASSERT_THAT(report.findings, ElementsAre(Field(&Finding::runs, 3U)));
  EXPECT_THAT(report.findings[0].steps, SizeIs(2));
}

}  // namespace
}  // namespace misfire::detail
