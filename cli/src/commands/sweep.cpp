// misfire sweep
#include "commands/commands.h"
#include "commands/progress.h"
#include "commands/reporter.h"
#include "commands/sweep_runs.h"
#include "launch/interruption.h"

#include <misfire/detail/text.h>

namespace misfire::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// What decides which faults are tried and how they count, besides what a finding's command carries.
std::vector<std::string> selection_of(const SweepOptions& options) {
  const bool takes_all = options.per_site == detail::SweepSettings::kEveryCall;
  std::vector<std::string> words{takes_all ? "--all" : "--per-site=" + std::to_string(options.per_site),
                                 "--depth=" + std::to_string(options.depth)};
  if (options.every_effect) words.emplace_back("--every-effect");
  const std::string plan = to_string(options.program.plan);
  for (const std::string_view line : text::lines_of(plan)) words.push_back("--inject=" + std::string{line});
  return words;
}

detail::SweepSettings settings_for(const SweepOptions& options) {
  detail::SweepSettings settings{.base = options.program.plan,
                                 .per_site = options.per_site,
                                 .depth = options.depth,
                                 .every_effect = options.every_effect,
                                 .allows_aborts = options.program.allows_aborts,
                                 .shard = options.shard - 1,
                                 .shards = options.shard_count,
                                 .jobs = options.jobs};
  settings.only.swap(settings.base.rules);
  return settings;
}

}  // namespace

int sweep(const SweepOptions& options) {
  const Reporter reporter{options.program.reports};
  Report report = report_for(Report::Mode::sweep, options.program);
  report.shards = {options.shard};
  report.shard_count = options.shard_count;
  report.selection = selection_of(options);
  detail::SweepSettings settings = settings_for(options);
  bool shares_files = false;
  for (const std::string& name : options.compared) {
    report.sweep_options.insert(report.sweep_options.end(), {"--compare", name});
    shares_files |= name.find(kOwnFolder) == std::string::npos;
  }
  if (shares_files) settings.jobs = 1;

  const Clock::time_point start = Clock::now();
  SweepRuns runs{options};
  if (options.forks)
    settings.take_snapshot = [&](const detail::Trial& trial, std::uint64_t call) {
      return runs.take_snapshot(trial, call);
    };
  {
    Progress progress;
    settings.on_progress = [&](std::size_t done, std::size_t total) { progress.show(done, total); };
    report.results =
        detail::run_sweep(settings, [&](const detail::Trial& trial) { return runs.make(trial); });
  }
  report.seconds = std::chrono::duration<double>{Clock::now() - start}.count();
  runs.complete(report);
  if (settings.jobs < options.jobs) {
    report.results.notes.emplace_back(
        "the runs took turns, since they write the same files; put those in {dir} to run them at once");
  }
  reporter.write(report, runs.frames());
  return interruption() != 0 ? 128 + interruption() : status_of_sweep(report);
}

}  // namespace misfire::cli
