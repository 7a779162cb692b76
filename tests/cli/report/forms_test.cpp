#include "samples.h"

#include <misfire/detail/quoting.h>

namespace misfire::cli {
namespace {

TEST(Forms, KeepMarkupAndControlCharactersAsText) {
  using namespace std::string_literals;
  const Report report = report_full_of("<hostile a=\"&raw;\">]]>{}\033[2J\r\0\xff\xef\xbf\xbe"s);
  for (const std::string& text : {terminal_text(report, false), junit_text(report), html_text(report)}) {
    EXPECT_EQ(text::printable(text, "\n"), text);
    EXPECT_THAT(text, HasSubstr(R"(\x1b[2J)"));
  }
  for (const std::string& text : {junit_text(report), html_text(report)}) {
    for (const char* raw : {"<hostile", "&raw;", "a=\"", "]]>"}) EXPECT_THAT(text, Not(HasSubstr(raw)));
    EXPECT_THAT(text, HasSubstr("&lt;hostile a=&quot;&amp;raw;&quot;&gt;"));
  }
}

TEST(Junit, HasACaseForEachSiteAndFaultAndAFailureForEachFinding) {
  const std::string xml = junit_text(sample_report());
  EXPECT_THAT(xml, HasSubstr(R"(tests="6" failures="2" errors="0" skipped="2")"));
  EXPECT_THAT(xml,
              HasSubstr(R"(<testsuites name="misfire" tests="6" failures="2" errors="0" time="1.500">)"));
  EXPECT_EQ(occurrences(xml, "<testcase "), 6);
  EXPECT_THAT(xml,
              HasSubstr(R"(name="cuStreamCreate at codec::open (upload.cpp:12): out_of_memory" time="0"/>)"));
  EXPECT_THAT(xml, AllOf(HasSubstr("invalid_value\" time=\"0\">\n      <failure type=\"swallowed-error\""),
                         HasSubstr("misfire sweep --inject"), HasSubstr("  out of memory\n")));
}

TEST(Junit, FailsNothingThatIsSuppressedOrUnconfirmed) {
  Report report = sample_report();
  report.results.findings.clear();
  report.suppressed = {sample_leak()};
  report.results.unconfirmed = {sample_swallowed_error()};
  EXPECT_THAT(junit_text(report),
              AllOf(Not(HasSubstr("<failure")), HasSubstr(R"(<skipped message="suppressed: leak)"),
                    HasSubstr(R"(<skipped message="seen once only: swallowed-error)")));
}

TEST(Junit, GivesEachFindingOfARunACaseWithItsOwnName) {
  Report report{.mode = Report::Mode::run};
  report.results.findings = {sample_leak(), sample_leak()};
  EXPECT_THAT(junit_text(report),
              AllOf(HasSubstr(R"(failures="2")"), HasSubstr("cuStreamCreate at app+0x10 (2)")));
}

TEST(Junit, HasAnErrorForASweepThatFailedOrStopped) {
  for (const SweepReport& results : {SweepReport{.error = "it failed"}, SweepReport{.complete = false}})
    EXPECT_THAT(junit_text({.results = results}),
                AllOf(HasSubstr(R"(errors="1")"), HasSubstr("<error message=")));
}

TEST(Html, LinksEachRunThatWentWrongToItsFinding) {
  const std::string html = html_text(sample_report());
  EXPECT_THAT(html, AllOf(HasSubstr(R"(href="#finding-1" title="cuMemAlloc:)"),
                          HasSubstr(R"(href="#finding-1" title="cuMemcpyHtoD:)"),
                          HasSubstr(R"(href="#finding-2" title="cuLaunchKernel:error=invalid_value:when=2")"),
                          HasSubstr(R"(<article id="finding-2">)")));
  EXPECT_EQ(occurrences(html, "href="), occurrences(html, "href=\"#"));
  for (const char* outside : {"<script", "src=", "url(", "@import"})
    EXPECT_THAT(html, Not(HasSubstr(outside)));
}

TEST(Html, GivesEachStreamALane) {
  EXPECT_THAT(
      html_text(sample_report()),
      AllOf(HasSubstr("<th>Host</th><th>Stream 0x50</th>"),
            HasSubstr(R"(<td class="lane"></td><td class="lane"><span class="call"><code>cuMemsetD8Async)"),
            HasSubstr("injected: CUDA_ERROR_OUT_OF_MEMORY"), HasSubstr("<pre>out of memory\n</pre>")));
}

TEST(Html, OffersTheWholeStackWhereItShowsOnlyAPart) {
  Report report = sample_report();
  report.results.findings[0].steps[0].callers = {"app+0x51", "app+0x52"};
  EXPECT_THAT(html_text(report), Not(HasSubstr("The whole stack")));
  report.results.findings[0].steps[0].callers.emplace_back("app+0x53");
  EXPECT_THAT(html_text(report), AllOf(HasSubstr("The whole stack"), HasSubstr(">app+0x53<")));
}

TEST(Html, CountsTheRunsOfACrowdedCell) {
  Report report = sample_report();
  report.results.runs.assign(500, report.results.runs.front());
  EXPECT_THAT(html_text(report), HasSubstr(">! 500</span>"));
}

using ReportFiles = WithFiles;

TEST_F(ReportFiles, AreRefusedBeforeAnythingIsWritten) {
  EXPECT_THAT(failure_of([&] {
                check_report_paths({path("a.json"), path("a.txt")});
              }),
              HasSubstr("must end in .json"));
  EXPECT_THAT(failure_of([&] { check_report_paths({path("none/a.xml")}); }), HasSubstr("No such file"));
  EXPECT_FALSE(std::filesystem::exists(path("a.json")));
}

TEST_F(ReportFiles, AreAllTriedAndTakeTheirFormFromTheExtension) {
  const Report report = sample_report();
  EXPECT_THAT(failure_of([&] {
                write_reports(report, {path("none/a.xml"), path("a.JSON"), path("a.xml"), path("a.html"),
                                       path("a.sarif")});
              }),
              HasSubstr("none/a.xml"));
  EXPECT_EQ(read_file(path("a.JSON"), 1 << 20), json_text(report));
  EXPECT_EQ(read_file(path("a.xml"), 1 << 20), junit_text(report));
  EXPECT_EQ(read_file(path("a.html"), 1 << 20), html_text(report));
  EXPECT_THAT(read_file(path("a.sarif"), 1 << 20), HasSubstr(R"("version": "2.1.0")"));
}

}  // namespace
}  // namespace misfire::cli
