// One run of a program, and what it shows by itself.
#pragma once

#include <misfire/detail/run_log.h>

#include <functional>

namespace misfire::detail {

/// The death of one of a run's processes.
struct Crash {
  Finding finding;
  /// Whether the program asked for it, with abort or a failed assert.
  bool is_deliberate = false;
};

struct Run {
  /// Of the program as a whole. `crashed` comes with at least one of `crashes`; any other may too.
  enum class Ending { succeeded, failed, crashed, timed_out, looped };

  static constexpr std::string_view kStandardOutput = "standard output";

  RunLog log;
  Ending ending = Ending::succeeded;
  /// Completes "the program ...": "exited with status 3", "was killed by SIGSEGV".
  std::string how;
  std::vector<Crash> crashes;
  /// How many of the plan's rules fired.
  std::size_t fired_rules = 0;
  /// Standard output, if it is text that can be compared line by line.
  std::optional<std::string> text;
  /// A digest of each output, that one too, by its name in messages.
  std::map<std::string, std::string> outputs;
  /// False if work was left out, so that the outputs show nothing.
  bool has_true_outputs = true;
  /// False if the log lacks some calls.
  bool is_wholly_recorded = true;
  /// False for a function that returns to its caller, and so cannot leave anything to the end of its process.
  bool ends_process = true;
  /// Whether it was only a marked span of its process, which came to its end. All that it has left behind
  /// then is lost.
  bool has_left_span = false;
  /// Whether all that it leaves unreleased when it succeeds is a leak.
  bool must_release_all = false;
  /// Whether a trial with `Scrutiny::all_pages` would watch more.
  bool has_passed_over_pages = false;
  /// Whether it started from a snapshot.
  bool was_forked = false;
  /// On the clock of `CallEvent::began`.
  std::chrono::nanoseconds start{};
  std::chrono::nanoseconds end{};
  /// How much of the time that it was allowed it took; 0 if there was no limit.
  double share_of_time_limit = 0;
  /// For `Finding::output`.
  std::string last_words;
};

/// Its hazards, its crashes, a hang, and what it must release and has not.
[[nodiscard]] std::vector<Finding> findings_in(const Run& run);

/// Takes out the deliberate aborts for which `is_allowed` holds. One that ended the program becomes a
/// failure.
void allow_aborts(Run& run, const std::function<bool(const Finding&)>& is_allowed);

}  // namespace misfire::detail
