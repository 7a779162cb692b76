// What a sweep found.
#pragma once

#include <misfire/finding.h>

#include <iosfwd>
#include <string>
#include <vector>

namespace misfire {

/// One run with a fault, or with two.
struct SweepRun {
  enum class Outcome : std::uint8_t {
    survived,  ///< the program succeeded, with the clean run's output
    reported,  ///< it said that it had failed
    finding,   ///< it did something wrong
    not_fired  ///< it never made the call, so it does not run the same way every time
  };

  std::string call;   ///< where the run's last fault was aimed
  std::string site;   ///< the program's innermost frame there
  std::string fault;  ///< such as "out_of_memory" or "illegal_address, deferred"
  std::string plan;
  Outcome outcome{};
  /// The frames above `site`, innermost first.
  std::vector<std::string> callers{};  // NOLINT(readability-redundant-member-init): lists may leave it out

  /// Leaves out `callers`, so that a comparison need not spell out a whole stack.
  friend bool operator==(const SweepRun& a, const SweepRun& b) noexcept {
    return a.call == b.call && a.site == b.site && a.fault == b.fault && a.plan == b.plan &&
           a.outcome == b.outcome;
  }
};

/// The outcome's name in reports, such as "not-fired".
[[nodiscard]] std::string_view to_string(SweepRun::Outcome outcome) noexcept;

/// The result of a sweep. It is a plain value, and refers to nothing of the runs that it describes.
struct SweepReport {
  /// One for each cause. Each showed again when its plan was run a second time.
  std::vector<Finding> findings;
  /// Those that did not.
  std::vector<Finding> unconfirmed;
  std::vector<SweepRun> runs;
  /// Limits on what was judged, such as output that differs between clean runs.
  std::vector<std::string> notes;
  /// Why there was nothing to sweep, such as a program that fails without any fault. Otherwise empty.
  std::string error;
  /// False if the sweep was interrupted. Its findings may then be unconfirmed.
  bool complete = true;
  /// What could not be tried or judged, such as a plan that never fired. A sweep with any of these is no
  /// pass.
  std::vector<std::string> unjudged{};  // NOLINT(readability-redundant-member-init): lists may leave it out

  /// How many of `runs` had this outcome.
  [[nodiscard]] std::size_t count(SweepRun::Outcome outcome) const noexcept;
};

/// Such as "42 runs with faults: 3 survived, 38 reported the error, 1 went wrong".
[[nodiscard]] std::string summary_of(const SweepReport& report);

/// The summary, the notes and the findings.
std::ostream& operator<<(std::ostream& stream, const SweepReport& report);

}  // namespace misfire
