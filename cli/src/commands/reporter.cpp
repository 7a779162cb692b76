#include "commands/reporter.h"

#include "base/failure.h"
#include "base/files.h"
#include "launch/interruption.h"
#include "report/output.h"
#include "report/places.h"

#include <misfire/detail/units.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace misfire::cli {

Reporter::Reporter(ReportOptions options)
    : options_{std::move(options)}, suppressions_{options_.suppressions} {
  survive_closed_pipes();
  check_report_paths(options_.files);
  if (!options_.new_suppressions.empty()) check_writable(options_.new_suppressions);
}

void Reporter::write(Report& report, const detail::KnownFrames& frames) const {
  add_places(report, frames);
  suppressions_.apply(report);
  const bool in_colour = isatty(STDERR_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
  std::fputs(terminal_text(report, in_colour).c_str(), stderr);
  write_reports(report, options_.files);
  // What an unfinished sweep found would make a poorer list than the one that is there.
  if (!options_.new_suppressions.empty() && report.results.complete && report.results.error.empty()) {
    write_file(options_.new_suppressions, suppressions_text(report));
  }
}

Report report_for(Report::Mode mode, const ProgramOptions& options) {
  Report report{.mode = mode, .command = options.command};
  const auto add = [&](std::initializer_list<std::string> words) {
    report.run_options.insert(report.run_options.end(), words);
  };
  if (options.uses_real_driver) add({"--driver", "real"});
  if (options.replaces_cudart == options.uses_real_driver)
    add({"--cudart", options.replaces_cudart ? "misfire" : "nvidia"});
  if (options.is_marked) add({"--marked"});
  if (options.skips_kernels) add({"--skip-kernels"});
  if (options.tolerates_overruns) add({"--tolerate-overruns"});
  if (options.allows_aborts) add({"--allow-abort"});
  if (options.kernel_budget) add({"--kernel-budget", std::to_string(*options.kernel_budget)});
  if (options.kernel_checks)
    add({"--kernel-checks",
         options.kernel_checks == UINT64_MAX ? "all" : std::to_string(*options.kernel_checks)});
  if (options.host_read_checks) add({"--host-read-checks", name_of(*options.host_read_checks)});
  if (options.checks_leaks) add({"--leak-check"});
  if (options.timeout) add({"--timeout", detail::duration_text(*options.timeout)});
  if (!options.input_file.empty()) add({"--stdin", options.input_file});
  return report;
}

int status_of_sweep(const Report& report) {
  if (!report.results.error.empty()) return Failure::kOwn;
  if (!report.results.findings.empty()) return 1;
  return report.results.complete && report.results.unjudged.empty() ? 0 : Failure::kOwn;
}

}  // namespace misfire::cli
