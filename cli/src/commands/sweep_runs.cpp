#include "commands/sweep_runs.h"

#include "base/files.h"
#include "launch/interruption.h"
#include "launch/outputs.h"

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

bool has_redirected_input() noexcept {
  struct stat input {};
  return fstat(STDIN_FILENO, &input) == 0 &&
         (S_ISFIFO(input.st_mode) || (S_ISREG(input.st_mode) && input.st_size > 0));
}

}  // namespace

SweepRuns::SweepRuns(const SweepOptions& options)
    : options_{options},
      launcher_{options.program},
      input_file_{repeatable_input(options.program.input_file, launcher_.folder())},
      timeout_{options.program.timeout} {}

SweepRuns::~SweepRuns() { end_descendants(); }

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

detail::KnownFrames SweepRuns::frames() const {
  const detail::MutexLock lock{mutex_};
  return frames_;
}

detail::Run SweepRuns::launch(const detail::Trial& trial) {
  const TemporaryFolder own_folder{launcher_.folder()};
  const ComparedFiles files{options_.compared, own_folder.path()};
  Digest output;
  Tail errors;
  detail::MutexLock lock{mutex_};
  const std::optional<Duration> timeout = timeout_;
  lock.unlock();

  const auto start = std::chrono::steady_clock::now();
  Outcome outcome =
      launcher_.launch({.trial = trial,
                        .own_folder = own_folder.path(),
                        .child = {.input_file = input_file_,
                                  .timeout = timeout,
                                  .on_output = [&](std::string_view bytes) { output.add(bytes); },
                                  .on_errors = [&](std::string_view bytes) { errors.add(bytes); }}});
  const Duration duration = std::chrono::steady_clock::now() - start;
  detail::Run& run = outcome.run;
  if (timeout) run.share_of_time_limit = std::chrono::duration<double>{duration} / *timeout;
  run.last_words = errors.text();
  run.text = output.text(own_folder.path().string());
  run.outputs.emplace(detail::Run::kStandardOutput, output.finish(own_folder.path().string()));
  files.add_digests(run.outputs);

  lock.lock();
  frames_.merge(outcome.journals.frames);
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
