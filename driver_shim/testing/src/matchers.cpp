#include <misfire/testing/matchers.h>

#include <algorithm>

namespace misfire::detail {

bool FindingsMatcher::MatchAndExplain(const std::vector<Finding>& findings, std::ostream* why) const {
  if (why != nullptr) {
    *why << (findings.empty() ? "which has no findings" : "which has these findings:");
    for (const Finding& finding : findings) *why << '\n' << finding;
  }
  return kind_ ? std::ranges::count(findings, *kind_, &Finding::kind) != 0 : findings.empty();
}

// A report prints its own findings.
bool FindingsMatcher::MatchAndExplain(const SweepReport& report, std::ostream* /*why*/) const {
  // A sweep that left something out can show that a finding exists, but not that none does.
  return report.error.empty() && (kind_ || (report.complete && report.unjudged.empty())) &&
         MatchAndExplain(report.findings, nullptr);
}

void FindingsMatcher::DescribeTo(std::ostream* stream) const {
  *stream << (kind_ ? "has a finding of kind " + std::string{to_string(*kind_)} : "has no findings");
}

void FindingsMatcher::DescribeNegationTo(std::ostream* stream) const {
  *stream << (kind_ ? "has no finding of kind " + std::string{to_string(*kind_)} : "has findings");
}

}  // namespace misfire::detail
