#include "judge.h"

#include <misfire/detail/missing_pop.h>

#include <algorithm>

namespace misfire::detail {
namespace {

std::optional<Finding> abnormal_end(const Run& run) {
  if (run.ending == Run::Ending::succeeded || run.ending == Run::Ending::failed) return std::nullopt;
  const bool looped = run.ending == Run::Ending::looped;
  Finding finding{
      run.ending == Run::Ending::crashed ? FindingKind::crash : FindingKind::hang,
      looped ? "the program kept calling the driver after a fatal error" : "the program " + run.how};
  if (auto step = run.log.last_call(looped ? "repeated" : "last call"))
    finding.steps.push_back(std::move(*step));
  run.log.give_context(finding, RunLog::Focus::last_calls);
  return finding;
}

std::optional<Finding> swallowed_error(const Run& clean, const Run& faulted) {
  if (faulted.ending != Run::Ending::succeeded) return std::nullopt;
  std::string names;
  for (const auto& [name, digest] : clean.outputs) {
    const auto found = faulted.outputs.find(name);
    if (found == faulted.outputs.end() || found->second != digest)
      names += (names.empty() ? "" : " and ") + name;
  }
  if (names.empty()) return std::nullopt;
  Finding finding{FindingKind::swallowed_error, "the program " + faulted.how + " with different " + names};
  faulted.log.give_context(finding, RunLog::Focus::last_fault);
  return finding;
}

/// Such a wait completes the work, so the driver cannot say what the program has to take for pending.
bool fails_a_wait_afterwards(const Plan& plan) {
  return std::ranges::any_of(plan.rules, [](const Rule& rule) {
    return rule.terms().effect == Effect::after &&
           std::ranges::any_of(all_entries(), [&](const EntryInfo& entry) {
             return entry.observes_work && rule.covers(entry.entry);
           });
  });
}

void add_leaks(const Run& clean, const Run& faulted, std::vector<Finding>& findings) {
  for (const RunLog::Site& site : faulted.log.sites()) {
    const RunLog::Site* usual = clean.log.find(site.entry, site.name);
    if (usual == nullptr || usual->created.empty()) continue;
    const bool all_released = std::ranges::all_of(usual->created, &RunLog::Created::released);
    for (std::size_t index = 0; index < site.created.size(); ++index) {
      const RunLog::Created& object = site.created[index];
      // After the fault the two runs part ways, and an object's number no longer says which one it is.
      const bool was_released = object.after_fault || index >= usual->created.size()
                                    ? all_released
                                    : usual->created[index].released;
      if (object.released || object.excused || !was_released) continue;

      const std::string noun{noun_of(facts_of(site.entry).object)};
      Finding finding{FindingKind::leak,
                      "the program went on without releasing " +
                          (object.bytes == 0 ? noun : std::to_string(object.bytes) + " bytes of " + noun),
                      {{"created", std::string{info(site.entry).name}, site.name}}};
      faulted.log.give_context(finding, RunLog::Focus::last_fault);
      findings.push_back(std::move(finding));
      break;
    }
  }
}

void add_missing_pops(const Run& clean, const Run& faulted, std::vector<Finding>& findings) {
  for (const RunLog::Site& site : faulted.log.sites()) {
    const RunLog::Site* usual = clean.log.find(site.entry, site.name);
    if (usual == nullptr || site.open_pushes <= usual->open_pushes) continue;
    Finding finding{FindingKind::context_stack,
                    std::string{detail::kMissingPop},
                    {{"pushed", std::string{info(site.entry).name}, site.name}}};
    faulted.log.give_context(finding, RunLog::Focus::last_fault);
    findings.push_back(std::move(finding));
  }
}

}  // namespace

std::vector<Finding> findings_in(const Run& run) {
  std::vector<Finding> findings = run.log.findings();
  if (auto finding = abnormal_end(run)) findings.push_back(std::move(*finding));
  return findings;
}

std::vector<Finding> judge(const Run& clean, const Run& faulted, const Plan& plan) {
  std::vector<Finding> findings = findings_in(faulted);
  if (faulted.log.faults() == 0) return findings;
  if (auto finding = swallowed_error(clean, faulted)) findings.push_back(std::move(*finding));
  const bool ended_by_itself =
      faulted.ending == Run::Ending::succeeded || faulted.ending == Run::Ending::failed;
  if (!ended_by_itself || faulted.log.met_sticky_fault()) return findings;
  if (faulted.log.went_on_releasing() && !fails_a_wait_afterwards(plan)) add_leaks(clean, faulted, findings);
  if (faulted.log.went_on() || faulted.ending == Run::Ending::succeeded)
    add_missing_pops(clean, faulted, findings);
  return findings;
}

std::string cause_of(const Finding& finding) {
  std::string own;
  std::string last_fault;
  for (const Finding::Step& step : finding.steps) {
    const std::string place = '\n' + step.call + ' ' + step.site;
    if (step.role == Finding::kInjectedRole) {
      last_fault = place;
    } else {
      own += place;
    }
  }
  return std::string{to_string(finding.kind)} + (own.empty() ? last_fault : own);
}

}  // namespace misfire::detail
