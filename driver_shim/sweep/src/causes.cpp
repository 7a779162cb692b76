#include <misfire/detail/causes.h>
#include <misfire/detail/entry_facts.h>
#include <misfire/detail/runtime_entries.h>
#include <misfire/detail/shared_messages.h>

#include <algorithm>
#include <map>
#include <set>

namespace misfire::detail {
namespace {

/// A call and the innermost frames of its stack.
using Path = std::vector<std::string>;

template <class StepOrRun>
Path path_of(const StepOrRun& at) {
  Path path{at.call, at.site};
  path.insert(path.end(), at.callers.begin(), at.callers.end());
  return path;
}

std::string text_of(const Path& path) {
  std::string text = "\n";
  for (const std::string& part : path) text.append(part).push_back('\t');
  return text;
}

bool changes_current_context(const std::string& call) {
  const EntryInfo* entry = find_call(call);
  return entry != nullptr && facts_of(entry->entry).stack_effect != StackEffect::none;
}

/// Whether the mistake is to have ignored the last fault, wherever that came to show.
bool is_unchecked_fault(const Finding& finding) {
  const Finding::Step* fault = last_fault_of(finding);
  if (fault == nullptr) return false;
  const bool is_about_context =
      finding.kind == FindingKind::no_context ||
      (finding.kind == FindingKind::context_stack && finding.message != kMissingPop);
  return finding.kind == FindingKind::swallowed_error ||
         (is_about_context && changes_current_context(fault->call));
}

/// Leaves out the callers that the step has in common with another: the mistake lies below those.
Path path_within(const Finding::Step& step, const std::vector<const Finding::Step*>& steps) {
  const auto is_shared = [&](const std::string& frame) {
    return std::ranges::any_of(steps, [&](const Finding::Step* other) {
      return other != &step && std::ranges::find(other->callers, frame) != other->callers.end();
    });
  };
  Path path = path_of(step);
  path.erase(std::find_if(path.begin() + 2, path.end(), is_shared), path.end());
  return path;
}

/// The shortest start of a finding's path through which no caller reported its fault.
class Helpers {
 public:
  explicit Helpers(const std::vector<SweepRun>& runs) {
    std::set<std::pair<std::string_view, Path>> gone_wrong;
    for (const SweepRun& run : runs) {
      fault_by_plan_[run.plan] = run.fault;
      if (run.outcome == SweepRun::Outcome::finding) gone_wrong.emplace(run.fault, path_of(run));
    }
    for (const SweepRun& run : runs) {
      Path path = path_of(run);
      if (run.outcome != SweepRun::Outcome::reported || gone_wrong.contains({run.fault, path})) continue;
      for (; path.size() >= 2; path.pop_back()) reported_.emplace(run.fault, path);
    }
  }

  [[nodiscard]] Path helper_of(const Finding& finding) const {
    Path whole = path_of(*last_fault_of(finding));
    const auto run =
        finding.seen_with.empty() ? fault_by_plan_.end() : fault_by_plan_.find(finding.seen_with.front());
    if (run == fault_by_plan_.end()) return whole;
    Path path(whole.begin(), whole.begin() + 2);
    while (path.size() < whole.size() && reported_.contains({run->second, path}))
      path.push_back(whole[path.size()]);
    return path;
  }

 private:
  std::map<std::string_view, std::string_view> fault_by_plan_;
  std::set<std::pair<std::string_view, Path>> reported_;
};

}  // namespace

bool is_read_after_lost_write(const Finding& finding) {
  const Finding::Step* fault = last_fault_of(finding);
  const EntryInfo* failed = fault != nullptr ? find_call(fault->call) : nullptr;
  return finding.kind == FindingKind::uninitialized_read && failed != nullptr && failed->queues_work;
}

bool is_early_use(const Finding& finding) noexcept {
  return std::ranges::count(finding.steps, kByTheHost, &Finding::Step::call) != 0;
}

bool is_own_step(const Finding::Step& step) noexcept {
  return step.role != Finding::kInjectedRole && step.role != Finding::kLikewiseRole;
}

const Finding::Step* last_fault_of(const Finding& finding) noexcept {
  const auto found =
      std::find_if(finding.steps.rbegin(), finding.steps.rend(),
                   [](const Finding::Step& step) { return step.role == Finding::kInjectedRole; });
  return found == finding.steps.rend() ? nullptr : &*found;
}

std::string cause_of(const Finding& finding) {
  const Finding::Step* fault = last_fault_of(finding);
  if (is_unchecked_fault(finding)) return "unchecked" + text_of(path_of(*fault));

  std::string cause{to_string(finding.kind)};
  std::vector<const Finding::Step*> steps;
  for (const Finding::Step& step : finding.steps) {
    if (is_own_step(step)) steps.push_back(&step);
  }
  if (steps.empty()) return fault != nullptr ? cause + text_of(path_of(*fault)) : cause;
  // However the program got there, it has one place at which it dies or spins.
  if (finding.kind == FindingKind::crash || finding.kind == FindingKind::hang) {
    return cause + text_of({steps.back()->call, steps.back()->site});
  }
  const std::size_t own_steps = steps.size();
  // Other kinds can show with no fault too, and must then have the same cause.
  if (fault != nullptr && (finding.kind == FindingKind::leak || finding.message == kMissingPop))
    steps.push_back(fault);
  for (std::size_t index = 0; index < own_steps; ++index) cause += text_of(path_within(*steps[index], steps));
  return cause;
}

void absorb(Finding& kept, const Finding& other) {
  kept.runs += other.runs;
  kept.seen_with.insert(kept.seen_with.end(), other.seen_with.begin(), other.seen_with.end());
}

void group_by_helper(std::vector<Finding>& findings, const std::vector<SweepRun>& runs) {
  constexpr std::ptrdiff_t kMostOtherCallers = 4;
  const Helpers helpers{runs};
  std::map<std::pair<bool, Path>, std::size_t> kept_for;
  std::vector<Finding> grouped;
  for (Finding& finding : findings) {
    const bool is_read = is_read_after_lost_write(finding);
    const std::size_t index =
        is_read || is_unchecked_fault(finding)
            ? kept_for.try_emplace({is_read, helpers.helper_of(finding)}, grouped.size()).first->second
            : grouped.size();
    if (index == grouped.size()) {
      grouped.push_back(std::move(finding));
      continue;
    }
    Finding& kept = grouped[index];
    absorb(kept, finding);
    const Finding::Step& fault = *last_fault_of(finding);
    const bool is_shown = std::ranges::any_of(
        kept.steps, [&](const Finding::Step& step) { return path_of(step) == path_of(fault); });
    if (!is_shown &&
        std::ranges::count(kept.steps, Finding::kLikewiseRole, &Finding::Step::role) < kMostOtherCallers) {
      kept.steps.emplace_back(fault).role = Finding::kLikewiseRole;
    }
  }
  findings = std::move(grouped);
}

}  // namespace misfire::detail
