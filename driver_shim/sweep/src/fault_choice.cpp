#include "fault_choice.h"

#include <misfire/detail/result_words.h>
#include <misfire/detail/runtime_entries.h>
#include <misfire/detail/text.h>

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

std::vector<PlannedFault> faults_at(const RunLog& log, const RunLog::Calls& calls, bool every_effect) {
  const std::string process = log.processes().size() > 1 ? log.processes()[calls.process].name : "";
  std::vector<PlannedFault> faults;
  for (const RunLog::Occurrence& occurrence : calls.occurrences) {
    for (const auto& [code, effect] : ways_to_fail(info(calls.entry), every_effect)) {
      faults.push_back({calls.entry, log.site(calls.site), process, occurrence, code, effect});
    }
  }
  return faults;
}

}  // namespace

Rule PlannedFault::rule(Counting counting) const {
  if (given) return *given;
  Rule rule = Rule{entry}.error(code).effect(effect);
  if (!process.empty()) rule = rule.process(process);
  return counting == Counting::by_site ? rule.site(site.id).when(occurrence.of_site)
                                       : rule.when(occurrence.of_name);
}

std::string PlannedFault::label() const {
  if (given) return "as given";
  const std::string name = short_result_name(api_of(entry), code);
  return effect == Effect::before ? name : name + ", " + std::string{to_string(effect)};
}

std::vector<PlannedFault> first_faults(const RunLog& clean, const SweepSettings& settings) {
  std::vector<PlannedFault> faults;
  for (const RunLog::Calls& calls : clean.calls()) {
    // A site's faults go to the shards in turn, from one that the site decides. The high bits are the better
    // mixed.
    std::uint64_t turn =
        text::stable_hash(clean.site(calls.site).id, text::stable_hash(info(calls.entry).name)) >> 32;
    for (PlannedFault& fault : faults_at(clean, calls, settings.every_effect)) {
      if (turn++ % settings.shards == settings.shard) faults.push_back(std::move(fault));
    }
  }
  return faults;
}

std::vector<PlannedFault> given_faults(const std::vector<Rule>& rules) {
  const std::span<const EntryInfo> entries = entries_of_both_apis();
  std::vector<PlannedFault> faults;
  for (const Rule& rule : rules) {
    const auto covered =
        std::ranges::find_if(entries, [&](const EntryInfo& entry) { return rule.covers(entry.entry); });
    faults.push_back({.entry = covered == entries.end() ? Entry{} : covered->entry, .given = rule});
  }
  return faults;
}

std::vector<PlannedFault> further_faults(const RunLog& clean, const Run& faulted,
                                         const SweepSettings& settings) {
  std::vector<PlannedFault> faults;
  for (const RunLog::Calls& calls : faulted.log.calls()) {
    // A run that went on to succeed did mostly what the clean one did. Its clean-up is what it did besides.
    const RunLog::Calls* usual = clean.find(faulted.log, calls);
    const bool is_clean_up =
        faulted.ending == Run::Ending::failed || usual == nullptr || calls.count > usual->count;
    // On a dead device the other calls fail as it is.
    const bool can_fire = !faulted.log.met_sticky_fault() || info(calls.entry).survives_fault;
    if (!is_clean_up || !can_fire) continue;
    std::ranges::move(faults_at(faulted.log, calls, settings.every_effect), std::back_inserter(faults));
  }
  return faults;
}

}  // namespace misfire::detail
