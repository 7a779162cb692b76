// The test's own process has `misfire sweep` start the test program again, and reads the report. Each of
// those processes makes one run.
#include <misfire/testing/sweep_process.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "base/failure.h"
#include "base/files.h"
#include "base/temporary_folder.h"
#include "installation.h"
#include "launch/child.h"
#include "launch/environment.h"
#include "report/output.h"

namespace misfire::detail {
namespace {

namespace fs = std::filesystem;

/// Names the folder that has the reports of the test's earlier sweeps. Only a run has it.
constexpr const char* kReportsVariable = "MISFIRE_SWEEP_REPORTS";

fs::path report_path(const fs::path& folder, std::size_t index) {
  return folder / (std::to_string(index) + ".json");
}

/// No one looks offsets up after this, so each frame becomes a source position if it has one.
SweepReport read_report(const fs::path& path) {
  cli::Report report = cli::parse_report(cli::read_file(path, cli::kMaxReportBytes), path);
  const auto rename = [&](std::string& frame) {
    const auto found = report.places.find(frame);
    if (found != report.places.end() && found->second.line != 0)
      frame = to_string(SourcePlace{.file = found->second.file, .line = found->second.line});
  };
  const auto rename_stack = [&](auto& at) {
    rename(at.site);
    std::ranges::for_each(at.callers, rename);
  };
  std::ranges::for_each(report.results.runs, rename_stack);
  for (auto* findings : {&report.results.findings, &report.results.unconfirmed}) {
    for (Finding& finding : *findings) {
      std::ranges::for_each(finding.steps, rename_stack);
      for (Finding::NearbyCall& call : finding.timeline) rename(call.site);
    }
  }
  return std::move(report.results);
}

[[noreturn]] void make_run(const std::function<std::optional<std::string>()>& run) {
  const misfire_control& control = redirected_control();
  std::optional<std::string> value;
  control.begin_span();
  try {
    value = run();
  } catch (const std::exception& error) {
    std::cerr << "the callable threw: " << error.what() << '\n';
  } catch (...) {
    std::cerr << "the callable threw\n";
  }
  control.end_span();
  // Its bytes may have padding and addresses, which would differ for no reason.
  if (value && value->find("-byte object <") != std::string::npos) {
    std::cerr << "misfire: the callable's value cannot be compared between processes; give its type an "
                 "operator<<\n";
    value.reset();
  }
  if (value) std::cout << "returned " << *value << '\n';
  std::cout.flush();
  std::fflush(nullptr);
  // The rest of the test belongs to the test's own process.
  _exit(value ? 0 : 1);
}

std::vector<std::string> command_for(const SweptTest& test, const std::vector<std::string>& options,
                                     const fs::path& report) {
  std::vector<std::string> command{"env",
                                   "-C",
                                   test.working_folder,
                                   "-u",
                                   "GTEST_TOTAL_SHARDS",
                                   "-u",
                                   "GTEST_SHARD_INDEX",
                                   "-u",
                                   "TEST_PREMATURE_EXIT_FILE",
                                   find_command(),
                                   "sweep",
                                   "--marked",
                                   "--report",
                                   report};
  command.insert(command.end(), options.begin(), options.end());
  command.insert(command.end(), {"--", fs::read_symlink("/proc/self/exe")});
  if (!test.arguments.empty())
    command.insert(command.end(), test.arguments.begin() + 1, test.arguments.end());
  command.insert(command.end(),
                 {"--gtest_filter=" + test.name, "--gtest_repeat=1", "--gtest_shuffle=0", "--gtest_output="});
  return command;
}

/// Leaves a report at the path, even if the command gives none.
void run_command(const SweptTest& test, const std::vector<std::string>& options, const fs::path& report) {
  cli::Environment environment;
  environment.set(kReportsVariable, report.parent_path().string());
  std::string errors;
  const auto keep = [&](std::string_view text) { errors += text; };
  (void)cli::run_child({.command = command_for(test, options, report),
                        .environment = environment.variables(),
                        .on_output = keep,
                        .on_errors = keep});
  if (!fs::exists(report))
    cli::write_file(
        report,
        cli::json_text({.command = {test.name},
                        .results = {.error = errors.empty() ? "the misfire command was killed" : errors}}));
}

}  // namespace

SweepReport sweep_in_processes(const SweptTest& test, const std::function<std::optional<std::string>()>& run,
                               const std::vector<std::string>& options) {
  static std::pair<std::string, std::int64_t> current_test;
  static std::size_t earlier_sweeps = 0;
  if (std::exchange(current_test, {test.name, test.started_at}) != std::pair{test.name, test.started_at})
    earlier_sweeps = 0;
  const std::size_t index = earlier_sweeps++;

  if (const char* folder = std::getenv(kReportsVariable)) {
    if (!fs::exists(report_path(folder, index))) make_run(run);
    return read_report(report_path(folder, index));
  }
  static std::optional<cli::TemporaryFolder> folder;
  if (index == 0) folder.emplace();
  const fs::path report = report_path(folder.value().path(), index);
  run_command(test, options, report);
  return read_report(report);
}

}  // namespace misfire::detail
