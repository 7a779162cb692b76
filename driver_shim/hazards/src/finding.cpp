#include <misfire/finding.h>

#include <algorithm>
#include <array>
#include <sstream>

namespace misfire {
namespace {

void add_finding_line(std::string& text, std::string_view label, std::string_view rest) {
  constexpr std::size_t kLabelWidth = 10;
  text.append("\n  ")
      .append(label)
      .append(kLabelWidth - std::min(label.size(), kLabelWidth - 1), ' ')
      .append(rest);
}

}  // namespace

std::string_view to_string(FindingKind kind) noexcept {
  static constexpr std::array<std::string_view, kFindingKindCount> kNames{"race",
                                                                          "host-race",
                                                                          "use-after-free",
                                                                          "double-free",
                                                                          "stale-handle",
                                                                          "out-of-bounds",
                                                                          "uninitialized-read",
                                                                          "context-stack",
                                                                          "no-context",
                                                                          "after-fork",
                                                                          "leak",
                                                                          "swallowed-error",
                                                                          "crash",
                                                                          "hang",
                                                                          "kernel-race",
                                                                          "divergent-barrier",
                                                                          "wrong-device",
                                                                          "capture-left-open",
                                                                          "stale-error"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::ostream& operator<<(std::ostream& stream, FindingKind kind) { return stream << to_string(kind); }

std::string to_string(const Finding& finding) {
  std::string text = std::string{to_string(finding.kind)} + ": " + finding.message;
  for (const Finding::Step& step : finding.steps) {
    add_finding_line(text, step.role,
                     step.call + (step.detail.empty() ? "" : " " + step.detail) +
                         (step.site.empty() ? "" : "    " + step.site));
    constexpr std::size_t kCallersShown = 3;
    for (std::size_t index = 0; index < std::min(step.callers.size(), kCallersShown); ++index) {
      text += " from " + step.callers[index];
    }
  }
  std::istringstream plan{finding.plan};
  for (std::string line; std::getline(plan, line);) add_finding_line(text, "plan", line);
  return text;
}

std::ostream& operator<<(std::ostream& stream, const Finding& finding) {
  return stream << to_string(finding);
}

}  // namespace misfire
