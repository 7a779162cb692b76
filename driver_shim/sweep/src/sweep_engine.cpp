#include <misfire/detail/mutex.h>
#include <misfire/detail/sweep_engine.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "fault_choice.h"
#include "judge.h"

namespace misfire::detail {
namespace {

/// The faults of one run, in the order in which they fire.
using Faults = std::vector<PlannedFault>;

struct Verdict {
  SweepRun run;
  std::vector<Finding> findings;
  Faults further;
};

/// A finding, and the first run that showed it.
struct Lead {
  Finding finding;
  Faults faults;
  bool is_confirmed = false;
};

class Sweep {
 public:
  Sweep(const SweepSettings& settings, const Runner& runner) : settings_{settings}, runner_{runner} {}

  SweepReport run() && {
    if (learn_clean_run()) {
      std::vector<Faults> round = first_round();
      for (unsigned depth = 1; !round.empty(); ++depth) round = run_round(round, depth < settings_.depth);
    }
    in_parallel(leads_.size(), [this](std::size_t index) { confirm(leads_[index]); });
    report_.complete = !stopped_;
    for (Lead& lead : leads_) {
      (lead.is_confirmed || stopped_ ? report_.findings : report_.unconfirmed)
          .push_back(std::move(lead.finding));
    }
    return std::move(report_);
  }

 private:
  /// Whether there is anything to compare faulted runs with.
  bool learn_clean_run() {
    std::optional<Run> first = make_run({settings_.base, settings_.per_site});
    if (!first) return false;
    clean_ = std::move(*first);
    collect(findings_in(clean_), {}, nullptr);
    if (clean_.log.calls() == 0) {
      report_.error = "the program " + clean_.how + " without making a driver call";
    } else if (clean_.ending != Run::Ending::succeeded && leads_.empty()) {
      report_.error = "the program " + clean_.how + " with no fault injected";
    } else if (clean_.ending != Run::Ending::succeeded) {
      report_.notes.emplace_back("no fault was injected, since the program goes wrong without one");
    }
    if (!report_.error.empty()) leads_.clear();
    if (clean_.log.calls() == 0 || clean_.ending != Run::Ending::succeeded) return false;

    const std::optional<Run> second = make_run({settings_.base});
    if (second) compare_clean_runs(*second);
    return second.has_value();
  }

  void compare_clean_runs(const Run& second) {
    std::erase_if(clean_.outputs, [&](const auto& output) {
      const auto again = second.outputs.find(output.first);
      if (again != second.outputs.end() && again->second == output.second) return false;
      report_.notes.push_back(output.first +
                              " is not stable: it differs between two clean runs, so it was not compared");
      return true;
    });
    if (second.ending != Run::Ending::succeeded)
      report_.notes.push_back("in a second clean run the program " + second.how);
  }

  std::vector<Faults> first_round() const {
    if (!settings_.only.empty()) return {given_faults(settings_.only)};
    std::vector<Faults> round;
    const Faults all = first_faults(clean_.log, settings_);
    for (std::size_t index = settings_.shard; index < all.size(); index += settings_.shards)
      round.push_back({all[index]});
    return round;
  }

  /// Gives the next round. The verdicts are taken in order, so the report does not depend on the jobs.
  std::vector<Faults> run_round(const std::vector<Faults>& round, bool go_deeper) {
    std::vector<std::optional<Verdict>> verdicts(round.size());
    in_parallel(round.size(), [&](std::size_t index) {
      verdicts[index] = try_faults(round[index], usual_counting(), go_deeper);
    });

    std::vector<Faults> next;
    for (std::size_t index = 0; index < round.size(); ++index) {
      if (!verdicts[index]) continue;
      report_.runs.push_back(std::move(verdicts[index]->run));
      collect(std::move(verdicts[index]->findings), round[index], &report_.runs.back());
      for (PlannedFault& fault : verdicts[index]->further)
        next.emplace_back(round[index]).push_back(std::move(fault));
    }
    return next;
  }

  std::optional<Verdict> try_faults(const Faults& faults, PlannedFault::Counting counting, bool go_deeper) {
    // Well past what a program would do that only ignores its errors.
    constexpr std::uint64_t kFatalCallAllowance = 10'000;
    Trial trial{settings_.base, settings_.per_site, 2 * clean_.log.calls() + kFatalCallAllowance};
    for (const PlannedFault& fault : faults) trial.plan.rules.push_back(fault.rule(counting));
    const std::optional<Run> run = make_run(trial);
    if (!run) return std::nullopt;

    Verdict verdict{.findings = judge(clean_, *run, trial.plan)};
    verdict.run.plan = to_string(trial.plan);
    if (!verdict.run.plan.empty()) verdict.run.plan.pop_back();
    for (Finding& finding : verdict.findings) {
      finding.output = run->last_words;
      if (!finding.injected_call.empty() || faults.empty() || faults.back().given)
        finding.plan = verdict.run.plan;
    }
    if (faults.empty()) return verdict;

    verdict.run.call = info(faults.back().entry).name;
    verdict.run.site = faults.back().site;
    verdict.run.fault = (faults.size() > 1 ? "then " : "") + faults.back().label();
    verdict.run.outcome = outcome_of(*run, faults, verdict.findings);
    if (go_deeper && verdict.run.outcome != SweepRun::Outcome::not_fired &&
        (run->ending == Run::Ending::succeeded || run->ending == Run::Ending::failed)) {
      verdict.further = further_faults(clean_.log, *run, settings_);
    }
    return verdict;
  }

  SweepRun::Outcome outcome_of(const Run& run, const Faults& faults,
                               const std::vector<Finding>& findings) const {
    const auto is_new = [&](const Finding& finding) { return !clean_causes_.contains(cause_of(finding)); };
    if (std::ranges::any_of(findings, is_new)) return SweepRun::Outcome::finding;
    if (run.log.faults() < faults.size()) return SweepRun::Outcome::not_fired;
    return run.ending == Run::Ending::succeeded ? SweepRun::Outcome::survived : SweepRun::Outcome::reported;
  }

  /// The clean run is not among the report's.
  void collect(std::vector<Finding> findings, const Faults& faults, const SweepRun* run) {
    std::set<std::string> seen;
    for (Finding& finding : findings) {
      const std::string cause = cause_of(finding);
      if (!seen.insert(cause).second) continue;
      if (faults.empty()) clean_causes_.insert(cause);
      const auto [known, is_new] = lead_by_cause_.try_emplace(cause, leads_.size());
      if (is_new) {
        leads_.push_back({std::move(finding), faults});
      } else {
        ++leads_[known->second].finding.runs;
      }
      if (run != nullptr && !clean_causes_.contains(cause))
        leads_[known->second].finding.seen_with.push_back(run->plan);
    }
  }

  /// Runs it again, with the simplest plans first, and keeps the first that shows it.
  void confirm(Lead& lead) {
    std::vector<Faults> candidates;
    if (lead.faults.size() > 1) candidates.push_back({lead.faults.back()});
    candidates.push_back(lead.faults);
    const std::string cause = cause_of(lead.finding);
    for (const Faults& faults : candidates) {
      for (const PlannedFault::Counting counting :
           std::set{PlannedFault::Counting::by_name, usual_counting()}) {
        std::optional<Verdict> verdict = try_faults(faults, counting, false);
        if (!verdict) return;
        const auto again = std::ranges::find(verdict->findings, cause, cause_of);
        if (again == verdict->findings.end()) continue;
        again->runs = lead.finding.runs;
        again->seen_with = std::move(lead.finding.seen_with);
        lead.finding = std::move(*again);
        lead.is_confirmed = true;
        return;
      }
    }
  }

  PlannedFault::Counting usual_counting() const {
    return clean_.log.is_threaded() ? PlannedFault::Counting::by_site : PlannedFault::Counting::by_name;
  }

  std::optional<Run> make_run(const Trial& trial) {
    std::optional<Run> run = stopped_ ? std::nullopt : runner_(trial);
    if (!run) stopped_ = true;
    return run;
  }

  void in_parallel(std::size_t count, const std::function<void(std::size_t)>& task) {
    {
      const MutexLock lock{progress_mutex_};
      total_ += count;
    }
    std::atomic<std::size_t> next{0};
    const auto work = [&] {
      for (std::size_t index = next++; index < count && !stopped_; index = next++) {
        task(index);
        const MutexLock lock{progress_mutex_};
        if (settings_.on_progress) settings_.on_progress(++done_, total_);
      }
    };
    std::vector<std::jthread> others;
    while (others.size() + 1 < std::min<std::size_t>(settings_.jobs, count)) others.emplace_back(work);
    work();
  }

  const SweepSettings& settings_;
  const Runner& runner_;
  SweepReport report_;
  Run clean_;
  std::set<std::string> clean_causes_;
  std::vector<Lead> leads_;
  std::map<std::string, std::size_t> lead_by_cause_;

  std::atomic<bool> stopped_{false};
  Mutex progress_mutex_;
  std::size_t done_ MISFIRE_GUARDED_BY(progress_mutex_) = 0;
  std::size_t total_ MISFIRE_GUARDED_BY(progress_mutex_) = 0;
};

}  // namespace

SweepReport run_sweep(const SweepSettings& settings, const Runner& runner) {
  return Sweep{settings, runner}.run();
}

}  // namespace misfire::detail
