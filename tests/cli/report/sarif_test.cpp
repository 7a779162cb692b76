#include "samples.h"

#include "base/json_input.h"

namespace misfire::cli {
namespace {

Json sarif_run(const Report& report, const std::string& root = "/src") {
  return parse_json(sarif_text(report, root), "the report").at("runs").at(0);
}

/// Such as "upload.cpp:12".
std::string position_in(const Json& location) {
  const Json& place = location.at("physicalLocation");
  return place.at("artifactLocation").at("uri").get<std::string>() +
         (place.contains("region") ? ':' + place.at("region").at("startLine").dump() : "");
}

std::string position_of_result(const Json& run, std::size_t index) {
  return position_in(run.at("results").at(index).at("locations").at(0));
}

TEST(Sarif, PutsAFindingAtItsLineAndNamesItsFaultBesideIt) {
  Json run = sarif_run(sample_report());
  ASSERT_EQ(run["results"].size(), 2);
  EXPECT_EQ(run["tool"]["driver"]["rules"][1]["id"], "swallowed-error");
  EXPECT_EQ(run["invocations"][0]["executionSuccessful"], true);
  EXPECT_EQ(run["originalUriBaseIds"]["SRCROOT"]["uri"], "file:///src/");

  Json& leak = run["results"][0];
  EXPECT_EQ(leak["ruleId"], "leak");
  EXPECT_EQ(leak["level"], "error");
  EXPECT_THAT(leak["message"]["text"].get<std::string>(), HasSubstr("misfire sweep --inject cuMemAlloc:"));
  EXPECT_EQ(position_of_result(run, 0), "upload.cpp:12");
  EXPECT_EQ(position_in(leak["relatedLocations"][0]), "buffer.h:7");
  EXPECT_EQ(position_in(leak["stacks"][1]["frames"][1]["location"]), "upload.cpp:41");
}

TEST(Sarif, PrefersTheProjectsOwnFileAndFallsBackOnTheProgram) {
  Report report = sample_report();
  report.command = {"/src/build/app"};
  report.results.findings[0].steps[0].callers = {"app+0x50"};
  report.places["app+0x10"].file = "/opt/codec/open.cpp";
  report.places["app+0x50"] = {"main", "/src/build/../é #1/main.cpp", 3};
  EXPECT_EQ(position_of_result(sarif_run(report), 0), "%C3%A9%20%231/main.cpp:3");
  EXPECT_EQ(position_of_result(sarif_run(report, "/elsewhere"), 0), "file:///opt/codec/open.cpp:12");
  EXPECT_EQ(position_of_result(sarif_run(report), 1), "build/app");
}

TEST(Sarif, BlamesTheCallerThatAloneSwallowsAHelpersError) {
  Report report = sample_report();
  Finding::Step& fault = report.results.findings[1].steps[0];
  fault.site = "app+0x10";
  fault.callers = {"app+0x50"};
  report.results.runs = {{.call = fault.call, .site = fault.site, .callers = {"app+0x50"}},
                         {.call = fault.call, .site = fault.site, .callers = {"app+0x60"}}};
  report.places["app+0x50"] = {"main", "/src/main.cpp", 3};
  EXPECT_EQ(position_of_result(sarif_run(report), 1), "main.cpp:3");
}

TEST(Sarif, HasNoErrorForWhatIsSuppressedOrUnconfirmed) {
  Report report = sample_report();
  report.results.findings.clear();
  report.results.unconfirmed = {sample_swallowed_error()};
  report.suppressed = {sample_leak()};
  Json results = sarif_run(report)["results"];
  EXPECT_EQ(results[0]["level"], "note");
  EXPECT_EQ(results[1]["level"], "note");
  EXPECT_EQ(results[1]["suppressions"][0]["kind"], "external");
}

TEST(Sarif, DoesNotCallASweepWithNoVerdictSuccessful) {
  Json run = sarif_run({.results = {.unjudged = {"no fault fired"}}});
  EXPECT_EQ(run["results"], Json::array());
  EXPECT_EQ(run["invocations"][0]["executionSuccessful"], false);
  EXPECT_EQ(run["invocations"][0]["toolExecutionNotifications"][0]["level"], "error");
}

TEST(Sarif, KeepsUsersTextAsText) {
  Json run = sarif_run(report_full_of("{0} [here](1) \033\xff"));
  EXPECT_THAT(run["results"][0]["message"]["text"].get<std::string>(),
              HasSubstr(R"(race: {{0}} [here\](1) \x1b\xff)"));
}

}  // namespace
}  // namespace misfire::cli
