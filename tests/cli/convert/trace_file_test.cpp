#include "base/files.h"
#include "base/json_input.h"
#include "converting.h"

#include <misfire/detail/quoting.h>

namespace misfire::test {
namespace {

constexpr std::string_view kSavedPlan =
    "device-memory = 2GiB\ndevices = 2\ndriver-version = 12.4\n"
    "cuMemAlloc:error=out_of_memory:when=1\n"
    "cuMemsetD8Async:error=illegal_address:effect=deferred:when=1\n";

std::string saved_trace() { return cli::read_file(MISFIRE_SAVED_TRACE, kMaxPlanBytes); }

TEST(TraceFile, OfFormatOneStaysReadable) {
  const cli::Conversion conversion = cli::plan_from_trace(MISFIRE_SAVED_TRACE);
  EXPECT_EQ(plan_of(conversion), kSavedPlan);
  EXPECT_THAT(conversion.warnings, IsEmpty());
}

TEST(TraceFile, MayHaveBeenThroughWindows) {
  std::string text = "\xef\xbb\xbf";
  for (const char c : saved_trace()) text += c == '\n' ? " \r\n\r\n" : std::string{c};
  EXPECT_EQ(plan_of(converted(cli::plan_from_trace, text)), kSavedPlan);
}

TEST(TraceFile, MayHaveItsNumbersRespelled) {
  std::string text = saved_trace();
  text.replace(text.find("12040"), 5, R"("12040")");
  text.insert(text.find(R"(,"driver")"), ".0");
  EXPECT_EQ(plan_of(converted(cli::plan_from_trace, text)), kSavedPlan);
}

TEST(TraceFile, IsReadUpToACutAnywhereInALine) {
  const std::string text = saved_trace();
  for (std::size_t size = text.rfind("{\"seq") + 1; size < text.size() - 1; ++size) {
    const auto conversion =
        converted(cli::plan_from_trace, text.substr(0, size) + std::string(size % 2, '\0'));
    ASSERT_EQ(plan_of(conversion), kSavedPlan);
    ASSERT_THAT(conversion.warnings, ElementsAre(HasSubstr(":7: the trace is cut off")));
  }
}

TEST(TraceFile, IsReadOnWhereAnotherProcessWroteAfterTheCut) {
  std::string text = saved_trace();
  text.insert(text.find(R"({"sequence":4)"), R"({"sequence":9,"process":42,"call":"cuMe)");
  const auto conversion = converted(cli::plan_from_trace, text);
  EXPECT_EQ(plan_of(conversion), kSavedPlan);
  EXPECT_THAT(conversion.warnings, ElementsAre(HasSubstr(":5: the trace is cut off")));
}

TEST(TraceFile, IsRefusedWithLineAndCause) {
  const std::string header = "{\"format\":1}\n";
  for (const auto& [text, cause] : std::initializer_list<std::pair<std::string, const char*>>{
           {"", "is empty"},
           {"cuMemAlloc:when=1\n", ":1: this is not a trace"},
           {"{\n\"format\":1}", ":1: this is not a trace"},
           {R"({"format":1,"findings":[]})", "a report"},
           {R"({"format":2})", "has format 2"},
           {"\xff\xfe{", "UTF-16"},
           {header + "{,}", ":2: bad JSON"},
           {header + "[]", ":2: 'call' is missing"},
           {header + R"({"call":"cuInit","process":-1})", "'process' is not a whole number"},
           {header + R"({"call":"cuInit","process":"1","sequence":1,"thread":1,"code":1000})", "end at 999"},
           {header + R"({"a":)" + std::string(100, '['), "nesting"}}) {
    EXPECT_THAT(refusal_of(cli::plan_from_trace, text), HasSubstr(cause));
  }
  EXPECT_THAT([] { (void)cli::plan_from_trace("/dev/zero"); },
              ::testing::ThrowsMessage<cli::Failure>(HasSubstr("4MiB")));
  EXPECT_THAT([] { (void)cli::plan_from_trace("/"); },
              ::testing::ThrowsMessage<cli::Failure>(HasSubstr("directory")));
}

TEST(TraceFile, HoldsValidStringsWhateverTheBytes) {
  constexpr std::string_view kAwkward{"a\"\\\0\x80\x9f\xa0\xbf\xc0\xc2\xe0\xed\xf0\xf4\xff", 15};
  for (const char first : kAwkward) {
    for (const char second : kAwkward) {
      for (const std::string rest : {"", "\x80", "\xbf\xbf"}) {
        ASSERT_TRUE(
            cli::parse_json(text::json_string(std::string{first, second} + rest), "string").is_string());
      }
    }
  }
}

TEST(Perfetto, HasATrackForEachThreadAndMarksFailures) {
  const cli::Json json = cli::parse_json(cli::perfetto_from_trace(MISFIRE_SAVED_TRACE).text, "timeline");
  std::string phases;
  for (const cli::Json& event : json.at("traceEvents"))
    phases += event.at("ph").get<std::string>() + event.at("tid").dump() + ' ';
  EXPECT_EQ(phases, "M1 X1 X1 X1 X1 i1 M2 X2 i2 X2 i2 ");
  const cli::Json& failure = json.at("traceEvents").at(4);
  EXPECT_EQ(failure.at("name").get<std::string>(), "cuMemAlloc: CUDA_ERROR_OUT_OF_MEMORY (2)");
  EXPECT_EQ(failure.at("ts").dump() + ' ' + failure.at("dur").dump(), "4.001 1.05");
  EXPECT_EQ(failure.at("args").at("arguments").at("bytesize").dump(), "64");
}

}  // namespace
}  // namespace misfire::test
