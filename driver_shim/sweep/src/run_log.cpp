#include <misfire/detail/run_log.h>
#include <misfire/result_code.h>

#include <algorithm>

namespace misfire::detail {
namespace {

constexpr std::size_t kCallsBefore = 24;
constexpr std::size_t kCallsAfter = 8;
/// A rule without `when=` can fire any number of times.
constexpr std::size_t kFaultsKept = 4;

}  // namespace

void RunLog::add(const CallEvent& event, std::string_view site) {
  const std::size_t index = site_index(event.entry, site);
  ++calls_;
  is_threaded_ |= first_threads_.try_emplace(event.process, event.thread).first->second != event.thread;
  met_sticky_fault_ |= is_sticky(event.result) || is_sticky(event.injected);
  count(event, index);
  track_object(event, index);
  track_push(event, index);
  went_on_ = event.injected == CUDA_SUCCESS &&
             (went_on_ || (event.result == CUDA_SUCCESS && !facts_of(event.entry).describes_error));
  remember({event, index});
}

std::size_t RunLog::site_index(Entry entry, std::string_view site) {
  auto& known = site_by_call_[info(entry).name];
  if (const auto found = known.find(site); found != known.end()) return found->second;
  sites_.push_back({entry, std::string{site}});
  return known.emplace(site, sites_.size() - 1).first->second;
}

const RunLog::Site* RunLog::find(Entry entry, std::string_view site) const {
  const auto known = site_by_call_.find(info(entry).name);
  if (known == site_by_call_.end()) return nullptr;
  const auto found = known->second.find(site);
  return found == known->second.end() ? nullptr : &sites_[found->second];
}

void RunLog::count(const CallEvent& event, std::size_t site) {
  const Occurrence occurrence{++name_counts_[{event.process, info(event.entry).name}],
                              ++site_counts_[{event.process, site}]};
  ++sites_[site].calls;
  if (event.injected != CUDA_SUCCESS) {
    if (faults_.empty()) std::ranges::for_each(sites_, [](Site& each) { each.occurrences.clear(); });
    return;
  }
  // A call that fails by itself is one that the program expects to fail.
  if (event.result != CUDA_SUCCESS && event.result != CUDA_ERROR_NOT_READY) return;
  std::vector<Occurrence>& kept = sites_[site].occurrences;
  if (kept.size() > per_site_) kept.pop_back();
  kept.push_back(occurrence);
}

void RunLog::track_object(const CallEvent& event, std::size_t site) {
  const EntryFacts& facts = facts_of(event.entry);
  if (facts.role == ObjectRole::none) return;
  const ObjectKey key{event.process, facts.object, event.object};
  if (facts.role == ObjectRole::creates) {
    if (event.result != CUDA_SUCCESS || (event.object == 0 && !is_context(facts.object))) return;
    if (facts.may_return_existing && live_.contains(key)) return;
    std::vector<Created>& created = sites_[site].created;
    live_.emplace(key, Origin{site, created.size()});
    created.push_back({.bytes = event.bytes, .after_fault = !faults_.empty()});
    return;
  }
  const auto [first, end] = live_.equal_range(key);
  if (first == end) return;
  const auto latest = std::prev(end);
  sites_[latest->second.first].created[latest->second.second].released = true;
  live_.erase(latest);
  went_on_releasing_ |= !is_context(facts.object);
}

void RunLog::track_push(const CallEvent& event, std::size_t site) {
  const StackEffect effect = facts_of(event.entry).stack_effect;
  if (effect == StackEffect::push && event.result == CUDA_SUCCESS) {
    pushes_[{event.process, event.thread}].push_back(site);
    ++sites_[site].open_pushes;
  } else if (effect == StackEffect::pop) {
    std::vector<std::size_t>& open = pushes_[{event.process, event.thread}];
    if (open.empty()) return;
    --sites_[open.back()].open_pushes;
    open.pop_back();
  }
}

void RunLog::remember(const LoggedCall& call) {
  last_calls_.push_back(call);
  if (last_calls_.size() > kCallsBefore) last_calls_.pop_front();
  if (call.event.injected != CUDA_SUCCESS) {
    if (faults_.size() == kFaultsKept) faults_.pop_back();
    faults_.push_back(call);
    around_fault_ = last_calls_;
    wanted_after_fault_ = kCallsAfter;
    went_on_releasing_ = false;
  } else if (wanted_after_fault_ > 0) {
    around_fault_.push_back(call);
    --wanted_after_fault_;
  }
}

void RunLog::excuse(std::uint32_t process, const BusyObjects& busy) {
  const std::set<std::uint64_t> objects =
      busy ? std::set(busy->begin(), busy->end()) : std::set<std::uint64_t>{};
  for (const auto& [key, origin] : live_) {
    const auto& [owner, kind, object] = key;
    // Whoever keeps a buffer has to keep its context too.
    const bool is_busy = !busy || objects.contains(object) || (is_context(kind) && !objects.empty());
    if (owner == process && is_busy) sites_[origin.first].created[origin.second].excused = true;
  }
}

void RunLog::add(Finding finding) {
  give_context(finding, Focus::last_calls);
  findings_.push_back(std::move(finding));
}

void RunLog::give_context(Finding& finding, Focus focus) const {
  for (const LoggedCall& fault : faults_) {
    finding.injected_call = info(fault.event.entry).name;
    const std::string_view name = result_name(fault.event.injected);
    const std::string code = name.empty() ? std::to_string(fault.event.injected) : std::string{name};
    finding.steps.push_back(
        {std::string{Finding::kInjectedRole}, finding.injected_call, sites_[fault.site].name,
         "-> " + code + (fault.event.result == CUDA_SUCCESS ? " when its work ran" : "")});
  }
  for (const LoggedCall& call : focus == Focus::last_fault ? around_fault_ : last_calls_) {
    const CallEvent& event = call.event;
    finding.timeline.push_back({std::string{info(event.entry).name}, sites_[call.site].name,
                                event.has_stream ? std::optional{event.stream} : std::nullopt, event.result,
                                event.injected != CUDA_SUCCESS});
  }
}

std::optional<Finding::Step> RunLog::last_call(std::string role) const {
  if (last_calls_.empty()) return std::nullopt;
  const LoggedCall& call = last_calls_.back();
  return Finding::Step{std::move(role), std::string{info(call.event.entry).name}, sites_[call.site].name};
}

}  // namespace misfire::detail
