// misfire run
#include "base/files.h"
#include "commands/commands.h"
#include "commands/reporter.h"
#include "launch/interruption.h"
#include "launch/launcher.h"
#include "launch/shortfalls.h"

#include <misfire/detail/causes.h>
#include <misfire/detail/trace_json.h>

#include <csignal>

namespace misfire::cli {
namespace {

/// The user, or the end of a pipeline, stopped it.
bool was_stopped(const Exit& exit) {
  return exit.kind == Exit::Kind::signalled && (interruption() != 0 || exit.number == SIGPIPE);
}

std::vector<Finding> findings_of(const Outcome& outcome, const Plan& plan) {
  std::vector<Finding> findings;
  std::set<std::string> causes;
  std::string text = to_string(plan);
  if (!text.empty()) text.pop_back();
  for (Finding finding :
       was_stopped(outcome.exit) ? outcome.run.log.findings() : detail::findings_in(outcome.run)) {
    finding.plan = text;
    if (causes.insert(detail::cause_of(finding)).second) findings.push_back(std::move(finding));
  }
  return findings;
}

int status_of_run(const Outcome& outcome, const Report& report) {
  const Exit& exit = outcome.exit;
  if (exit.kind == Exit::Kind::timed_out || outcome.journals.has_looped) return 1;
  if (exit.kind == Exit::Kind::signalled) return 128 + exit.number;
  if (exit.number != 0) return exit.number;
  if (!report.results.error.empty()) return Failure::kOwn;
  if (!report.results.findings.empty()) return 1;
  return report.results.unjudged.empty() ? 0 : Failure::kOwn;
}

}  // namespace

int run(const RunOptions& options) {
  const ProgramOptions& program = options.program;
  const Reporter reporter{program.reports};
  const Launcher launcher{program};
  // With nothing to inject or to record, no layer stands between the program and the driver.
  using Calls = detail::Orders::Calls;
  Attempt attempt{.trial = {program.plan},
                  .calls = program.checks_leaks                             ? Calls::all
                           : program.plan.rules.empty() && !program.timeout ? Calls::none
                                                                            : Calls::near_faults,
                  .child = {.input_file = program.input_file, .timeout = program.timeout}};
  if (!options.trace_file.empty()) {
    write_file(options.trace_file, detail::trace_header_line(program.uses_real_driver ? "real" : "fake"));
    attempt.trace_file = std::filesystem::absolute(options.trace_file);
  }
  const std::filesystem::path own_folder = make_folder();
  attempt.own_folder = own_folder;
  // It stays only if the program puts something there.
  const std::unique_ptr<const char, int (*)(const char*)> remover{own_folder.c_str(), rmdir};

  const auto start = std::chrono::steady_clock::now();
  Outcome outcome = launcher.launch(std::move(attempt));
  if (outcome.exit.kind == Exit::Kind::timed_out || interruption() != 0) end_descendants();
  // A program that succeeds with them and with no fault expects them, as a death test does.
  const bool allows_aborts = outcome.run.fired_rules != 0
                                 ? program.allows_aborts
                                 : outcome.run.ending == detail::Run::Ending::succeeded;
  if (allows_aborts) detail::allow_aborts(outcome.run, [](const Finding& /*abort*/) { return true; });

  Report report = report_for(Report::Mode::run, program);
  report.seconds = std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
  report.ending = outcome.run.how;
  SweepReport& results = report.results;
  Shortfalls shortfalls;
  shortfalls.add(outcome.journals);
  shortfalls.write_to(results);
  if (std::error_code ignored; !std::filesystem::is_empty(own_folder, ignored))
    results.notes.push_back("the program's files are in " + own_folder.string());
  if (outcome.journals.processes == 0) {
    results.error =
        "the program " + outcome.run.how + " without making a driver call; " + std::string{kNeverReached};
  } else {
    results.findings = findings_of(outcome, program.plan);
    for (std::size_t index = 0; index < program.plan.rules.size(); ++index) {
      if (!outcome.journals.fired_rules.contains(index))
        results.notes.push_back("this rule never fired: " + to_string(program.plan.rules[index]));
    }
  }
  reporter.write(report, outcome.journals.frames);
  return status_of_run(outcome, report);
}

}  // namespace misfire::cli
