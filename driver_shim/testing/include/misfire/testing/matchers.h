// GoogleMock matchers for errors and findings.
#pragma once

#include <gmock/gmock.h>
#include <misfire/finding.h>
#include <misfire/sweep_report.h>
#include <misfire/testing/printers.h>

#include <optional>
#include <ostream>
#include <vector>

namespace misfire {
namespace detail {

template <class T>
concept HoldsValueOrError = requires(const T& result) {
  result.has_value();
  result.error();
};

/// The code of what went wrong first.
template <class Failure>
CUresult first_code_in(const Failure& failure) {
  if constexpr (std::is_same_v<Failure, CUresult>) {
    return failure;
  } else if constexpr (requires { failure.root().code(); }) {
    return failure.root().code();
  } else {
    return failure.code();
  }
}

template <class Wanted>
class FailsWithMatcher {
 public:
  using is_gtest_matcher = void;

  explicit FailsWithMatcher(Wanted wanted) : wanted_{std::move(wanted)} {}

  template <class Actual>
  bool MatchAndExplain(const Actual& actual, testing::MatchResultListener* listener) const {
    if constexpr (HoldsValueOrError<Actual>) {
      return !actual.has_value() && MatchAndExplain(actual.error(), listener);
    } else if constexpr (std::is_same_v<Wanted, CUresult>) {
      return wanted_ != CUDA_SUCCESS && first_code_in(actual) == wanted_;
    } else if constexpr (std::is_enum_v<Wanted>) {
      return actual.kind() == wanted_;
    } else {
      return testing::ExplainMatchResult(wanted_, actual, listener);
    }
  }

  void DescribeTo(std::ostream* stream) const { *stream << "fails with " << wanted_text(); }
  void DescribeNegationTo(std::ostream* stream) const { *stream << "does not fail with " << wanted_text(); }

 private:
  [[nodiscard]] std::string wanted_text() const {
    if constexpr (requires { to_string(wanted_); }) {
      return std::string{to_string(wanted_)};
    } else if constexpr (requires(std::ostream * stream) { wanted_.DescribeTo(stream); }) {
      std::ostringstream text;
      wanted_.DescribeTo(&text);
      return "an error that " + text.str();
    } else {
      return testing::PrintToString(wanted_);
    }
  }

  Wanted wanted_;
};

struct SucceedsMatcher {
  using is_gtest_matcher = void;

  static bool MatchAndExplain(CUresult code, std::ostream* /*why*/) { return code == CUDA_SUCCESS; }
  static bool MatchAndExplain(const HoldsValueOrError auto& result, std::ostream* /*why*/) {
    return result.has_value();
  }
  static void DescribeTo(std::ostream* stream) { *stream << "succeeds"; }
  static void DescribeNegationTo(std::ostream* stream) { *stream << "fails"; }
};

class FindingsMatcher {
 public:
  using is_gtest_matcher = void;

  /// With no kind, it wants no findings.
  explicit FindingsMatcher(std::optional<FindingKind> kind) noexcept : kind_{kind} {}

  bool MatchAndExplain(const std::vector<Finding>& findings, std::ostream* why) const;
  bool MatchAndExplain(const SweepReport& report, std::ostream* why) const;
  template <class Source>
  auto MatchAndExplain(const Source& source, std::ostream* why) const -> decltype(source.findings(), bool{}) {
    return MatchAndExplain(source.findings(), why);
  }

  void DescribeTo(std::ostream* stream) const;
  void DescribeNegationTo(std::ostream* stream) const;

 private:
  std::optional<FindingKind> kind_;
};

}  // namespace detail

/// Matches a `CUresult`, an `Error`, or an expected that holds either. It takes one of:
/// - a `CUresult`: the code of what went wrong first, however it has been wrapped since;
/// - an `ErrorKind`: the outermost kind;
/// - an `Error` to compare with, or a `testing::Matcher` for the error.
template <class Wanted>
[[nodiscard]] detail::FailsWithMatcher<Wanted> FailsWith(Wanted wanted) {
  return detail::FailsWithMatcher<Wanted>{std::move(wanted)};
}

/// Matches CUDA_SUCCESS, or an expected that holds a value.
[[nodiscard]] inline detail::SucceedsMatcher Succeeds() noexcept { return {}; }

/// These two match a `Testbed`, a `FakeDriver`, a `SweepReport` or a vector of findings. A sweep that could
/// inject nothing matches neither.
[[nodiscard]] inline detail::FindingsMatcher HasNoFindings() noexcept {
  return detail::FindingsMatcher{std::nullopt};
}
[[nodiscard]] inline detail::FindingsMatcher HasFinding(FindingKind kind) noexcept {
  return detail::FindingsMatcher{kind};
}

}  // namespace misfire
