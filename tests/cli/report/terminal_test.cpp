#include "samples.h"

#include <misfire/detail/quoting.h>
#include <misfire/detail/text.h>
#include <misfire/detail/utf8.h>

namespace misfire::cli {
namespace {

TEST(Terminal, SaysWhatHappenedWhereAndHowToSeeItAgain) {
  EXPECT_EQ(terminal_text(sample_report(), false), R"(leak: the program went on without releasing a stream
  created   cuStreamCreate                            codec::open (upload.cpp:12)
  injected  cuMemAlloc -> CUDA_ERROR_OUT_OF_MEMORY    reserve (buffer.h:7) in codec::send<int> (upload.cpp:41)
  again     misfire sweep --inject cuMemAlloc:error=out_of_memory:when=1 -- ./app 'two words'

swallowed-error: the program exited with status 0 with different standard output
  injected  cuLaunchKernel -> CUDA_ERROR_INVALID_VALUE    libcodec.so.1+0x2f10
  again     misfire run --inject cuLaunchKernel:error=invalid_value:when=2 -- ./app 'two words'

misfire: 6 runs with faults: 1 survived, 1 reported the error, 3 went wrong, 1 never met their fault (1.5 s)
misfire: 2 findings
)");
}

TEST(Terminal, IsSilentOnlyForARunWithNothingToTell) {
  Report report{.mode = Report::Mode::run, .command = {"./app"}, .ending = "exited with status 3"};
  EXPECT_EQ(terminal_text(report, true), "");
  report.results.notes = {"a rule never fired"};
  EXPECT_EQ(terminal_text(report, true), "misfire: note: a rule never fired\n");
  EXPECT_THAT(terminal_text(Report{}, false), HasSubstr("misfire: no findings\n"));
}

TEST(Terminal, DoesNotCallAFailedSweepClean) {
  Report report;
  report.results.error = "the program failed with no fault injected";
  EXPECT_EQ(terminal_text(report, false), "misfire: the program failed with no fault injected\n");
  report.results = {.complete = false};
  EXPECT_THAT(terminal_text(report, false), HasSubstr("incomplete"));
}

TEST(Terminal, TurnsAPlansSettingsIntoOptions) {
  Report report = sample_report();
  report.run_options = {"--driver", "real"};
  report.sweep_options = {"--compare", "out.bin"};
  for (Finding& finding : report.results.findings)
    finding.plan = "# why\nseed=7\ndevice-memory = 1GiB\ncuMem*:when=2\n";
  const std::string plan = "--seed 7 --inject device-memory=1GiB --inject 'cuMem*:when=2' -- ";
  EXPECT_THAT(terminal_text(report, false),
              AllOf(HasSubstr("misfire sweep --driver real --compare out.bin " + plan),
                    HasSubstr("misfire run --driver real " + plan)));
}

TEST(Terminal, FoldsFindingsThatSayTheSame) {
  Report report = sample_report();
  report.results.findings = {sample_swallowed_error(), sample_leak(), sample_swallowed_error()};
  report.results.findings.back().steps.back().site = "app+0x99";
  const std::string text = terminal_text(report, false);
  EXPECT_EQ(occurrences(text, "swallowed-error:"), 1);
  EXPECT_EQ(occurrences(text, "  again "), 3);
  EXPECT_LT(text.find("app+0x99"), text.find("leak:"));
}

TEST(Terminal, FoldsTheLeaksOfOneFault) {
  Report report = sample_report();
  report.results.findings.assign(9, sample_leak());
  for (std::size_t index = 1; index < 8; ++index)
    report.results.findings[index].steps.front().site = "app+0x10" + std::to_string(index);
  report.results.findings.back().plan = "cuMemAlloc:when=2";
  const std::string text = terminal_text(report, false);
  EXPECT_THAT(text,
              AllOf(HasSubstr("releasing a stream and 7 other objects\n"), HasSubstr("releasing a stream\n"),
                    HasSubstr("app+0x104\n  injected"), HasSubstr("9 findings")));
  EXPECT_EQ(occurrences(text, "  again "), 2);
}

TEST(Terminal, PrintsALongCommandOnceAndAShellGetsItBackWhole) {
  Report report = sample_report();
  report.command = {"./app",       std::string(70, 'x'), "",  "it's", "$HOME *",
                    "a\\b\n'1\tf", "\xff\033[2J",        "é", "~",    "#"};
  const std::string text = terminal_text(report, false);
  EXPECT_EQ(occurrences(text, report.command[1]), 1);

  std::string script = "misfire() { shift 4; printf '<%s>' \"$@\"; }\n";
  for (const std::string_view line : text::lines_of(text)) {
    if (line.starts_with("  set -- ")) script += std::string{line} + '\n';
    if (line.starts_with("  again ")) script += std::string{line.substr(7)} + '\n';
  }
  std::string words;
  for (const std::string& word : report.command) words += '<' + word + '>';
  const TemporaryFolder folder;
  write_file(folder.path() / "pasted", script);
  EXPECT_EQ(output_of("bash " + text::shell_word((folder.path() / "pasted").string())), words + words);
}

TEST(Terminal, HasColourOnlyWhenAsked) {
  EXPECT_THAT(terminal_text(sample_report(), true), HasSubstr("\033[1;31mleak:\033[0m the program"));
}

TEST(Printable, EscapesAllButVisibleCharacters) {
  EXPECT_EQ(text::printable("é日\xf0\x9f\x99\x82"), "é日\xf0\x9f\x99\x82");
  EXPECT_EQ(text::printable("\033\x7f\xc2\x9b"), R"(\x1b\x7f\xc2\x9b)");
  EXPECT_EQ(text::printable("\xc0\xaf\xe0\x80\xaf\xed\xa0\x80\xf4\x90\x80\x80\xe6\x97"),
            R"(\xc0\xaf\xe0\x80\xaf\xed\xa0\x80\xf4\x90\x80\x80\xe6\x97)");
  EXPECT_EQ(text::printable("\xe2\x80\xae\xef\xbf\xbf\xe2\x80\xac"),
            R"(\xe2\x80\xae\xef\xbf\xbf\xe2\x80\xac)");
  EXPECT_EQ(text::clipped("aé", 2), "a...");
}

}  // namespace
}  // namespace misfire::cli
