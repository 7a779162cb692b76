#include "base/json_input.h"
#include "e2e/command/fixture.h"

namespace misfire::cli {
namespace {

using testing::HasSubstr;
using FilesOfRelease01 = Command;

const std::string kApp = MISFIRE_BIN "/released_app";

std::string saved(const char* name) { return std::string{MISFIRE_RELEASES "/0.1/"} + name; }

TEST_F(FilesOfRelease01, APlanStillShowsItsFinding) {
  const Result result = misfire({"sweep", "--plan", saved("bug.plan"), "--", kApp});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.errors, HasSubstr("swallowed-error"));
}

TEST_F(FilesOfRelease01, SuppressionsStillMatch) {
  EXPECT_EQ(misfire({"sweep", "--", kApp}).status, 1);
  const Result result = misfire({"sweep", "--suppress", saved("known.txt"), "--", kApp});
  EXPECT_EQ(result.status, 0) << result.errors;
}

TEST_F(FilesOfRelease01, ATraceGivesAPlanAndATimeline) {
  EXPECT_THAT(misfire({"plan", "--from-trace", saved("trace.jsonl")}).output,
              HasSubstr("\ncuMemAlloc:error=out_of_memory:when=1"));
  const Json timeline = parse_json(misfire({"perfetto", saved("trace.jsonl")}).output, "the timeline");
  EXPECT_THAT(timeline.dump(), testing::AllOf(HasSubstr("cuInit"), HasSubstr("cuCtxDestroy")));
}

TEST_F(FilesOfRelease01, ShardsMergeWholeIntoEveryForm) {
  const Result result =
      misfire({"merge", saved("shard1.json"), saved("shard2.json"), "--report", path("all.json"), "--report",
               path("all.html"), "--report", path("all.xml")});
  EXPECT_EQ(result.status, 1) << result.errors;
  for (const char* name : {"all.json", "all.html", "all.xml"})
    EXPECT_THAT(read(name), HasSubstr("swallowed-error"));
  EXPECT_EQ(parse_json(read("all.json"), "all.json").at("faulted_runs").size(), 16U);
}

}  // namespace
}  // namespace misfire::cli
