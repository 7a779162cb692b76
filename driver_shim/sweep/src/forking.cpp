#include "forking.h"

#include "snapshot_plan.h"

namespace misfire::detail {

std::vector<std::string> Forking::take_snapshots(std::vector<Moment> faults) {
  // Each attempt costs a start, and a note is for a loss that a user would notice.
  constexpr int kMostRefusals = 3;
  constexpr std::chrono::milliseconds kNoticeable{100};
  if (!settings_.take_snapshot) return {};
  const Run& clean = clean_.run;
  Moment first_call = clean.log.first_call();
  first_call.time -= clean.start;
  for (Moment& fault : faults) fault.time -= clean.start;

  std::set<std::string> notes;
  std::chrono::nanoseconds reached{0};
  int refusals = 0;
  for (const Moment& moment : plan_snapshots(std::move(faults), first_call, clean.end - clean.start)) {
    const std::string why_not = take(moment);
    if (why_not.empty()) {
      reached = moment.time;
      continue;
    }
    if (moment.time - reached >= kNoticeable)
      notes.insert(
          (snapshots_.empty() ? "runs started afresh, since " : "runs were forked early, since later ") +
          why_not);
    if (++refusals == kMostRefusals) break;
  }
  return {notes.begin(), notes.end()};
}

std::string Forking::take(const Moment& moment) {
  if (clean_.run.log.processes().size() > 1) return "several processes call the driver";
  Trial scout = faultless_;
  scout.starts_at = start_for(moment);
  if (std::string why_not = settings_.take_snapshot(scout, moment.call); !why_not.empty()) return why_not;
  if (!goes_on_as_usual(moment.call)) return kUnlikeFreshProcess;
  snapshots_.insert(moment.call);
  return {};
}

std::uint64_t Forking::start_for(const Moment& fault) const {
  const auto later = snapshots_.upper_bound(fault.call);
  return later == snapshots_.begin() ? 0 : *std::prev(later);
}

std::set<std::uint64_t> Forking::drop_spoiled() {
  std::set<std::uint64_t> spoiled;
  std::erase_if(snapshots_, [&](std::uint64_t snapshot) {
    return !goes_on_as_usual(snapshot) && spoiled.insert(snapshot).second;
  });
  return spoiled;
}

bool Forking::goes_on_as_usual(std::uint64_t snapshot) const {
  Trial trial = faultless_;
  trial.starts_at = snapshot;
  const std::optional<Run> run = runner_(trial);
  const Run& clean = clean_.run;
  return run && run->was_forked && run->ending == Run::Ending::succeeded && run->crashes.empty() &&
         clean_.difference_in(*run).empty() && run->log.calls().size() == clean.log.calls().size() &&
         run->log.findings().size() == clean_.usual_findings;
}

}  // namespace misfire::detail
