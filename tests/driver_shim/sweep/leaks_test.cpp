// What counts as a leak after a fault.
#include "simulation.h"

namespace misfire::detail {
namespace {

constexpr std::uint64_t kOlder = 0x100;
constexpr std::uint64_t kNewer = 0x200;

/// Sweeps a program with two buffers, which does `on_error` when its fill fails.
std::vector<Finding> findings_when(const Program& on_error) {
  const auto with_two_buffers = [&](Simulation& program) {
    if (!program.allocate({"main:1"}, kOlder) || !program.allocate({"main:2"}, kNewer)) return 1;
    if (!program.fill({"main:3"})) return on_error(program);
    program.release({"main:4"}, kNewer);
    program.release({"main:5"}, kOlder);
    return 0;
  };
  return sweep_of(with_two_buffers).findings;
}

int releases_the_older(Simulation& program) {
  program.release({"undo:1"}, kOlder);
  return 1;
}

TEST(Leaks, AreWhatCleanUpWentPast) {
  const std::vector<Finding> findings = findings_when(releases_the_older);
  ASSERT_THAT(findings, ElementsAre(IsKind(FindingKind::leak)));
  EXPECT_EQ(findings[0].steps[0].site, "main:2");
}

TEST(Leaks, AreNotWhatIsLeftToExit) {
  EXPECT_THAT(findings_when([](Simulation&) { return 1; }), IsEmpty());
}

TEST(Leaks, AreNotWhatIsOlderThanAllThatAHelperUndid) {
  EXPECT_THAT(findings_when([](Simulation& program) { return program.release({"undo:1"}, kNewer), 1; }),
              IsEmpty());
}

TEST(Leaks, AreNotWhatATeardownHadYetToReachWhenItStopped) {
  const SweepReport report = sweep_of([](Simulation& program) {
    if (!program.allocate({"main:1"}, kOlder) || !program.allocate({"main:2"}, kNewer)) return 1;
    if (!program.fill({"main:3"})) return 1;
    const bool is_fine = program.call(Entry::cuCtxSetCurrent, {"main:4"});
    program.release({"main:5"}, kOlder);
    if (!is_fine) return 1;
    program.release({"main:6"}, kNewer);
    return 0;
  });
  EXPECT_THAT(report.runs, Contains(testing::AllOf(Field(&SweepRun::site, "main:4"),
                                                   Field(&SweepRun::outcome, SweepRun::Outcome::reported))));
  EXPECT_THAT(report.findings, IsEmpty());
}

TEST(Leaks, AreWhatAFailureOfTheWorkMakesTheUsualReleasesPassOver) {
  const SweepReport report = sweep_of([](Simulation& program) {
    if (!program.allocate({"main:1"}, kOlder) || !program.allocate({"main:2"}, kNewer)) return 1;
    const bool is_fine = program.fill({"main:3"});
    program.release({"main:4"}, kOlder);
    if (!is_fine) return 1;
    program.release({"main:5"}, kNewer);
    return 0;
  });
  EXPECT_THAT(report.findings, ElementsAre(IsKind(FindingKind::leak)));
}

TEST(Leaks, DoNotFollowFromAnotherThreadsReleases) {
  EXPECT_THAT(
      findings_when([](Simulation& program) { return ++program.thread, releases_the_older(program); }),
      IsEmpty());
}

TEST(Leaks, DoNotFollowFromAnExitHandlersReleases) {
  const auto exits = [](Simulation& program) {
    program.is_exiting = true;
    return releases_the_older(program);
  };
  EXPECT_THAT(findings_when(exits), IsEmpty());
}

TEST(Leaks, AreNotJudgedFromAPartOfTheCalls) {
  const auto fills_the_disk = [](Simulation& program) {
    program.run.is_wholly_recorded = false;
    return releases_the_older(program);
  };
  EXPECT_THAT(findings_when(fills_the_disk), IsEmpty());
}

TEST(Leaks, AreNotWhatHadWorkPendingAtAFailedWait) {
  for (const std::uint64_t busy : {kNewer, kOlder}) {
    const auto waits = [&](Simulation& program) {
      program.run.log.excuse(0, std::vector{busy});
      return releases_the_older(program);
    };
    EXPECT_THAT(findings_when(waits), SizeIs(busy == kNewer ? 0 : 1));
  }
}

TEST(Leaks, AreNotTheObjectsOfAThreadThatWasStillWorking) {
  const SweepReport report = sweep_of([](Simulation& program) {
    if (!program.allocate({"main:1"}, kOlder)) return 1;
    program.thread = 2;
    if (!program.allocate({"worker:1"}, kNewer)) return 1;
    program.thread = 1;
    if (!program.fill({"main:2"})) return releases_the_older(program);
    program.release({"main:3"}, kNewer);
    program.release({"main:4"}, kOlder);
    return 0;
  });
  EXPECT_THAT(report.findings, IsEmpty());
}

TEST(Leaks, OfASiteAreNotExcusedByOneFailedRelease) {
  for (const bool gives_up : {false, true}) {
    const SweepReport report = sweep_of([&](Simulation& program) {
      if (!program.allocate({"main:1"}, kOlder)) return 1;
      for (const std::uint64_t object : {1U, 2U}) {
        if (!program.allocate({"main:2"}, object)) return 1;
      }
      for (const std::uint64_t object : {1U, 2U}) {
        if (!program.release({"main:3"}, object) && gives_up) break;
      }
      program.release({"main:4"}, kOlder);
      return 0;
    });
    EXPECT_THAT(report.findings, SizeIs(gives_up ? 1 : 0));
  }
}

}  // namespace
}  // namespace misfire::detail
