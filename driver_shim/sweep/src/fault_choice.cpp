#include "fault_choice.h"

#include <misfire/detail/glob.h>
#include <misfire/detail/text.h>
#include <misfire/result_code.h>

#include <algorithm>

namespace misfire::detail {
namespace {

std::vector<std::pair<CUresult, Effect>> ways_to_fail(const EntryInfo& entry, bool every_effect) {
  if (facts_of(entry.entry).is_infallible) return {};
  std::vector<std::pair<CUresult, Effect>> ways{{entry.errors.front(), Effect::before}};
  if (every_effect) ways.emplace_back(entry.errors.front(), Effect::after);
  if (entry.queues_work && (every_effect || entry.call_class == CallClass::launch)) {
    ways.emplace_back(CUDA_ERROR_ILLEGAL_ADDRESS, Effect::deferred);
  }
  if (entry.observes_work && (entry.call_class == CallClass::wait || entry.call_class == CallClass::query)) {
    ways.emplace_back(CUDA_ERROR_ILLEGAL_ADDRESS, Effect::before);
  }
  return ways;
}

void add_faults_at(const RunLog::Site& site, bool every_effect, std::vector<PlannedFault>& faults) {
  // Several processes may have made the same calls.
  for (const RunLog::Occurrence& occurrence : std::set(site.occurrences.begin(), site.occurrences.end())) {
    for (const auto& [code, effect] : ways_to_fail(info(site.entry), every_effect)) {
      faults.push_back({site.entry, site.name, occurrence, code, effect});
    }
  }
}

/// An address in generated code changes from run to run. A name with glob characters would match too much.
bool can_be_aimed_at(std::string_view site) {
  return !site.empty() && !site.starts_with("0x") && !text::is_glob(site);
}

}  // namespace

Rule PlannedFault::rule(Counting counting) const {
  if (given) return *given;
  const Rule any = Rule{entry}.error(code).effect(effect);
  if (counting == Counting::by_site && can_be_aimed_at(site)) return any.site(site).when(occurrence.of_site);
  return any.when(occurrence.of_name);
}

std::string PlannedFault::label() const {
  if (given) return "as given";
  const std::string name = text::lower(result_name(code).substr(std::string_view{"CUDA_ERROR_"}.size()));
  return effect == Effect::before ? name : name + ", " + std::string{to_string(effect)};
}

std::vector<PlannedFault> first_faults(const RunLog& clean, const SweepSettings& settings) {
  std::vector<PlannedFault> faults;
  for (const RunLog::Site& site : clean.sites()) add_faults_at(site, settings.every_effect, faults);
  return faults;
}

std::vector<PlannedFault> given_faults(const std::vector<Rule>& rules) {
  std::vector<PlannedFault> faults;
  for (const Rule& rule : rules) {
    const auto covered =
        std::ranges::find_if(all_entries(), [&](const EntryInfo& entry) { return rule.covers(entry.entry); });
    faults.push_back({.entry = covered == all_entries().end() ? Entry{} : covered->entry, .given = rule});
  }
  return faults;
}

std::vector<PlannedFault> further_faults(const RunLog& clean, const Run& faulted,
                                         const SweepSettings& settings) {
  std::vector<PlannedFault> faults;
  for (const RunLog::Site& site : faulted.log.sites()) {
    // A run that went on to succeed did mostly what the clean one did. Its clean-up is what it did besides.
    const RunLog::Site* usual = clean.find(site.entry, site.name);
    const bool is_clean_up =
        faulted.ending == Run::Ending::failed || usual == nullptr || site.calls > usual->calls;
    // On a dead device the other calls fail as it is.
    const bool can_fire = !faulted.log.met_sticky_fault() || info(site.entry).survives_fault;
    if (is_clean_up && can_fire) add_faults_at(site, settings.every_effect, faults);
  }
  return faults;
}

}  // namespace misfire::detail
