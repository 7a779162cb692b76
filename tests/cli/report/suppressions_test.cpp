#include "report/suppressions.h"

#include "samples.h"

namespace misfire::cli {
namespace {

class Suppressing : public WithFiles {
 protected:
  Report with(std::string_view lines, Report report = sample_report()) {
    Suppressions{{file("known", lines)}}.apply(report);
    return report;
  }
};

TEST_F(Suppressing, TakesAFindingByAnyOfItsMarks) {
  for (const char* line : {"leak", "l*", "* injected=cuMemAlloc_v2", "leak injected=@alloc",
                           "leak site=app+0x10", "leak site=app", "leak site=upload.cpp:12", "leak site=open",
                           "leak function=codec::open", "leak function=send", "leak file=src/buffer.h",
                           "leak file=*.cpp:41", "leak role=created call=cuStream* function=open"}) {
    const Report report = with(line);
    EXPECT_THAT(report.suppressed, ElementsAre(sample_leak())) << line;
    EXPECT_THAT(report.results.findings, ElementsAre(sample_swallowed_error())) << line;
    EXPECT_THAT(report.results.notes, IsEmpty()) << line;
  }
}

TEST_F(Suppressing, LeavesWhatDiffersInAnyPart) {
  for (const char* line :
       {"race", "leak injected=cuStreamCreate", "leak site=app+0x1", "leak function=pen",
        "leak file=load.cpp", "leak file=upload.cpp:1", "leak role=created function=send",
        "leak call=cuMemAlloc function=open", "swallowed-error function=*", "leak file=[u]pload.cpp"}) {
    EXPECT_THAT(with(line).suppressed, IsEmpty()) << line;
  }
}

TEST_F(Suppressing, ReadsFilesAsPeopleWriteThem) {
  EXPECT_THAT(with("\xef\xbb\xbf# known\r\n\r\n\tLEAK:  Function = \"Codec::Open\"  # why\r"
                   "\xef\xbb\xbf Swallowed_Error injected ='CULAUNCHKERNEL'\t")
                  .suppressed,
              SizeIs(2));
}

TEST_F(Suppressing, RefusesABadLineWithItsNumberAndTheCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"leek", "unknown kind of finding 'leek'"},
      {"leak upload.cpp", "expected '=' after 'upload.cpp'"},
      {"leak line=3", "unknown key 'line'"},
      {"leak file= # none", "'file' has no value"},
      {"leak file=a file=b", "'file' is given twice"},
      {"leak file='a b", "the quote in ''a b' is not closed"},
      {"leak injected=cuMemAlloc:when=1", "'injected' takes names of calls"},
      {"leak call=cuMemAloc", "did you mean 'cuMemAlloc'"}};
  for (const auto& each : cases) {
    EXPECT_THAT(failure_of([&] { return with("# known\r\n" + each.first); }),
                AllOf(HasSubstr("known:2: "), HasSubstr(each.second)));
  }
  std::string many;
  for (int line = 0; line <= 10'000; ++line) many += "*\n";
  EXPECT_THAT(failure_of([&] { return with(many); }), HasSubstr("limit of 10,000"));
}

TEST_F(Suppressing, NotesIdleLinesOnlyForAWholeSweep) {
  EXPECT_THAT(with("race\nleak\nleak\nhang").results.notes, ElementsAre(testing::EndsWith("known:1, 4")));
  EXPECT_THAT(with("leak", with("leak")).results.notes, IsEmpty());
  EXPECT_THAT(with("race", {.shard_count = 2}).results.notes, IsEmpty());
  EXPECT_THAT(with("race", {.results = {.complete = false}}).results.notes, IsEmpty());
}

TEST_F(Suppressing, WritesAFileThatOutlastsARebuildButHidesNothingNew) {
  Report rebuilt = sample_report();
  rebuilt.results.findings.push_back(sample_leak());
  rebuilt.results.findings[0].steps[0].site = "app+0x80";
  rebuilt.places["app+0x80"] = {"codec::open", "/elsewhere/upload.cpp", 30};
  rebuilt.places["app+0x10"] = {"codec::reopen", "/elsewhere/upload.cpp", 12};
  const Report report = with(suppressions_text(with("leak")), rebuilt);
  EXPECT_THAT(report.suppressed, SizeIs(2));
  EXPECT_THAT(report.results.findings, ElementsAre(sample_leak()));
}

TEST_F(Suppressing, WritesLinesThatMatchOddNames) {
  for (const char* name : {"f<a, 'b'>::operator[]", "a\"b #\\", "x\n*\xff", "é"}) {
    const Report report = report_full_of(name);
    EXPECT_THAT(with(suppressions_text(report), report).suppressed, SizeIs(3)) << suppressions_text(report);
  }
}

}  // namespace
}  // namespace misfire::cli
