// Something that a program did wrong. docs/findings.md describes the kinds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace misfire {

enum class FindingKind : std::uint8_t {
  race,
  host_race,
  use_after_free,
  double_free,
  stale_handle,
  out_of_bounds,
  uninitialized_read,
  context_stack,
  no_context,
  after_fork,
  leak,
  swallowed_error,
  crash,
  hang,
  kernel_race,
  divergent_barrier,
  wrong_device,
  capture_left_open,
  stale_error
};

inline constexpr std::size_t kFindingKindCount = static_cast<std::size_t>(FindingKind::stale_error) + 1;

/// The name in reports, such as "use-after-free".
[[nodiscard]] std::string_view to_string(FindingKind kind) noexcept;
std::ostream& operator<<(std::ostream& stream, FindingKind kind);

/// One mistake of the program, with the calls that made it. It is a plain value, and stays valid after its
/// driver is gone.
struct Finding {
  /// A call that played a part.
  struct Step {
    std::string role;    ///< such as "queued", "released" or "injected"
    std::string call;    ///< such as "cuMemFree"
    std::string site;    ///< the program's innermost frame, as a rule's `site=` takes it; empty if unknown
    std::string detail;  ///< such as the error that was injected; often empty
    // NOLINTBEGIN(readability-redundant-member-init): a list of the members above must not draw a warning
    /// The frames above `site`, innermost first.
    std::vector<std::string> callers{};
    /// The frame of the runtime or of foreign-call glue that made the call for `site`; often empty.
    std::string via{};
    // NOLINTEND(readability-redundant-member-init)

    /// Leaves out `callers` and `via`, so that a comparison need not spell out a whole stack.
    friend bool operator==(const Step& a, const Step& b) noexcept {
      return a.role == b.role && a.call == b.call && a.site == b.site && a.detail == b.detail;
    }
  };

  /// One of the calls around the finding.
  struct NearbyCall {
    std::string call;
    std::string site;
    std::optional<std::uint64_t> stream;
    int result = 0;
    bool injected = false;

    friend bool operator==(const NearbyCall&, const NearbyCall&) = default;
  };

  static constexpr std::string_view kInjectedRole = "injected";
  /// Of another caller at which the same fault has the same result.
  static constexpr std::string_view kLikewiseRole = "likewise";
  /// Of the place where a process crashed. That step's `call` is the signal.
  static constexpr std::string_view kDiedRole = "died";

  FindingKind kind{};
  std::string message;
  std::vector<Step> steps;

  /// The call whose injected failure led here. Empty if no fault was needed.
  std::string injected_call;
  /// The rest comes from a sweep: the text of a plan that shows it again, the number of runs that showed it,
  /// and the calls that led to it.
  std::string plan;
  std::size_t runs = 1;
  std::vector<NearbyCall> timeline;
  /// The end of what the program wrote to standard error in that run.
  std::string output;
  /// The plans of the sweep's runs that showed it.
  std::vector<std::string> seen_with;

  friend bool operator==(const Finding&, const Finding&) = default;
};

/// What happened, then each step with its nearest callers, and a line for each rule of the plan.
[[nodiscard]] std::string to_string(const Finding& finding);
std::ostream& operator<<(std::ostream& stream, const Finding& finding);

}  // namespace misfire
