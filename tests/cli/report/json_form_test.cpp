#include "samples.h"

namespace misfire::cli {
namespace {

void expect_same_report(const Report& read, const Report& written) {
  const auto parts = [](const Report& report) {
    const SweepReport& results = report.results;
    return std::tie(report.mode, report.command, report.run_options, report.sweep_options, results.findings,
                    results.unconfirmed, results.runs, results.notes, results.error, results.complete,
                    report.suppressed, report.places, report.shards, report.shard_count, report.awaits_shards,
                    report.ending, report.seconds);
  };
  EXPECT_TRUE(parts(read) == parts(written)) << json_text(read);
}

std::string refusal_of_json(std::string_view json) {
  return failure_of([&] { return parse_report(json, "r.json"); });
}

TEST(JsonReport, KeepsItsContract) {
  Report report{.mode = Report::Mode::run};
  report.results.findings = {{FindingKind::host_race, "changed"}};
  EXPECT_THAT(json_text(report),
              AllOf(HasSubstr(R"("format": 1,)"), HasSubstr("\n  \"runs\": 1,"),
                    HasSubstr(R"("kind": "host-race",)"), HasSubstr(R"("message": "changed",)"),
                    HasSubstr(R"("injected_call": null,)"), HasSubstr(R"("plan": "",)")));
  EXPECT_THAT(json_text(sample_report()), HasSubstr("\n  \"runs\": 7,"));
}

TEST(JsonReport, ReadsBackEveryByte) {
  std::string bytes = "é\xee\xbe\x80\xee\xbf";
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  Report report = report_full_of(bytes);
  report.mode = Report::Mode::run;
  report.shards = {2, 3};
  report.shard_count = 4;
  report.awaits_shards = true;
  expect_same_report(parse_report(json_text(report), "r.json"), report);
}

// Later releases have to read this file as it is.
TEST(JsonReport, ReadsTheSavedExampleOfFormat1) {
  expect_same_report(parse_report(read_file(MISFIRE_SAVED_REPORT, 1 << 20), "saved"), sample_report());
}

TEST(JsonReport, NeedsFewFieldsAndIgnoresUnknownOnes) {
  const Report report =
      parse_report(R"({"format": 1, "new": [{}], "findings": [{"kind": "hang"}]})", "r.json");
  EXPECT_THAT(report.results.findings, ElementsAre(Finding{FindingKind::hang}));
}

TEST(JsonReport, RefusesWhatItCannotReadAndSaysWhere) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"format": 2})", "r.json has format 2, and this release reads up to format 1"},
      {"[1]", "r.json is not a Misfire report"},
      {R"({"format": 1})", "r.json: findings is missing"},
      {R"({"format": 1, "findings": [7]})", "findings[0] must be an object"},
      {R"({"format": 1, "findings": [{"kind": "odd"}]})", "findings[0].kind is 'odd'"},
      {R"({"format": 1, "findings": [{"kind": "leak", "runs": -1}]})",
       "findings[0].runs must be a whole number"},
      {R"({"format": 1, "findings": [], "shards": [2]})", "shards must be different numbers"},
      {"", "r.json:1: bad JSON: unexpected end of input"},
      {"{\r\n\"format\": 1,\r\n}", "r.json:3: bad JSON: unexpected '}'"},
      {"{}\n{}", "r.json:2: bad JSON"},
      {"{\"format\": 1e999}", "r.json:1: bad JSON: number overflow"},
      {"{\"format\": 1,\n\"format\": 1}", "r.json:2: the key 'format' is given twice"}};
  for (const auto& [json, message] : cases) EXPECT_THAT(refusal_of_json(json), HasSubstr(message));
  EXPECT_THAT(refusal_of_json({"{}\0x", 4}), HasSubstr("a zero byte"));
}

TEST(JsonReport, NestsUpToTheLimit) {
  EXPECT_THAT(refusal_of_json(std::string(64, '[') + std::string(64, ']')),
              HasSubstr("not a Misfire report"));
  EXPECT_THAT(refusal_of_json(std::string(65, '[')), HasSubstr("nesting is over the limit of 64"));
}

}  // namespace
}  // namespace misfire::cli
