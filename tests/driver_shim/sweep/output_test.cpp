// Which differences in a program's output show a swallowed error.
#include "simulation.h"

namespace misfire::detail {
namespace {

/// The clean runs print `clean` in turn, and the last of those from then on.
SweepReport sweep_printing(const std::vector<std::string>& clean, const std::string& faulted,
                           bool is_threaded = false) {
  std::size_t clean_runs = 0;
  return sweep_of([&](Simulation& program) {
    const bool is_filled = program.fill({"main:1"});
    program.thread += is_threaded ? 1 : 0;
    program.call(Entry::cuGetErrorName, {"main:2"});
    program.print(is_filled ? clean[std::min(clean_runs++, clean.size() - 1)] : faulted);
    return 0;
  });
}

std::string difference(const std::vector<std::string>& clean, const std::string& faulted) {
  const SweepReport report = sweep_printing(clean, faulted);
  EXPECT_EQ(report.count(SweepRun::Outcome::not_fired), 0U);
  return report.findings.empty() ? "" : report.findings[0].message;
}

TEST(SweptOutput, ShowsItsDifference) {
  EXPECT_THAT(difference({"start\nsum 32\n"}, "start\nwarning\nsum 0\n"),
              HasSubstr(R"(printed "sum 0" in place of "sum 32")"));
  EXPECT_THAT(difference({"a\nb\n"}, "a\n"), HasSubstr(R"(did not print "b")"));
  EXPECT_THAT(difference({"a\na\n"}, "a\n"), HasSubstr(R"(did not print "a")"));
  const std::string start(500, 'x');
  EXPECT_THAT(difference({start + " 1\n"}, start + " 2\n"),
              testing::ContainsRegex(R"("\.\.\.x+ 2" in place)"));
}

TEST(SweptOutput, MayHaveAWarningBeforeTheRightResult) {
  EXPECT_EQ(difference({"sum 32\n"}, "out of memory, trying again\nsum 32\n"), "");
  EXPECT_EQ(difference({"=== 2 passed in 0.10s ===\n"}, "== 2 passed, 1 warning in 0.31s ==\n"), "");
}

TEST(SweptOutput, HasItsTimesMaskedEvenIfCleanRunsAgreeOnThem) {
  for (const auto& [usual, other] : std::vector<std::pair<std::string, std::string>>{
           {"[       OK ] Sum.Works (0 ms)", "[       OK ] Sum.Works (12 ms)"},
           {"Passed    0.01 sec", "Passed   11.25 sec"},
           {"2026-01-31 09:41:07 done", "2026-02-01 10:00:00 done"},
           {"elapsed=4", "elapsed=5"},
           {"Time (ms): 1.5e-3", "Time (ms): 2.5e+1"},
           {"40 GB/s", "9.5 GB/s"},
           {"interactions/s: 0.013", "interactions/s: 0.010"},
           {"Lookups per second = 7", "Lookups per second = 8"},
           {"avg_ms: 12", "avg_ms: 13"},
           {"kernel_time 0.1", "kernel_time 0.2"},
           {"Time taken: 1", "Time taken: 2"},
           {"GFLOPS: 9", "GFLOPS: 8"},
       }) {
    EXPECT_EQ(difference({usual + " sum 32"}, other + " sum 32"), "") << usual;
    EXPECT_NE(difference({usual + " sum 32"}, other + " sum 0"), "") << usual;
  }
}

TEST(SweptOutput, KeepsResultsWhoseNamesOnlyResembleThoseOfTimes) {
  for (const std::string label : {"s = ", "ms: ", "time_steps: ", "second: "})
    EXPECT_NE(difference({label + "32"}, label + "0"), "") << label;
}

TEST(SweptOutput, HasWhatVariesMaskedAndTheRestOfItsLineCompared) {
  const std::vector<std::string> clean{"process 17 sum 32\n", "process 18 sum 32\n"};
  EXPECT_EQ(difference(clean, "process 19 sum 32\n"), "");
  EXPECT_NE(difference(clean, "process 19 sum 0\n"), "");
  EXPECT_THAT(sweep_printing(clean, clean[0]).notes, ElementsAre(HasSubstr("process 17")));
}

TEST(SweptOutput, MayHaveNoiseThatOnlyALaterCleanRunShows) {
  EXPECT_EQ(difference({"minute 7\n", "minute 7\n", "minute 8\n"}, "minute 8\n"), "");
}

TEST(SweptOutput, KeepsItsOrderUnlessThreadsPrintIt) {
  EXPECT_THAT(difference({"a\nb\n"}, "b\na\n"), HasSubstr("out of order"));
  EXPECT_EQ(difference({"a\nb\n", "b\na\n"}, "b\na\n"), "");
  EXPECT_THAT(sweep_printing({"a\nb\n"}, "b\na\n", true).findings, IsEmpty());
}

TEST(SweptOutput, IsSaidToBeMissing) {
  EXPECT_THAT(sweep_printing({""}, "").notes, ElementsAre(HasSubstr("no output to compare")));
  EXPECT_THAT(sweep_printing({"sum\n"}, "sum\n").notes, IsEmpty());
}

}  // namespace
}  // namespace misfire::detail
