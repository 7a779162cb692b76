#include "judge.h"

#include <misfire/detail/causes.h>
#include <misfire/detail/quoting.h>
#include <misfire/detail/runtime_entries.h>
#include <misfire/detail/shared_messages.h>

#include <algorithm>

#include "leaks.h"

namespace misfire::detail {
namespace {

std::optional<Finding> hang_in(const Run& run) {
  const bool looped = run.ending == Run::Ending::looped;
  if (!looped && run.ending != Run::Ending::timed_out) return std::nullopt;
  Finding finding{FindingKind::hang, looped ? "the program kept calling the driver after a fatal error"
                                            : "the program " + run.how};
  if (!looped) finding.steps = run.log.open_calls();
  if (auto step = looped ? run.log.looping_call() : run.log.last_call("last call"))
    finding.steps.push_back(std::move(*step));
  run.log.give_context(finding, RunLog::Focus::last_calls);
  return finding;
}

std::optional<Finding> swallowed_error(const Baseline& clean, const Run& faulted) {
  if (faulted.ending != Run::Ending::succeeded || !faulted.has_true_outputs || !clean.run.has_true_outputs)
    return std::nullopt;
  const std::string difference = clean.difference_in(faulted);
  if (difference.empty()) return std::nullopt;
  Finding finding{FindingKind::swallowed_error, "the program " + faulted.how + difference};
  faulted.log.give_context(finding, RunLog::Focus::last_fault);
  return finding;
}

/// The program took a path of its own around the fault, went on to its usual work, and then failed at one of
/// its usual checks.
std::optional<Finding> stale_error(const RunLog& clean, const Run& faulted) {
  const RunLog& log = faulted.log;
  const std::optional<RunLog::Echo>& echo = log.echo_of_fault();
  if (faulted.ending != Run::Ending::failed || !echo ||
      clean.find(log, log.calls()[echo->calls]) == nullptr ||
      std::ranges::count(log.findings(), FindingKind::stale_error, &Finding::kind) != 0)
    return std::nullopt;
  const auto has_done = [&](auto is_wanted) {
    return std::ranges::any_of(log.calls(), [&](const RunLog::Calls& calls) {
      return !calls.occurrences.empty() && calls.occurrences.front().moment.call > echo->fault_at &&
             calls.occurrences.front().moment.call < echo->read_at &&
             is_wanted(calls, clean.find(log, calls) != nullptr);
    });
  };
  if (!has_done([](const RunLog::Calls& calls, bool is_usual) {
        return !is_usual &&
               (facts_of(calls.entry).role == ObjectRole::creates || info(calls.entry).queues_work);
      }) ||
      !has_done([](const RunLog::Calls& calls, bool is_usual) {
        return is_usual && info(calls.entry).queues_work;
      }))
    return std::nullopt;
  Finding finding{
      FindingKind::stale_error, std::string{kStaleError}, {log.step_for(log.calls()[echo->calls], "read")}};
  log.give_context(finding, RunLog::Focus::last_fault);
  return finding;
}

/// Such a wait completes the work, so the driver cannot say what the program has to take for pending.
bool fails_a_wait_afterwards(const Plan& plan) {
  return std::ranges::any_of(plan.rules, [](const Rule& rule) {
    return rule.terms().effect == Effect::after &&
           std::ranges::any_of(entries_of_both_apis(), [&](const EntryInfo& entry) {
             return entry.observes_work && rule.covers(entry.entry);
           });
  });
}

}  // namespace

Baseline::Baseline(Run first) : run{std::move(first)} {
  if (!run.text) return;
  // Its lines are compared, and not its digest.
  run.outputs.erase(std::string{Run::kStandardOutput});
  text.emplace(std::move(*run.text), !run.log.is_threaded() && run.log.processes().size() == 1);
}

bool Baseline::learn_from(const Run& other) {
  const bool has_dropped = 0 != std::erase_if(run.outputs, [&](const auto& output) {
                             const auto again = other.outputs.find(output.first);
                             if (again != other.outputs.end() && again->second == output.second) return false;
                             unstable_outputs.push_back(output.first);
                             return true;
                           });
  return (text && text->learn_from(other.text.value_or(""))) || has_dropped;
}

std::string Baseline::difference_in(const Run& other) const {
  if (text && other.text) {
    if (const auto difference = text->difference_in(*other.text)) return ", but " + *difference;
  }
  std::string names = text && !text->is_empty() && !other.text ? std::string{Run::kStandardOutput} : "";
  for (const auto& [name, digest] : run.outputs) {
    const auto found = other.outputs.find(name);
    if (found == other.outputs.end() || found->second != digest)
      names += (names.empty() ? "" : " and ") + name;
  }
  return names.empty() ? "" : " with different " + names;
}

std::vector<std::string> Baseline::notes() const {
  std::vector<std::string> notes;
  if (!run.has_true_outputs) return notes;
  std::vector<std::string> unstable = unstable_outputs;
  if (text && text->varying_line()) {
    if (text->is_empty()) {
      unstable.emplace_back(Run::kStandardOutput);
    } else {
      notes.push_back("what differs between clean runs was not compared, as in the line " +
                      text::cite(*text->varying_line()));
    }
  }
  for (const std::string& name : unstable) {
    notes.push_back(name + " is not stable: it differs between two clean runs, so it was not compared");
  }
  if (run.ends_process && run.outputs.empty() && (!text || text->is_empty())) {
    notes.emplace_back(
        "there was no output to compare, so a swallowed error would go unseen; print a result, or name a "
        "file with --compare");
  }
  return notes;
}

std::vector<Finding> findings_in(const Run& run) {
  std::vector<Finding> findings = run.log.findings();
  // One check may cover several launches. What the later ones made of a missing result is then thrown away.
  if (run.log.echo_of_fault() && run.ending == Run::Ending::failed)
    std::erase_if(findings, is_read_after_lost_write);
  for (const Crash& crash : run.crashes) findings.push_back(crash.finding);
  if (run.must_release_all && run.ending == Run::Ending::succeeded && run.is_wholly_recorded &&
      !run.log.met_sticky_fault())
    std::ranges::move(unreleased_in(run.log), std::back_inserter(findings));
  if (auto finding = hang_in(run)) findings.push_back(std::move(*finding));
  return findings;
}

void allow_aborts(Run& run, const std::function<bool(const Finding&)>& is_allowed) {
  std::erase_if(run.crashes,
                [&](const Crash& crash) { return crash.is_deliberate && is_allowed(crash.finding); });
  if (run.ending == Run::Ending::crashed && run.crashes.empty()) run.ending = Run::Ending::failed;
}

std::vector<Finding> compare_runs(const Baseline& clean, const Run& faulted, const Plan& plan) {
  const bool ended_by_itself =
      faulted.ending == Run::Ending::succeeded || faulted.ending == Run::Ending::failed;
  if (faulted.log.last_fault() == nullptr || !ended_by_itself || !faulted.crashes.empty()) return {};
  std::vector<Finding> findings;
  if (auto finding = swallowed_error(clean, faulted)) findings.push_back(std::move(*finding));
  // A release that a log lacks is not one that the program left out.
  if (faulted.log.met_sticky_fault() || !faulted.is_wholly_recorded) return findings;
  if (auto finding = stale_error(clean.run.log, faulted)) findings.push_back(std::move(*finding));
  if (!fails_a_wait_afterwards(plan))
    std::ranges::move(leaks_in(clean.run.log, faulted), std::back_inserter(findings));
  std::ranges::move(missing_pops_in(clean.run.log, faulted), std::back_inserter(findings));
  return findings;
}

}  // namespace misfire::detail
