#include "commands/sweep_runs.h"

#include "base/files.h"
#include "launch/interruption.h"

#include <misfire/detail/causes.h>
#include <misfire/detail/text.h>
#include <misfire/detail/units.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace misfire::cli {
namespace {

/// A pipe can be read only once, so its contents are copied for the runs.
std::string repeatable_input(const std::string& given, const std::filesystem::path& folder) {
  constexpr std::size_t kMostPipedBytes = std::size_t{1} << 30;
  if (given.empty()) return "/dev/null";
  if (std::error_code ignored; !std::filesystem::is_fifo(given, ignored)) return given;
  const std::string copy = folder / "input";
  write_file(copy, read_file(given, kMostPipedBytes));
  return copy;
}

/// Gives whether there was anything in the folder.
bool empty_out(const std::filesystem::path& folder) {
  std::error_code ignored;
  const std::vector<std::filesystem::path> paths(std::filesystem::directory_iterator{folder, ignored}, {});
  for (const std::filesystem::path& path : paths) std::filesystem::remove_all(path, ignored);
  return !paths.empty();
}

bool is_abort_after_fault(const Finding& finding) {
  return !finding.injected_call.empty() &&
         std::ranges::count(finding.steps, "SIGABRT", &Finding::Step::call) != 0;
}

bool has_redirected_input() noexcept {
  struct stat input {};
  return fstat(STDIN_FILENO, &input) == 0 &&
         (S_ISFIFO(input.st_mode) || (S_ISREG(input.st_mode) && input.st_size > 0));
}

}  // namespace

SweepRuns::SweepRuns(const SweepOptions& options)
    : options_{options},
      launcher_{options.program, options.jobs},
      input_file_{repeatable_input(options.program.input_file, launcher_.folder())},
      timeout_{options.program.timeout} {}

SweepRuns::~SweepRuns() {
  origins_.clear();
  end_descendants();
}

std::optional<detail::Run> SweepRuns::make(const detail::Trial& trial) noexcept {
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

void SweepRuns::complete(Report& report) const {
  const detail::MutexLock lock{mutex_};
  SweepReport& results = report.results;
  results.notes.insert(results.notes.end(), notes_.begin(), notes_.end());
  shortfalls_.write_to(results);
  if (options_.program.input_file.empty() && has_redirected_input()) {
    results.notes.emplace_back(
        "the command's standard input was not used, and each run's was empty; to pass it on, add --stdin "
        "/dev/stdin");
  }
  if (!is_reached_ && !results.error.empty()) results.error += "; " + std::string{kNeverReached};
  if (!results.error.empty()) {
    for (const std::string_view line : text::lines_of(clean_errors_)) {
      if (!line.starts_with("misfire: ")) results.notes.push_back("it wrote: " + std::string{line});
    }
  }
  if (!options_.program.allows_aborts && std::ranges::any_of(results.findings, is_abort_after_fault))
    results.notes.emplace_back("if the program means to abort when a call fails, add --allow-abort");
  // The line that shows a hang again has to stop it too.
  const bool has_hang = std::ranges::count(results.findings, FindingKind::hang, &Finding::kind) != 0;
  if (has_hang && !options_.program.timeout && timeout_) {
    report.run_options.insert(report.run_options.end(), {"--timeout", detail::duration_text(*timeout_)});
  }
  // And one that shows again what only a closer look found has to look as closely.
  if (!options_.program.kernel_checks &&
      std::ranges::count(results.findings, FindingKind::kernel_race, &Finding::kind) != 0)
    report.run_options.insert(report.run_options.end(),
                              {"--kernel-checks", std::to_string(kSweptKernelChecks)});
  if (has_watched_all_pages_ && std::ranges::any_of(results.findings, detail::is_early_use))
    report.run_options.insert(report.run_options.end(),
                              {"--host-read-checks", name_of(HostReadChecks::all_pages)});
  try {
    if (failure_) std::rethrow_exception(failure_);
  } catch (const std::exception& error) {
    if (!has_first_run_) throw;
    results.error = error.what();
  }
}

detail::KnownFrames SweepRuns::frames() const {
  const detail::MutexLock lock{mutex_};
  return frames_;
}

SweepRuns::Origin* SweepRuns::origin_of(const detail::Trial& trial) {
  const auto found = origins_.find(trial.starts_at);
  return found == origins_.end() ? nullptr : &found->second;
}

SweepRuns::Surroundings SweepRuns::surroundings_from(const Origin* origin) const {
  return origin != nullptr ? origin->surroundings
                           : Surroundings{std::make_shared<TemporaryFolder>(launcher_.folder())};
}

Attempt SweepRuns::attempt_at(const detail::Trial& trial, const Origin* origin,
                              Surroundings& surroundings) const {
  const detail::MutexLock lock{mutex_};
  return {.trial = trial,
          .is_of_sweep = true,
          .own_folder = surroundings.own_folder->path(),
          .child = {.input_file = input_file_,
                    .timeout = timeout_,
                    .on_output = [&](std::string_view bytes) { surroundings.output.add(bytes); },
                    .on_errors = [&](std::string_view bytes) { surroundings.errors.add(bytes); },
                    .watches_writes = origin != nullptr && trial.plan.rules.empty()},
          .origin = origin != nullptr ? origin->snapshot.get() : nullptr};
}

std::string SweepRuns::take_snapshot(const detail::Trial& trial, std::uint64_t call) {
  if (options_.program.uses_real_driver) return "a real driver does not survive a fork";
  try {
    const Origin* earlier = origin_of(trial);
    Surroundings surroundings = surroundings_from(earlier);
    Attempt attempt = attempt_at(trial, earlier, surroundings);
    attempt.stops_at = call;
    std::unique_ptr<Snapshot> snapshot = launcher_.launch(std::move(attempt)).snapshot;
    const bool has_files = empty_out(surroundings.own_folder->path());
    if (!snapshot) return "the program does not come to the same call again";
    if (std::string obstacle = snapshot->obstacle(); !obstacle.empty()) return obstacle;
    if (has_files) return "the program has written to a file";
    origins_[call].snapshot = std::move(snapshot);
    origins_[call].surroundings = std::move(surroundings);
    return {};
  } catch (const Failure& failure) {
    return failure.what();
  }
}

detail::Run SweepRuns::launch(const detail::Trial& trial) {
  Origin* origin = origin_of(trial);
  std::unique_lock turn{turn_, std::defer_lock};
  // It is quicker to start afresh on this job's own processor than to wait.
  if (origin != nullptr && origin->takes_turns && !turn.try_lock()) origin = nullptr;
  Surroundings surroundings = surroundings_from(origin);
  const std::string own_folder = surroundings.own_folder->path();
  const ComparedFiles files{options_.compared, own_folder};
  Attempt attempt = attempt_at(trial, origin, surroundings);
  const std::optional<Duration> timeout = attempt.child.timeout;

  const Duration start = std::chrono::steady_clock::now().time_since_epoch();
  Outcome outcome = launcher_.launch(std::move(attempt));
  const Duration duration = std::chrono::steady_clock::now().time_since_epoch() - start;
  detail::Run& run = outcome.run;
  run.start = start;
  run.end = start + duration;
  if (timeout) run.share_of_time_limit = std::chrono::duration<double>{duration} / *timeout;
  run.last_words = surroundings.errors.text();
  run.text = surroundings.output.text(own_folder);
  run.outputs.emplace(detail::Run::kStandardOutput, surroundings.output.finish(own_folder));
  files.add_digests(run.outputs);
  if (turn) {
    const bool has_written = empty_out(own_folder) || outcome.exit.has_written_elsewhere;
    if (trial.plan.rules.empty()) origin->takes_turns = has_written;
  }

  const detail::MutexLock lock{mutex_};
  frames_.merge(outcome.journals.frames);
  if (trial.scrutiny == detail::Trial::Scrutiny::all_pages) {
    has_watched_all_pages_ = true;
    return std::move(run);
  }
  shortfalls_.add(outcome.journals);
  if (!has_first_run_) learn_from_first_run(outcome);
  if (trial.plan.rules.empty() && !options_.program.timeout && run.ending != detail::Run::Ending::timed_out) {
    const Duration limit = std::chrono::ceil<std::chrono::seconds>(10 * duration) + std::chrono::seconds{4};
    timeout_ = std::max(limit, timeout_.value_or(limit));
  }
  return std::move(run);
}

/// No other run is under way.
void SweepRuns::learn_from_first_run(const Outcome& outcome) {
  constexpr std::size_t kMostMessages = 10;
  for (const std::string& name : options_.compared) {
    if (outcome.run.ending == detail::Run::Ending::succeeded && !outcome.run.outputs.contains(name)) {
      throw Failure{"the program did not write " + name + ", so it cannot be compared"};
    }
  }
  has_first_run_ = true;
  is_reached_ = outcome.journals.processes != 0;
  clean_errors_ = outcome.run.last_words;
  notes_ = outcome.journals.remarks(detail::Remark::message);
  notes_.resize(std::min(notes_.size(), kMostMessages));
}

}  // namespace misfire::cli
