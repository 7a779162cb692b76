#include <misfire/detail/result_words.h>
#include <misfire/detail/run_log.h>
#include <misfire/detail/runtime_entries.h>

#include <algorithm>

namespace misfire::detail {
namespace {

constexpr std::size_t kCallsBefore = 24;
constexpr std::size_t kCallsAfter = 8;
/// A rule without `when=` can fire any number of times.
constexpr std::size_t kFaultsKept = 4;

}  // namespace

Finding::Step step_at(const Site& site, std::string_view role, std::string_view call, std::string detail) {
  return {std::string{role}, std::string{call}, site.innermost(),
          std::move(detail), site.callers(),    site.via};
}

std::uint32_t RunLog::add_process(std::string name, std::optional<int> status) {
  const auto number = static_cast<std::uint32_t>(processes_.size());
  process_by_name_.try_emplace(name, number);
  processes_.push_back({std::move(name), status});
  // The calls of another process did not lead to whatever this one does.
  last_calls_.clear();
  wanted_after_fault_ = 0;
  return number;
}

RunLog::SiteId RunLog::add_site(Site site) {
  const auto [known, is_new] = site_by_id_.try_emplace(site.id, static_cast<SiteId>(sites_.size()));
  if (is_new) sites_.push_back(std::move(site));
  return known->second;
}

void RunLog::add(const CallEvent& event, SiteId site) {
  if (processes_.empty()) add_process({}, std::nullopt);
  if (++call_count_ == 1) first_call_ = {1, event.began};
  const auto [place, is_new] =
      calls_by_place_.try_emplace({site, event.process, info(event.entry).name}, calls_.size());
  if (is_new) calls_.push_back({event.entry, site, event.process, call_count_});
  const std::size_t index = place->second;

  Process& process = processes_[event.process];
  if (process.counts_by_name.empty()) process.first_thread = event.thread;
  is_threaded_ |= process.first_thread != event.thread;
  apis_.insert(api_of(event.entry));
  met_sticky_fault_ |= is_sticky(event.result) || is_sticky(event.injected);
  count(event, calls_[index]);
  track_push(event, index);
  track_aftermath(event, index, track_object(event, index));
  track_echo(event, index);
  remember({event, index});
}

void RunLog::add_open_call(std::uint32_t thread, Entry entry, SiteId site_id) {
  open_calls_.push_back(
      step_at(site(site_id), "stuck in", info(entry).name, "on thread " + std::to_string(thread)));
}

void RunLog::track_echo(const CallEvent& event, std::size_t calls) {
  if (event.injected != CUDA_SUCCESS) {
    last_fault_at_ = call_count_;
    echo_.reset();
  } else if (const CallEvent* fault = last_fault();
             fault != nullptr && !echo_ && reads_last_error(event.entry) && event.result == fault->result &&
             event.thread == fault->thread && event.process == fault->process) {
    echo_ = {calls, last_fault_at_, call_count_};
  }
}

const RunLog::Calls* RunLog::find(const RunLog& other, const Calls& theirs) const {
  const auto site = site_by_id_.find(other.site(theirs.site).id);
  const auto process = process_by_name_.find(other.processes_[theirs.process].name);
  if (site == site_by_id_.end() || process == process_by_name_.end()) return nullptr;
  const auto found = calls_by_place_.find({site->second, process->second, info(theirs.entry).name});
  return found == calls_by_place_.end() ? nullptr : &calls_[found->second];
}

Finding::Step RunLog::step_for(const Calls& calls, std::string_view role) const {
  return step_at(site(calls.site), role, info(calls.entry).name);
}

void RunLog::count(const CallEvent& event, Calls& calls) {
  const Occurrence occurrence{++processes_[event.process].counts_by_name[info(event.entry).name],
                              ++calls.count,
                              {call_count_, event.began}};
  if (is_sticky(event.result)) ++calls.fatal_count;
  if (event.injected != CUDA_SUCCESS) {
    if (faults_.empty()) std::ranges::for_each(calls_, [](Calls& each) { each.occurrences.clear(); });
    return;
  }
  // A call that fails by itself is one that the program expects to fail.
  if (event.result != CUDA_SUCCESS && event.result != CUDA_ERROR_NOT_READY) return;
  if (calls.occurrences.size() > per_site_) calls.occurrences.pop_back();
  calls.occurrences.push_back(occurrence);
}

const RunLog::Created* RunLog::track_object(const CallEvent& event, std::size_t calls) {
  const EntryFacts& facts = facts_of(event.entry);
  if (facts.role == ObjectRole::none) return nullptr;
  const ObjectKey key{event.process, facts.object, event.object};
  if (facts.role == ObjectRole::creates) {
    if (event.result != CUDA_SUCCESS || (event.object == 0 && !is_context(facts.object))) return nullptr;
    if (facts.may_return_existing && live_.contains(key)) return nullptr;
    std::vector<Created>& created = calls_[calls].created;
    live_.emplace(key, Origin{calls, created.size()});
    created.push_back({.bytes = event.bytes,
                       .thread = event.thread,
                       .created_at = call_count_,
                       .after_fault = !faults_.empty()});
    return nullptr;
  }
  const auto [first, end] = live_.equal_range(key);
  if (first == end) return nullptr;
  const auto latest = std::prev(end);
  Created& object = calls_[latest->second.first].created[latest->second.second];
  object.released_at = call_count_;
  live_.erase(latest);
  return &object;
}

void RunLog::track_push(const CallEvent& event, std::size_t calls) {
  const StackEffect effect = facts_of(event.entry).stack_effect;
  if (effect == StackEffect::push && event.result == CUDA_SUCCESS) {
    pushes_[{event.process, event.thread}].push_back(calls);
    calls_[calls].open_pushes.insert(event.thread);
  } else if (effect == StackEffect::pop) {
    std::vector<std::size_t>& open = pushes_[{event.process, event.thread}];
    if (open.empty()) return;
    std::multiset<std::uint32_t>& threads = calls_[open.back()].open_pushes;
    threads.erase(threads.find(event.thread));
    open.pop_back();
  }
}

void RunLog::track_aftermath(const CallEvent& event, std::size_t calls, const Created* released) {
  if (event.injected != CUDA_SUCCESS) return aftermaths_.clear();
  if (faults_.empty() || event.process != last_fault()->process || site(calls_[calls].site).is_exiting)
    return;
  const EntryFacts& facts = facts_of(event.entry);
  Aftermath& aftermath = aftermaths_[event.thread];
  aftermath.went_on |= event.result == CUDA_SUCCESS && !facts.describes_error;
  if (is_context(facts.object)) return;
  if (facts.role != ObjectRole::none || info(event.entry).queues_work) aftermath.acted_at.insert(calls);
  if (released != nullptr &&
      (aftermath.oldest_released == 0 || released->created_at < aftermath.oldest_released)) {
    aftermath.oldest_released = released->created_at;
  }
}

RunLog::Aftermath RunLog::aftermath_of(std::uint32_t thread) const {
  const auto found = aftermaths_.find(thread);
  return found == aftermaths_.end() ? Aftermath{} : found->second;
}

void RunLog::remember(const LoggedCall& call) {
  last_calls_.push_back(call);
  if (last_calls_.size() > kCallsBefore) last_calls_.pop_front();
  if (call.event.injected != CUDA_SUCCESS) {
    if (faults_.size() == kFaultsKept) faults_.pop_back();
    faults_.push_back(call);
    around_fault_ = last_calls_;
    wanted_after_fault_ = kCallsAfter;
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
    if (owner == process && is_busy) calls_[origin.first].created[origin.second].excused = true;
  }
}

void RunLog::add(Finding finding) {
  give_context(finding, Focus::last_calls);
  findings_.push_back(std::move(finding));
}

void RunLog::give_context(Finding& finding, Focus focus) const {
  for (const LoggedCall& fault : faults_) {
    finding.injected_call = info(fault.event.entry).name;
    const std::string_view name = result_name(api_of(fault.event.entry), fault.event.injected);
    const std::string code = name.empty() ? std::to_string(fault.event.injected) : std::string{name};
    finding.steps.emplace_back(step_for(calls_[fault.calls], Finding::kInjectedRole)).detail =
        "-> " + code + (fault.event.result == CUDA_SUCCESS ? " when its work ran" : "");
  }
  for (const LoggedCall& call : focus == Focus::last_fault ? around_fault_ : last_calls_) {
    const CallEvent& event = call.event;
    finding.timeline.push_back({std::string{info(event.entry).name},
                                site(calls_[call.calls].site).innermost(),
                                event.has_stream ? std::optional{event.stream} : std::nullopt, event.result,
                                event.injected != CUDA_SUCCESS});
  }
}

std::optional<Finding::Step> RunLog::last_call(std::string_view role) const {
  if (last_calls_.empty()) return std::nullopt;
  return step_for(calls_[last_calls_.back().calls], role);
}

std::optional<Finding::Step> RunLog::looping_call() const {
  if (calls_.empty()) return std::nullopt;
  return step_for(*std::ranges::max_element(calls_, {}, &Calls::fatal_count), "repeated");
}

}  // namespace misfire::detail
