#include "report/merge.h"

#include "samples.h"

namespace misfire::cli {
namespace {

class Merge : public WithFiles {
 protected:
  /// Deals out the sample's runs. Both shards meet the leak, through different faults.
  Merge() {
    const std::vector<SweepRun> runs = sample_report().results.runs;
    for (std::size_t index = 0; index < 2; ++index) {
      shards_[index].shards = {index + 1};
      shards_[index].shard_count = 2;
      shards_[index].results = {.findings = {sample_leak()}, .notes = {"unstable"}};
      shards_[index].results.findings[0].runs = 1;
      shards_[index].results.findings[0].seen_with = {sample_leak().seen_with[1 - index]};
    }
    for (std::size_t index = 0; index < runs.size(); ++index)
      shards_[index % 2].results.runs.push_back(runs[index]);
    first().findings[0].steps.back() = {"injected", runs[4].call, runs[4].site};
    first().findings[0].plan = runs[4].plan;
    second().findings.push_back(sample_swallowed_error());
  }

  SweepReport& first() { return shards_[0].results; }
  SweepReport& second() { return shards_[1].results; }
  std::string saved(std::size_t shard) {
    return file(std::to_string(shard) + ".json", json_text(shards_[shard - 1]));
  }
  Report merged() { return merge_reports({saved(2), saved(1)}); }

  Report shards_[2] = {sample_report(), sample_report()};
};

TEST_F(Merge, GivesWhatOneSweepWouldHave) {
  const Report report = merged();
  EXPECT_EQ(report.results.findings, sample_report().results.findings);
  EXPECT_EQ(report.results.runs, sample_report().results.runs);
  EXPECT_EQ(report.places, sample_report().places);
  EXPECT_THAT(report.results.notes, ElementsAre("unstable", HasSubstr("no fault fired in cuCtxSynchronize")));
  EXPECT_TRUE(report.results.complete);
}

TEST_F(Merge, ListsAFindingOnceAndAsConfirmedIfAnyShardDoes) {
  first().unconfirmed = {sample_swallowed_error()};
  shards_[0].suppressed = std::exchange(first().findings, {});
  const Report report = merged();
  EXPECT_THAT(report.results.findings, SizeIs(2));
  EXPECT_THAT(report.results.unconfirmed, IsEmpty());
  EXPECT_THAT(report.suppressed, IsEmpty());
}

TEST_F(Merge, IsIncompleteUntilTheMissingShardComes) {
  const Report half = merge_reports({saved(2)});
  EXPECT_FALSE(half.results.complete);
  EXPECT_THAT(terminal_text(half, false), HasSubstr("shard 1 of 2 is missing"));
  EXPECT_TRUE(merge_reports({file("half.json", json_text(half)), saved(1)}).results.complete);
}

TEST_F(Merge, KeepsAShardsInterruptionAndError) {
  second().complete = false;
  second().error = "it failed";
  const Report report = merge_reports({saved(1), file("half.json", json_text(merge_reports({saved(2)})))});
  EXPECT_FALSE(report.results.complete);
  EXPECT_EQ(report.results.error, "it failed");
}

TEST_F(Merge, KeepsTheTimeOutOfAShardThatMetAHang) {
  shards_[1].run_options = {"--timeout", "3s"};
  EXPECT_THAT(merged().run_options, ElementsAre("--timeout", "3s"));
}

TEST_F(Merge, RefusesShardsThatChoseTheirFaultsDifferently) {
  shards_[0].selection = {"--depth=1"};
  shards_[1].selection = {"--depth=2"};
  EXPECT_THAT(failure_of([&] { return merged(); }), AllOf(HasSubstr("--depth=1"), HasSubstr("--depth=2")));
}

TEST_F(Merge, KeepsWhatAShardCouldNotJudge) {
  second().unjudged = {"a full disk"};
  EXPECT_THAT(merged().results.unjudged, ElementsAre("a full disk"));
}

TEST_F(Merge, RefusesReportsThatDoNotBelongTogether) {
  EXPECT_THAT(failure_of([&] {
                return merge_reports({saved(1), saved(1)});
              }),
              HasSubstr("shard 1 of 2 is given twice"));
  const auto refusal = [&] { return failure_of([&] { return merged(); }); };
  shards_[1].shard_count = 3;
  EXPECT_THAT(refusal(), HasSubstr("numbers of shards differ"));
  shards_[1].run_options = {"--driver", "real"};
  EXPECT_THAT(refusal(), HasSubstr("options differ"));
  shards_[1].command = {"./other"};
  EXPECT_THAT(refusal(), HasSubstr("commands differ"));
}

}  // namespace
}  // namespace misfire::cli
