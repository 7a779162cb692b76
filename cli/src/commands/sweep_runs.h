#pragma once

#include "launch/launcher.h"
#include "launch/outputs.h"
#include "launch/shortfalls.h"
#include "report/report.h"

#include <misfire/detail/mutex.h>

#include <atomic>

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

  /// As in `SweepSettings`. No run may be under way.
  [[nodiscard]] std::string take_snapshot(const detail::Trial& trial, std::uint64_t call);

  /// Adds what the engine cannot know. A failure that left nothing to report is thrown.
  void complete(Report& report) const;

  [[nodiscard]] detail::KnownFrames frames() const;

 private:
  using Duration = std::chrono::nanoseconds;

  /// What a run has besides its process. A fork goes on with a copy of its snapshot's.
  struct Surroundings {
    /// Forks share it, since their arguments name it.
    std::shared_ptr<const TemporaryFolder> own_folder;
    Digest output;
    Tail errors;
  };

  struct Origin {
    std::unique_ptr<Snapshot> snapshot;
    Surroundings surroundings;
    /// Whether its forks write files, which may then be the same ones. Only one of them runs at a time.
    std::atomic<bool> takes_turns = true;
  };

  /// Null for a fresh start.
  [[nodiscard]] Origin* origin_of(const detail::Trial& trial);
  [[nodiscard]] Surroundings surroundings_from(const Origin* origin) const;
  [[nodiscard]] Attempt attempt_at(const detail::Trial& trial, const Origin* origin,
                                   Surroundings& surroundings) const;
  [[nodiscard]] detail::Run launch(const detail::Trial& trial);
  void learn_from_first_run(const Outcome& outcome) MISFIRE_REQUIRES(mutex_);

  const SweepOptions& options_;
  Launcher launcher_;
  const std::string input_file_;
  /// By the call before which each stands.
  std::map<std::uint64_t, Origin> origins_;
  /// Held by a fork that takes turns.
  std::mutex turn_;
  mutable detail::Mutex mutex_;
  /// The user's, or else one that follows from the slowest clean run so far.
  std::optional<Duration> timeout_ MISFIRE_GUARDED_BY(mutex_);
  std::exception_ptr failure_ MISFIRE_GUARDED_BY(mutex_);
  detail::KnownFrames frames_ MISFIRE_GUARDED_BY(mutex_);
  Shortfalls shortfalls_ MISFIRE_GUARDED_BY(mutex_);
  bool has_watched_all_pages_ MISFIRE_GUARDED_BY(mutex_) = false;
  bool has_first_run_ MISFIRE_GUARDED_BY(mutex_) = false;
  bool is_reached_ MISFIRE_GUARDED_BY(mutex_) = false;
  std::string clean_errors_ MISFIRE_GUARDED_BY(mutex_);
  std::vector<std::string> notes_ MISFIRE_GUARDED_BY(mutex_);
};

}  // namespace misfire::cli
