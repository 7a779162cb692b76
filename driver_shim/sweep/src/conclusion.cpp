#include <misfire/detail/causes.h>
#include <misfire/detail/sweep_engine.h>
#include <misfire/detail/text.h>

namespace misfire::detail {
namespace {

/// A fault never fires in code that keeps a context from its first run, or that takes another way each time.
void account_for_unfired_faults(SweepReport& report) {
  const std::string advice = "; the program has to make the same calls each time";
  if (report.count(SweepRun::Outcome::not_fired) == report.runs.size()) {
    report.unjudged.push_back(report.runs.empty() ? "the program made no call that can fail"
                                                  : "no fault fired in any run" + advice);
    return;
  }
  std::map<std::string, bool> has_fired;
  for (const SweepRun& run : report.runs)
    has_fired[run.call + " at " + run.site] |= run.outcome != SweepRun::Outcome::not_fired;
  std::erase_if(has_fired, [](const auto& site) { return site.second; });
  if (has_fired.empty()) return;
  const std::string others =
      has_fired.size() > 1 ? " and at " + text::counted(has_fired.size() - 1, "other site") : "";
  report.notes.push_back("no fault fired in " + has_fired.begin()->first + others + advice);
}

}  // namespace

void conclude(SweepReport& report) {
  group_by_helper(report.findings, report.runs);
  account_for_unfired_faults(report);
}

}  // namespace misfire::detail
