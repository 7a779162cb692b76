#include "leaks.h"

#include <misfire/detail/shared_messages.h>

#include <algorithm>

namespace misfire::detail {
namespace {

bool has_succeeded(const Run& faulted) {
  const std::optional<int> status = faulted.log.processes()[faulted.log.last_fault()->process].status;
  return status ? *status == 0 : faulted.ending == Run::Ending::succeeded;
}

/// Whether the fault came when the program had no work left to queue or to wait for.
bool is_in_teardown(const RunLog& clean, const RunLog& faulted) {
  return !info(faulted.last_fault()->entry).observes_work &&
         std::ranges::none_of(clean.calls(), [&](const RunLog::Calls& calls) {
           return info(calls.entry).queues_work && !calls.occurrences.empty() &&
                  calls.occurrences.back().moment.call >= faulted.last_fault_at();
         });
}

/// How far the program got after its last fault. To stop at an error and leave the rest to exit is no
/// mistake, so an object is lost only if the program went past the point of releasing it.
class Progression {
 public:
  Progression(const RunLog& clean, const Run& faulted)
      : thread_{faulted.log.last_fault()->thread}, has_left_span_{faulted.has_left_span} {
    const RunLog& log = faulted.log;
    // Unless the process came to its proper end, other threads may have been anywhere when this one ended it.
    has_ended_properly_ = has_succeeded(faulted) || !faulted.ends_process;
    add(clean, log, log.aftermath_of(thread_));
    if (has_ended_properly_)
      add(clean, log, log.aftermath_of(log.processes()[log.last_fault()->process].first_thread));
    if (!faulted.ends_process) has_cleaned_up_ = oldest_released_ != kNever;
    // A usual teardown goes in any order, so one that stops halfway has passed only what it usually has by
    // then.
    is_undoing_ |= has_ended_properly_ || !is_in_teardown(clean, log);
  }

  /// `usually_released_at` is by the clean run's clock.
  [[nodiscard]] bool went_past(const RunLog::Created& object, std::uint64_t usually_released_at) const {
    if (has_left_span_) return true;
    if (oldest_released_ == kNever || (object.thread != thread_ && !has_ended_properly_)) return false;
    // Undoing goes from the newest object to the oldest, and what is older still may be a caller's.
    return (has_ended_properly_ && has_cleaned_up_) ||
           (is_undoing_ && oldest_released_ < object.created_at) || latest_usual_act_ > usually_released_at;
  }

 private:
  static constexpr std::uint64_t kNever = UINT64_MAX;

  void add(const RunLog& clean, const RunLog& log, const RunLog::Aftermath& aftermath) {
    if (aftermath.oldest_released != 0)
      oldest_released_ = std::min(oldest_released_, aftermath.oldest_released);
    for (const std::size_t index : aftermath.acted_at) {
      const RunLog::Calls* usual = clean.find(log, log.calls()[index]);
      is_undoing_ |= usual == nullptr;
      if (usual == nullptr) continue;
      latest_usual_act_ = std::max(latest_usual_act_, usual->first_at);
      has_cleaned_up_ |= facts_of(usual->entry).role == ObjectRole::releases;
    }
  }

  std::uint32_t thread_;
  bool has_left_span_;
  bool has_ended_properly_ = false;
  /// Whether it reached releases that the clean run makes too.
  bool has_cleaned_up_ = false;
  bool is_undoing_ = false;
  std::uint64_t oldest_released_ = kNever;
  std::uint64_t latest_usual_act_ = 0;
};

/// When the clean run had released all that these calls created, or 0 if it never had.
std::uint64_t all_released_at(const RunLog::Calls& usual) {
  std::uint64_t latest = 0;
  for (const RunLog::Created& object : usual.created) {
    if (object.released_at == 0) return 0;
    latest = std::max(latest, object.released_at);
  }
  return latest;
}

std::string object_text(const RunLog::Calls& calls, const RunLog::Created& object) {
  const std::string noun{noun_of(facts_of(calls.entry).object)};
  return object.bytes == 0 ? noun : std::to_string(object.bytes) + " bytes of " + noun;
}

Finding finding_at(const Run& faulted, FindingKind kind, std::string message, Finding::Step step) {
  Finding finding{kind, std::move(message), {std::move(step)}};
  faulted.log.give_context(finding, RunLog::Focus::last_fault);
  return finding;
}

}  // namespace

std::vector<Finding> unreleased_in(const RunLog& log) {
  const auto is_left = [](const RunLog::Created& object) {
    return object.released_at == 0 && !object.excused;
  };
  std::vector<Finding> findings;
  for (const RunLog::Calls& calls : log.calls()) {
    const auto first = std::ranges::find_if(calls.created, is_left);
    if (first == calls.created.end()) continue;
    const auto more = std::count_if(first + 1, calls.created.end(), is_left);
    findings.push_back({FindingKind::leak,
                        "the program ended without releasing " + object_text(calls, *first) +
                            (more == 0 ? "" : ", and " + std::to_string(more) + " more from the same site"),
                        {log.step_for(calls, "created")}});
  }
  return findings;
}

std::vector<Finding> leaks_in(const RunLog& clean, const Run& faulted) {
  const RunLog& log = faulted.log;
  const Progression progression{clean, faulted};
  std::vector<Finding> findings;
  for (const RunLog::Calls& calls : log.calls()) {
    const RunLog::Calls* usual = clean.find(log, calls);
    if (usual == nullptr || calls.process != log.last_fault()->process) continue;
    const std::uint64_t all_released = all_released_at(*usual);
    for (std::size_t index = 0; index < calls.created.size(); ++index) {
      const RunLog::Created& object = calls.created[index];
      // After the fault the two runs part ways, and an object's number no longer says which one it is. Nor
      // does it if threads take turns.
      const bool is_known = !object.after_fault && !log.is_threaded() && index < usual->created.size();
      const std::uint64_t usually_released_at = is_known ? usual->created[index].released_at : all_released;
      if (object.released_at != 0 || object.excused || usually_released_at == 0) continue;
      if (!progression.went_past(object, usually_released_at)) continue;
      findings.push_back(finding_at(faulted, FindingKind::leak,
                                    "the program went on without releasing " + object_text(calls, object),
                                    log.step_for(calls, "created")));
      break;
    }
  }
  return findings;
}

std::vector<Finding> missing_pops_in(const RunLog& clean, const Run& faulted) {
  const RunLog& log = faulted.log;
  const CallEvent& fault = *log.last_fault();
  if (!log.aftermath_of(fault.thread).went_on && !has_succeeded(faulted)) return {};
  std::vector<Finding> findings;
  for (const RunLog::Calls& calls : log.calls()) {
    const RunLog::Calls* usual = clean.find(log, calls);
    if (usual == nullptr || calls.process != fault.process) continue;
    if (calls.open_pushes.count(fault.thread) <= usual->open_pushes.size()) continue;
    findings.push_back(finding_at(faulted, FindingKind::context_stack, std::string{kMissingPop},
                                  log.step_for(calls, "pushed")));
  }
  return findings;
}

}  // namespace misfire::detail
