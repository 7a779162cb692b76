#include "report/grid.h"
#include "report/output.h"
#include "report/wording.h"

#include <fmt/core.h>
#include <misfire/detail/quoting.h>
#include <misfire/detail/text.h>

#include <algorithm>

namespace misfire::cli {
namespace {

class JunitReport {
 public:
  explicit JunitReport(const Report& report)
      : report_{report},
        frames_{report},
        program_{text::shell_words(report.command)},
        suite_{"misfire." +
               text::printable(report.command.empty() ? "" : text::file_name_in(report.command.front()))} {}

  std::string text() && {
    add_whole();
    const Grid grid{report_};
    for (const ListedFinding& listed : grid.unplaced) {
      const Finding::Step* step = telling_step_of(*listed.finding);
      const std::string kind{to_string(listed.finding->kind)};
      add_case(suite_, step == nullptr ? kind : kind + " of " + text::printable(step->call) + at(*step),
               outcome_of({listed}));
    }
    for (const Grid::Row& row : grid.rows) {
      for (const auto& [fault, cell] : row.cells) {
        const std::string call = text::printable(row.call);
        add_case(suite_ + '.' + call, call + at(row) + ": " + text::printable(fault), outcome_of(cell));
      }
    }

    std::string output = extent_of(report_) + '\n';
    for (const std::string& note : report_.results.notes) output += "note: " + text::printable(note) + '\n';
    const std::string totals =
        fmt::format(R"(tests="{}" failures="{}" errors="{}")", tests_, failures_, errors_);
    // Jenkins' schema allows `skipped` on a suite, but not on the list of suites.
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="misfire" {0} time="{6:.3f}">
  <testsuite name="{1}" {0} skipped="{5}" time="{6:.3f}">
    <properties><property name="command" value="{2}"/></properties>
{3}    <system-out>{4}</system-out>
  </testsuite>
</testsuites>
)",
                       totals, text::markup(suite_), text::markup(program_), cases_, text::markup(output),
                       skipped_, report_.seconds);
  }

 private:
  std::string at(const ShownFrames::Stack& stack) const {
    return stack.frames.front().empty() ? "" : " at " + frames_.one_line(stack);
  }

  /// It also keeps a report with no other case from being taken for a run of no tests.
  void add_whole() {
    std::string name = report_.mode == Report::Mode::run ? "the run" : "the sweep";
    if (report_.shards.size() == 1 && report_.shard_count > 1)
      name = fmt::format("shard {} of {}", report_.shards.front(), report_.shard_count);
    const std::string shortfall = text::markup(shortfall_of(report_));
    if (!shortfall.empty()) ++errors_;
    add_case(suite_, name + " finished",
             shortfall.empty() ? "" : fmt::format(R"(<error message="{0}">{0}</error>)", shortfall));
  }

  void add_case(const std::string& group, std::string name, const std::string& outcome) {
    // Several sites can be on one line, and CI systems keep only one case of each name.
    if (const std::size_t uses = ++name_uses_[name]; uses > 1) name += fmt::format(" ({})", uses);
    ++tests_;
    cases_ += fmt::format(R"(    <testcase classname="{}" name="{}" time="0")", text::markup(group),
                          text::markup(name));
    cases_ += outcome.empty() ? "/>\n" : ">\n      " + outcome + "\n    </testcase>\n";
  }

  std::string skip(const std::string& reason) {
    ++skipped_;
    return fmt::format(R"(<skipped message="{}"/>)", text::markup(reason));
  }

  std::string outcome_of(const Grid::Cell& cell) {
    if (!cell.findings.empty()) return outcome_of(cell.findings);
    const auto count = [&](SweepRun::Outcome outcome) {
      return static_cast<std::size_t>(std::ranges::count(cell.runs, outcome, &SweepRun::outcome));
    };
    if (count(SweepRun::Outcome::finding) != 0) return skip("it repeats a finding that another case reports");
    return count(SweepRun::Outcome::not_fired) == cell.runs.size() ? skip("the program never made the call")
                                                                   : "";
  }

  /// The confirmed ones come first.
  std::string outcome_of(const std::vector<ListedFinding>& findings) {
    using Standing = ListedFinding::Standing;
    const Finding& first = *findings.front().finding;
    if (findings.front().standing == Standing::suppressed) return skip("suppressed: " + title_of(first));
    if (findings.front().standing == Standing::unconfirmed) return skip("seen once only: " + title_of(first));
    std::string details;
    for (const auto& [finding, standing, number] : findings) {
      if (standing != Standing::confirmed) break;
      details += title_of(*finding) + '\n' + finding_lines(frames_, *finding, program_);
      if (!finding->output.empty()) details += "The end of its standard error:\n";
      for (const std::string_view line : text::lines_of(finding->output))
        details += fmt::format("  {}\n", line);
    }
    ++failures_;
    return fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", to_string(first.kind),
                       text::markup(title_of(first)), text::markup(details));
  }

  const Report& report_;
  ShownFrames frames_;
  std::string program_;
  std::string suite_;
  std::string cases_;
  std::map<std::string, std::size_t> name_uses_;
  std::size_t tests_ = 0;
  std::size_t failures_ = 0;
  std::size_t errors_ = 0;
  std::size_t skipped_ = 0;
};

}  // namespace

std::string junit_text(const Report& report) { return JunitReport{report}.text(); }

}  // namespace misfire::cli
