#pragma once

#include "launch/launcher.h"
#include "launch/shortfalls.h"
#include "report/report.h"

#include <misfire/detail/mutex.h>

namespace misfire::cli {

/// Makes a sweep's runs, each in a process of its own. No process outlives it.
class SweepRuns {
 public:
  /// Throws `Failure`.
  explicit SweepRuns(const SweepOptions& options);
  SweepRuns(const SweepRuns&) = delete;
  SweepRuns& operator=(const SweepRuns&) = delete;
  ~SweepRuns();

  /// Gives nothing after an interruption or a failure. Safe to call from several threads.
  [[nodiscard]] std::optional<detail::Run> make(const detail::Trial& trial) noexcept;

  /// Adds what the engine cannot know. A failure that left nothing to report is thrown.
  void complete(Report& report) const;

  [[nodiscard]] detail::KnownFrames frames() const;

 private:
  using Duration = std::chrono::nanoseconds;

  [[nodiscard]] detail::Run launch(const detail::Trial& trial);
  void learn_from_first_run(const Outcome& outcome) MISFIRE_REQUIRES(mutex_);

  const SweepOptions& options_;
  Launcher launcher_;
  const std::string input_file_;
  mutable detail::Mutex mutex_;
  /// The user's, or else one that follows from the slowest clean run so far.
  std::optional<Duration> timeout_ MISFIRE_GUARDED_BY(mutex_);
  std::exception_ptr failure_ MISFIRE_GUARDED_BY(mutex_);
  detail::KnownFrames frames_ MISFIRE_GUARDED_BY(mutex_);
  Shortfalls shortfalls_ MISFIRE_GUARDED_BY(mutex_);
  bool has_first_run_ MISFIRE_GUARDED_BY(mutex_) = false;
  bool is_reached_ MISFIRE_GUARDED_BY(mutex_) = false;
  std::string clean_errors_ MISFIRE_GUARDED_BY(mutex_);
  std::vector<std::string> notes_ MISFIRE_GUARDED_BY(mutex_);
};

}  // namespace misfire::cli
