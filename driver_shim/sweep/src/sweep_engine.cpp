#include <misfire/detail/causes.h>
#include <misfire/detail/mutex.h>
#include <misfire/detail/sweep_engine.h>

#include <algorithm>
#include <atomic>
#include <span>
#include <thread>

#include "fault_choice.h"
#include "forking.h"
#include "judge.h"

namespace misfire::detail {
namespace {

/// The faults of one run, in the order in which they fire.
using Faults = std::vector<PlannedFault>;

struct Verdict {
  SweepRun run;
  std::vector<Finding> findings;
  Faults further;
  bool has_timed_out = false;
  double share_of_time_limit = 0;
  /// The snapshot from which the run started, or 0.
  std::uint64_t started_at = 0;

  [[nodiscard]] bool has(FindingKind kind) const {
    return std::ranges::count(findings, kind, &Finding::kind) != 0;
  }
};

/// The runs with the same number of faults.
struct Round {
  std::vector<Faults> faults;
  bool goes_deeper = false;
  /// Empty for a run that was never made.
  std::vector<std::optional<Verdict>> verdicts;
};

/// A finding, and the runs that showed it.
struct Lead {
  Finding finding;
  std::vector<Faults> shown_by;
  /// Empty until it has been run again.
  std::optional<bool> is_confirmed;
  /// For running it again without a fault.
  Trial::Scrutiny scrutiny{};
};

bool is_near_limit(double share_of_time_limit) noexcept { return 2 * share_of_time_limit > 1; }

std::multiset<std::string> process_names_in(const Run& run) {
  std::multiset<std::string> names;
  for (const RunLog::Process& process : run.log.processes()) names.insert(process.name);
  return names;
}

class Sweep {
 public:
  Sweep(const SweepSettings& settings, const Runner& runner) : settings_{settings}, runner_{runner} {}

  SweepReport run() && {
    const bool has_swept = learn_clean_run();
    if (has_swept) {
      std::vector<Faults> faults = first_round();
      take_snapshots(faults);
      for (unsigned depth = 1; !faults.empty(); ++depth)
        faults = run_round({std::move(faults), depth < settings_.depth});
      std::ranges::move(clean_->notes(), std::back_inserter(report_.notes));
    }
    in_parallel(leads_.size(), [this](std::size_t index) { confirm(leads_[index]); });
    report_.complete = !stopped_;
    for (Lead& lead : leads_) {
      // Another thread may have ended the repeated run before it came to hang.
      if (lead.is_confirmed == false && lead.finding.kind == FindingKind::hang && report_.unjudged.empty())
        leave_unjudged("a run hung and did not when repeated: " + lead.finding.plan);
      (lead.is_confirmed.value_or(stopped_) ? report_.findings : report_.unconfirmed)
          .push_back(std::move(lead.finding));
    }
    if (!has_swept || stopped_) return std::move(report_);
    if (settings_.only.empty()) {
      if (settings_.shards == 1) conclude(report_);
    } else if (report_.runs.front().outcome == SweepRun::Outcome::not_fired) {
      report_.unjudged.emplace_back("a rule of the plan never fired");
    }
    return std::move(report_);
  }

 private:
  /// Whether there is anything to compare faulted runs with.
  bool learn_clean_run() {
    std::optional<Run> first = make_clean_run(clean_scrutiny_);
    if (first && first->ending == Run::Ending::timed_out) try_without_kernel_checks(*first);
    if (!first) return false;
    std::optional<Run> second;
    if (first->log.call_count() != 0 && first->ending == Run::Ending::succeeded) {
      second = make_clean_run();
      if (second && second->log.call_count() != 0 && process_names_in(*first) != process_names_in(*second) &&
          !std::exchange(numbers_processes_, true)) {
        return learn_clean_run();
      }
    }
    const Run& clean = clean_.emplace(std::move(*first)).run;
    collect(findings_in(clean), {}, nullptr);
    if (clean.has_passed_over_pages) look_for_early_reads();
    if (clean.log.call_count() == 0) {
      report_.error = "the program " + clean.how + " without making a driver call";
    } else if (clean.ending != Run::Ending::succeeded && leads_.empty()) {
      report_.error = "the program " + clean.how + " with no fault injected";
    } else if (clean.ending != Run::Ending::succeeded) {
      report_.unjudged.emplace_back("no fault was injected, since the program goes wrong without one");
    }
    if (!report_.error.empty()) leads_.clear();
    if (!second) return false;
    clean_->usual_findings = second->log.findings().size();
    if (second->ending == Run::Ending::succeeded) {
      clean_->learn_from(*second);
    } else {
      report_.notes.push_back("in a second clean run the program " + second->how);
    }
    return true;
  }

  /// They may be what took the time. What they found until then is still true.
  void try_without_kernel_checks(Run& timed_out) {
    if (clean_scrutiny_ != Trial::Scrutiny::kernels) return;
    std::optional<Run> quicker = make_clean_run();
    if (!quicker || quicker->ending == Run::Ending::timed_out) return;
    // Otherwise the program hangs only sometimes.
    if (const auto again = make_clean_run(clean_scrutiny_); !again || again->ending != Run::Ending::timed_out)
      return;
    collect(timed_out.log.findings(), {}, nullptr);
    clean_scrutiny_ = Trial::Scrutiny::usual;
    report_.notes.emplace_back(
        "the checks within kernels did not end in time; raise --timeout, or lower --kernel-checks");
    timed_out = std::move(*quicker);
  }

  void look_for_early_reads() {
    const std::optional<Run> run = make_clean_run(Trial::Scrutiny::all_pages);
    if (!run) return;
    std::vector<Finding> findings = run->log.findings();
    std::erase_if(findings,
                  [this](const Finding& finding) { return !is_early_use(finding) || !is_new(finding); });
    const std::size_t known = leads_.size();
    collect(std::move(findings), {}, nullptr);
    for (Lead& lead : std::span{leads_}.subspan(known)) lead.scrutiny = Trial::Scrutiny::all_pages;
  }

  std::optional<Run> make_clean_run(Trial::Scrutiny scrutiny = Trial::Scrutiny::usual) {
    std::optional<Run> run = make_run({.plan = settings_.base,
                                       .per_site = settings_.per_site,
                                       .numbers_processes = numbers_processes_,
                                       .scrutiny = scrutiny});
    // A program that succeeds with them expects them, as a death test does.
    if (run && run->ending == Run::Ending::succeeded) {
      allow_aborts(*run,
                   [this](const Finding& abort) { return expected_aborts_.insert(cause_of(abort)), true; });
    }
    return run;
  }

  std::vector<Faults> first_round() const {
    std::vector<Faults> round;
    if (!settings_.only.empty()) return {given_faults(settings_.only)};
    for (PlannedFault& fault : first_faults(clean_->run.log, settings_)) round.push_back({std::move(fault)});
    return round;
  }

  void take_snapshots(const std::vector<Faults>& round) {
    forking_.emplace(settings_, runner_, *clean_, trial_with({}, usual_counting()));
    if (!settings_.only.empty()) return;
    std::vector<Moment> moments;
    moments.reserve(round.size());
    for (const Faults& faults : round) moments.push_back(faults.front().occurrence.moment);
    std::ranges::move(forking_->take_snapshots(std::move(moments)), std::back_inserter(report_.notes));
  }

  /// Gives the next round's faults. The verdicts are taken in order, so the report does not depend on the
  /// jobs.
  std::vector<Faults> run_round(Round round) {
    round.verdicts.resize(round.faults.size());
    in_parallel(round.faults.size(), [&](std::size_t index) { judge_run(round, index); });
    allow_for_new_noise(round);
    repeat_spoiled_forks(round);
    repeat_time_outs(round);

    std::vector<Faults> next;
    for (std::size_t index = 0; index < round.faults.size(); ++index) {
      std::optional<Verdict>& verdict = round.verdicts[index];
      if (!verdict) continue;
      report_.runs.push_back(std::move(verdict->run));
      collect(std::move(verdict->findings), round.faults[index], &report_.runs.back());
      for (PlannedFault& fault : verdict->further)
        next.emplace_back(round.faults[index]).push_back(std::move(fault));
    }
    return next;
  }

  void judge_run(Round& round, std::size_t index, bool may_fork = true) {
    const Faults& faults = round.faults[index];
    const std::uint64_t start = may_fork ? forking_->start_for(faults.front().occurrence.moment) : 0;
    if (auto verdict = try_faults(faults, usual_counting(), round.goes_deeper, start))
      round.verdicts[index] = std::move(verdict);
  }

  void repeat_spoiled_forks(Round& round) {
    const std::set<std::uint64_t> spoiled = stopped_ ? std::set<std::uint64_t>{} : forking_->drop_spoiled();
    std::vector<std::size_t> doubtful;
    for (std::size_t index = 0; index < round.verdicts.size(); ++index) {
      if (round.verdicts[index] && spoiled.contains(round.verdicts[index]->started_at))
        doubtful.push_back(index);
    }
    if (!doubtful.empty())
      report_.notes.push_back(std::string{"runs were made again, since in the end "} + kUnlikeFreshProcess);
    in_parallel(doubtful.size(), [&](std::size_t index) { judge_run(round, doubtful[index], false); });
  }

  /// Two clean runs in a row agree on much that is noise, such as the minute. So before a difference counts,
  /// later clean runs get the chance to show it too.
  void allow_for_new_noise(Round& round) {
    constexpr int kFurtherCleanRuns = 2;
    std::vector<std::size_t> differing;
    for (std::size_t index = 0; index < round.verdicts.size(); ++index) {
      if (round.verdicts[index] && round.verdicts[index]->has(FindingKind::swallowed_error))
        differing.push_back(index);
    }
    bool has_learnt = false;
    for (int count = 0; count < kFurtherCleanRuns && !differing.empty(); ++count) {
      const std::optional<Run> run = make_clean_run();
      has_learnt |= run && run->ending == Run::Ending::succeeded && clean_->learn_from(*run);
    }
    if (has_learnt)
      in_parallel(differing.size(), [&](std::size_t index) { judge_run(round, differing[index]); });
  }

  /// The other runs, or other programs, may have slowed a run down. It is a hang only if it times out alone
  /// too, at a time when a clean run does not come near the limit.
  void repeat_time_outs(Round& round) {
    std::optional<bool> is_overloaded;
    for (std::size_t index = 0; index < round.verdicts.size(); ++index) {
      std::optional<Verdict>& verdict = round.verdicts[index];
      if (!verdict || !verdict->has_timed_out || is_true_hang_.contains(cause_of(verdict->findings.back())))
        continue;
      if (!is_overloaded) is_overloaded = has_clean_run_slowed_down();
      const bool was_forked = verdict->started_at != 0;
      judge_run(round, index, false);
      if (verdict->has_timed_out) {
        is_true_hang_[cause_of(verdict->findings.back())] = !*is_overloaded && !stopped_;
        if (*is_overloaded)
          leave_unjudged(
              "runs timed out on a machine so busy that a clean run was slow too; raise --timeout");
      } else if (!was_forked && !*is_overloaded &&
                 !is_near_limit(verdict->share_of_time_limit * settings_.jobs)) {
        // Even a processor shared with all the other jobs would not account for the time-out.
        leave_unjudged("a run timed out and was quick when repeated, so it may hang only sometimes: " +
                       verdict->run.plan);
      }
    }
  }

  bool has_clean_run_slowed_down() {
    const std::optional<Run> run = make_clean_run();
    return run &&
           (run->ending == Run::Ending::timed_out ||
            (is_near_limit(run->share_of_time_limit) && !is_near_limit(clean_->run.share_of_time_limit)));
  }

  void leave_unjudged(std::string why) {
    if (std::ranges::find(report_.unjudged, why) == report_.unjudged.end())
      report_.unjudged.push_back(std::move(why));
  }

  Trial trial_with(const Faults& faults, PlannedFault::Counting counting) const {
    // Well past what a program would do that only ignores its errors.
    constexpr std::uint64_t kFatalCallAllowance = 10'000;
    Trial trial{settings_.base, settings_.per_site, 2 * clean_->run.log.call_count() + kFatalCallAllowance,
                numbers_processes_};
    for (const PlannedFault& fault : faults) trial.plan.rules.push_back(fault.rule(counting));
    return trial;
  }

  std::optional<Verdict> try_faults(const Faults& faults, PlannedFault::Counting counting, bool go_deeper,
                                    std::uint64_t start = 0,
                                    Trial::Scrutiny scrutiny = Trial::Scrutiny::usual) {
    Trial trial = trial_with(faults, counting);
    trial.starts_at = start;
    trial.scrutiny = scrutiny;
    std::optional<Run> run = make_run(trial);
    if (!run) return std::nullopt;
    if (run->was_forked && run->fired_rules == 0) return try_faults(faults, counting, go_deeper);
    allow_aborts(*run, [&](const Finding& abort) {
      return (settings_.allows_aborts && run->fired_rules != 0) || expected_aborts_.contains(cause_of(abort));
    });

    Verdict verdict{.findings = first_of_each_kind(findings_in(*run)),
                    .has_timed_out = run->ending == Run::Ending::timed_out,
                    .share_of_time_limit = run->share_of_time_limit,
                    .started_at = run->was_forked ? start : 0};
    std::ranges::move(compare_runs(*clean_, *run, trial.plan), std::back_inserter(verdict.findings));
    verdict.run.plan = to_string(trial.plan);
    if (!verdict.run.plan.empty()) verdict.run.plan.pop_back();
    for (Finding& finding : verdict.findings) {
      finding.output = run->last_words;
      // One thread's loop can get the process stopped before another thread has logged the fault.
      const bool follows_fault = !finding.injected_call.empty() || finding.kind == FindingKind::hang;
      if (follows_fault || faults.empty() || faults.back().given) finding.plan = verdict.run.plan;
    }
    if (faults.empty()) return verdict;

    verdict.run.call = info(faults.back().entry).name;
    verdict.run.site = faults.back().site.innermost();
    verdict.run.callers = faults.back().site.callers();
    verdict.run.fault = (faults.size() > 1 ? "then " : "") + faults.back().label();
    verdict.run.outcome = outcome_of(*run, faults, verdict.findings);
    if (go_deeper && verdict.run.outcome != SweepRun::Outcome::not_fired &&
        (run->ending == Run::Ending::succeeded || run->ending == Run::Ending::failed)) {
      verdict.further = further_faults(clean_->run.log, *run, settings_);
    }
    return verdict;
  }

  /// One fault that goes unheeded can upset every call after it. The first of those shows the mistake.
  std::vector<Finding> first_of_each_kind(std::vector<Finding> findings) const {
    std::set<FindingKind> seen;
    std::erase_if(findings, [&](const Finding& finding) {
      return !finding.injected_call.empty() && is_new(finding) && !seen.insert(finding.kind).second;
    });
    return findings;
  }

  bool is_new(const Finding& finding) const { return !clean_causes_.contains(cause_of(finding)); }

  SweepRun::Outcome outcome_of(const Run& run, const Faults& faults,
                               const std::vector<Finding>& findings) const {
    if (std::ranges::any_of(findings, [this](const Finding& finding) { return is_new(finding); }))
      return SweepRun::Outcome::finding;
    if (run.fired_rules < faults.size()) return SweepRun::Outcome::not_fired;
    return run.ending == Run::Ending::succeeded ? SweepRun::Outcome::survived : SweepRun::Outcome::reported;
  }

  /// The clean run is not among the report's.
  void collect(std::vector<Finding> findings, const Faults& faults, const SweepRun* run) {
    std::set<std::string> seen;
    for (Finding& finding : findings) {
      const std::string cause = cause_of(finding);
      if (!seen.insert(cause).second) continue;
      if (faults.empty()) clean_causes_.insert(cause);
      const auto [known, is_first] = lead_by_cause_.try_emplace(cause, leads_.size());
      if (is_first) {
        Lead& lead = leads_.emplace_back(Lead{.finding = std::move(finding), .scrutiny = clean_scrutiny_});
        if (const auto hang = is_true_hang_.find(cause); hang != is_true_hang_.end())
          lead.is_confirmed = hang->second;
      } else {
        ++leads_[known->second].finding.runs;
      }
      if (is_first || !clean_causes_.contains(cause)) leads_[known->second].shown_by.push_back(faults);
      if (run != nullptr && !clean_causes_.contains(cause))
        leads_[known->second].finding.seen_with.push_back(run->plan);
    }
  }

  /// Runs it again, with the simplest plans first, and keeps the first that shows it. One run may have owed
  /// it to the order of threads, so each run that showed it gets its turn.
  void confirm(Lead& lead) {
    if (lead.is_confirmed) return;
    std::vector<Faults> candidates;
    for (const Faults& faults : lead.shown_by) {
      if (faults.size() > 1) candidates.push_back({faults.back()});
      candidates.push_back(faults);
    }
    const std::string cause = cause_of(lead.finding);
    for (const Faults& faults : candidates) {
      for (const PlannedFault::Counting counting :
           std::set{PlannedFault::Counting::by_name, usual_counting()}) {
        std::optional<Verdict> verdict =
            try_faults(faults, counting, false, 0, faults.empty() ? lead.scrutiny : Trial::Scrutiny::usual);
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
    lead.is_confirmed = false;
  }

  PlannedFault::Counting usual_counting() const {
    // A rule for a driver call also counts those that the runtime library makes, which the log lacks.
    const RunLog& log = clean_->run.log;
    return log.is_threaded() || log.uses_both_apis() ? PlannedFault::Counting::by_site
                                                     : PlannedFault::Counting::by_name;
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
  std::optional<Baseline> clean_;
  std::optional<Forking> forking_;
  /// Set if command lines differ between runs, as when one names a temporary file.
  bool numbers_processes_ = false;
  Trial::Scrutiny clean_scrutiny_ = Trial::Scrutiny::kernels;
  // These hold causes.
  std::set<std::string> clean_causes_;
  std::set<std::string> expected_aborts_;
  std::map<std::string, bool> is_true_hang_;
  std::map<std::string, std::size_t> lead_by_cause_;
  std::vector<Lead> leads_;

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
