// misfire sweep
#include "commands/commands.h"
#include "commands/progress.h"
#include "commands/reporter.h"
#include "launch/interruption.h"
#include "launch/launcher.h"
#include "launch/outputs.h"

#include <misfire/detail/mutex.h>
#include <misfire/detail/units.h>

#include <algorithm>
#include <sstream>

namespace misfire::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// Makes the sweep's runs, each in a process of its own.
class Runs {
 public:
  explicit Runs(const SweepOptions& options)
      : options_{options}, launcher_{options.program}, timeout_{options.program.timeout} {}
  Runs(const Runs&) = delete;
  Runs& operator=(const Runs&) = delete;
  ~Runs() { end_descendants(); }

  std::optional<detail::Run> make(const detail::Trial& trial) noexcept {
    try {
      if (interruption() != 0) return std::nullopt;
      detail::Run run = launch(trial);
      if (interruption() == 0) return run;
    } catch (...) {
      const detail::MutexLock lock{mutex_};
      if (!failure_) failure_ = std::current_exception();
    }
    return std::nullopt;
  }

  /// Adds what the engine cannot know. A failure that left nothing to report is thrown.
  void complete(Report& report) const {
    const detail::MutexLock lock{mutex_};
    SweepReport& results = report.results;
    results.notes.insert(results.notes.end(), notes_.begin(), notes_.end());
    if (!is_reached_ && !results.error.empty()) results.error += "; " + std::string{kNeverReached};
    if (!results.error.empty()) {
      std::istringstream lines{clean_errors_};
      for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with("misfire: ")) results.notes.push_back("it wrote: " + line);
      }
    }
    // The line that shows a hang again has to stop it too.
    const bool has_hang = std::ranges::count(results.findings, FindingKind::hang, &Finding::kind) != 0;
    if (has_hang && !options_.program.timeout && timeout_) {
      report.run_options.insert(report.run_options.end(), {"--timeout", detail::duration_text(*timeout_)});
    }
    try {
      if (failure_) std::rethrow_exception(failure_);
    } catch (const std::exception& error) {
      if (!has_first_run_) throw;
      results.error = error.what();
    }
  }

  [[nodiscard]] detail::ObjectPaths objects() const {
    const detail::MutexLock lock{mutex_};
    return objects_;
  }

 private:
  detail::Run launch(const detail::Trial& trial) {
    const TemporaryFolder own_folder{launcher_.folder()};
    const ComparedFiles files{options_.compared, own_folder.path()};
    Digest output;
    Tail errors;
    const std::string& input = options_.program.input_file;
    const Clock::time_point start = Clock::now();
    Outcome outcome =
        launcher_.launch({.trial = trial,
                          .own_folder = own_folder.path(),
                          .child = {.input_file = input.empty() ? "/dev/null" : input,
                                    .timeout = timeout_,
                                    .on_output = [&](std::string_view bytes) { output.add(bytes); },
                                    .on_errors = [&](std::string_view bytes) { errors.add(bytes); }}});
    detail::Run& run = outcome.run;
    run.last_words = errors.text();
    run.outputs["standard output"] = output.finish(own_folder.path().string());
    files.add_digests(run.outputs);

    const detail::MutexLock lock{mutex_};
    objects_.merge(outcome.journals.objects);
    if (!has_first_run_) learn_from_first_run(outcome, Clock::now() - start);
    if (!outcome.journals.skipped_kernels.empty()) run.outputs.clear();
    return std::move(run);
  }

  /// No other run is under way.
  void learn_from_first_run(const Outcome& outcome, Clock::duration duration) MISFIRE_REQUIRES(mutex_) {
    constexpr std::size_t kMostMessages = 10;
    const detail::Journals& journals = outcome.journals;
    has_first_run_ = true;
    is_reached_ = journals.processes != 0;
    clean_errors_ = outcome.run.last_words;
    notes_ = notes_on(journals);
    std::copy_n(journals.messages.begin(), std::min(journals.messages.size(), kMostMessages),
                std::back_inserter(notes_));
    for (const std::string& name : options_.compared) {
      if (outcome.run.ending == detail::Run::Ending::succeeded && !outcome.run.outputs.contains(name)) {
        has_first_run_ = false;
        throw Failure{"the program did not write " + name + ", so it cannot be compared"};
      }
    }
    if (!timeout_)
      timeout_ = std::chrono::ceil<std::chrono::seconds>(10 * duration) + std::chrono::seconds{4};
  }

  const SweepOptions& options_;
  Launcher launcher_;
  std::optional<std::chrono::nanoseconds> timeout_;
  mutable detail::Mutex mutex_;
  std::exception_ptr failure_ MISFIRE_GUARDED_BY(mutex_);
  detail::ObjectPaths objects_ MISFIRE_GUARDED_BY(mutex_);
  bool has_first_run_ MISFIRE_GUARDED_BY(mutex_) = false;
  bool is_reached_ MISFIRE_GUARDED_BY(mutex_) = false;
  std::string clean_errors_ MISFIRE_GUARDED_BY(mutex_);
  std::vector<std::string> notes_ MISFIRE_GUARDED_BY(mutex_);
};

detail::SweepSettings settings_for(const SweepOptions& options) {
  detail::SweepSettings settings{.base = options.program.plan,
                                 .per_site = options.per_site,
                                 .depth = options.depth,
                                 .every_effect = options.every_effect,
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
  detail::SweepSettings settings = settings_for(options);
  bool shares_files = false;
  for (const std::string& name : options.compared) {
    report.sweep_options.insert(report.sweep_options.end(), {"--compare", name});
    shares_files |= name.find(kOwnFolder) == std::string::npos;
  }
  if (shares_files) settings.jobs = 1;

  const Clock::time_point start = Clock::now();
  Runs runs{options};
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
  reporter.write(report, runs.objects());
  return interruption() != 0 ? 128 + interruption() : status_of_sweep(report);
}

}  // namespace misfire::cli
