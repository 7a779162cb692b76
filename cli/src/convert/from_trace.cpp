// Writes the failures of a trace's processes as one plan.
#include "convert/call_order.h"

#include <misfire/detail/quoting.h>
#include <misfire/detail/runtime_entries.h>
#include <misfire/detail/text.h>
#include "convert/conversions.h"
#include "convert/process_failures.h"

#include <algorithm>
#include <list>

namespace misfire::cli {
namespace {

struct TracedProcess {
  CallOrder order;
  ProcessFailures failures;
};

/// A list, since a process's positions point into it.
using TracedProcesses = std::list<TracedProcess>;

class TraceSorter {
 public:
  void add(TracedCall call) {
    TracedProcess*& process = by_id_[call.process];
    if (process == nullptr || process->order.has_had(call.sequence)) process = &processes_.emplace_back();
    process->order.add(std::move(call));
    drain(*process, false);
  }

  [[nodiscard]] TracedProcesses finish(std::vector<std::string>& warnings) && {
    for (TracedProcess& process : processes_) drain(process, true);
    if (!unknown_.empty()) warnings.push_back(unknown_);
    return std::move(processes_);
  }

 private:
  void drain(TracedProcess& process, bool at_end) {
    while (const std::optional<TracedCall> call = process.order.take(at_end)) {
      if (const EntryInfo* entry = detail::find_call(call->name)) {
        process.failures.add(*entry, *call);
      } else if (call->failed() && unknown_.empty()) {
        unknown_ = "line " + std::to_string(call->line) + ": this misfire knows no call " +
                   text::cite(call->name) + "; the failures of unknown calls are left out";
      }
    }
  }

  TracedProcesses processes_;
  std::map<std::uint64_t, TracedProcess*> by_id_;
  std::string unknown_;
};

struct TracedRule {
  Rule rule;
  const FailureRun* run = nullptr;
  bool is_unsteady = false;
  /// The processes that make enough calls for it to fire, and those in which it should.
  std::size_t processes_hit = 0;
  std::size_t processes_failed = 1;
};

using Callers = std::vector<std::pair<const ProcessFailures*, const NamedCalls*>>;

/// A plan that names sites fits only the same build of the program, so it must gain something by them.
bool counts_by_site(const Callers& callers, bool has_unseen_calls) {
  std::set<std::string_view> sites;
  bool is_shared = callers.size() > 1;
  for (const auto& [process, named] : callers) {
    is_shared = is_shared || named->all.is_shared();
    for (const auto& [site, series] : named->by_site) {
      // A bare address is one in generated code, which moves.
      if (!series.runs().empty() && (site.empty() || site.starts_with("0x"))) return false;
      sites.insert(site);
    }
  }
  return has_unseen_calls || (is_shared && sites.size() > 1);
}

/// Two failures far apart read better as two rules.
std::vector<Occurrences> readable_parts(const Occurrences& when) {
  if (when.step == 1 || when.last != when.first + when.step) return {when};
  return {{when.first, when.first}, {when.last, when.last}};
}

/// One series, in each process that has it.
using SeriesByProcess = std::vector<std::pair<const ProcessFailures*, const CallSeries*>>;

void add_rules(std::vector<TracedRule>& rules, const Rule& calls, const SeriesByProcess& everywhere) {
  std::map<std::pair<std::string, bool>, std::size_t> known;
  for (const auto& [process, series] : everywhere) {
    for (const FailureRun& run : series->runs()) {
      for (const Occurrences& when : readable_parts(run.when)) {
        Rule rule = calls.error(run.kind.code).effect(run.kind.effect).when(when.first, when.last, when.step);
        if (process->outlived(run.kind.code)) rule = rule.sticky(false);
        const auto [place, is_new] = known.try_emplace({to_string(rule), run.kind.is_probe}, rules.size());
        if (!is_new) {
          ++rules[place->second].processes_failed;
          continue;
        }
        const auto hit = std::ranges::count_if(
            everywhere, [&](const auto& other) { return other.second->calls() >= when.first; });
        rules.push_back({std::move(rule), &run, series->is_shared(), static_cast<std::size_t>(hit)});
      }
    }
  }
}

/// In the order of the trace.
std::vector<TracedRule> rules_for(const TracedProcesses& processes) {
  std::map<Entry, Callers> by_entry;
  for (const TracedProcess& process : processes) {
    for (const auto& [entry, named] : process.failures.calls())
      by_entry[entry].emplace_back(&process.failures, &named);
  }
  // A rule for a driver call also counts those that the runtime library makes, which the trace lacks.
  const bool uses_runtime = !by_entry.empty() && detail::is_runtime(by_entry.rbegin()->first);
  std::vector<TracedRule> rules;
  for (const auto& [entry, callers] : by_entry) {
    const bool by_site = counts_by_site(callers, uses_runtime && !detail::is_runtime(entry));
    std::map<std::string_view, SeriesByProcess> groups;
    for (const auto& [process, named] : callers) {
      if (!by_site) {
        groups[""].emplace_back(process, &named->all);
        continue;
      }
      for (const auto& [site, series] : named->by_site) groups[site].emplace_back(process, &series);
    }
    for (const auto& [site, group] : groups)
      add_rules(rules, site.empty() ? Rule{entry} : Rule{entry}.site(site), group);
  }
  std::ranges::stable_sort(rules, {}, [](const TracedRule& rule) { return rule.run->line; });
  return rules;
}

/// Programs size their work by these answers. A value that a plan would refuse is left out.
std::string settings_for(const MachineFacts& machine) {
  Plan plan{.device_memory = machine.device_memory};
  if (const std::uint64_t devices = machine.devices.value_or(1); devices != 1 && devices <= kMaxPlanDevices)
    plan.devices = static_cast<int>(devices);
  if (const std::uint64_t version = machine.driver_version.value_or(0);
      version >= 1000 && version < CUDA_VERSION)
    plan.driver_version = static_cast<int>(version);
  return plan == Plan{} ? "" : "\n# What the program was told about its machine.\n" + to_string(plan);
}

std::string as_comment(std::string_view text) {
  std::string comment = "\n";
  for (const std::string_view line : text::lines_of(text)) comment.append("# ").append(line).append("\n");
  return comment;
}

class TracePlan {
 public:
  explicit TracePlan(Conversion& conversion) : conversion_{conversion} {}

  /// False if the plan is full.
  bool add(const TracedRule& traced) {
    const std::string rule = to_string(traced.rule);
    const bool is_explained = rules_ < kMostExplained && traced.run != explained_;
    explained_ = traced.run;
    const std::string text = (is_explained ? as_comment(traced.run->note) : "") + rule + '\n';
    if (rules_ == kMaxPlanRules || !append(text)) return false;
    ++rules_;
    if (traced.is_unsteady && !std::exchange(warned_of_threads_, true)) {
      conversion_.warnings.push_back("several threads make the calls that " + text::printable(rule) +
                                     " counts, so it may pick another of them");
    }
    if (traced.processes_hit > traced.processes_failed && !std::exchange(warned_of_processes_, true)) {
      conversion_.warnings.push_back("every process gets the plan, so " + text::printable(rule) +
                                     " also fires in a process where that call did not fail");
    }
    return true;
  }

  void add_probe(const TracedRule& traced) {
    if (probes_++ == 0) {
      append(
          as_comment("The program's own state brings these on, so the fake needs no rule to do the same.\n"
                     "To force one, take away its '#'."));
    }
    if (probes_ <= kMostExplained) append("# " + text::printable(to_string(traced.rule)) + '\n');
  }

  [[nodiscard]] std::size_t rules() const noexcept { return rules_; }
  [[nodiscard]] std::size_t probes() const noexcept { return probes_; }

 private:
  static constexpr std::size_t kMostExplained = 100;

  bool append(const std::string& text) {
    if (conversion_.text.size() + text.size() > kMaxPlanBytes) return false;
    conversion_.text += text;
    return true;
  }

  Conversion& conversion_;
  const FailureRun* explained_ = nullptr;
  std::size_t rules_ = 0;
  std::size_t probes_ = 0;
  bool warned_of_threads_ = false;
  bool warned_of_processes_ = false;
};

}  // namespace

Conversion plan_from_trace(const std::string& path) {
  TraceSorter sorter;
  TraceSummary summary =
      read_trace(path, [&](TracedCall call, std::string_view /*line*/) { sorter.add(std::move(call)); });
  Conversion conversion{"# The failures in " + text::printable(path) + '\n' + settings_for(summary.machine),
                        std::move(summary.warnings)};
  std::vector<std::string>& warnings = conversion.warnings;
  const TracedProcesses processes = std::move(sorter).finish(warnings);
  const std::vector<TracedRule> rules = rules_for(processes);

  TracePlan plan{conversion};
  const bool fits = std::ranges::all_of(
      rules, [&](const TracedRule& rule) { return rule.run->kind.is_probe || plan.add(rule); });
  for (const TracedRule& rule : rules) {
    if (rule.run->kind.is_probe) plan.add_probe(rule);
  }

  const auto some_process = [&](auto test) { return std::ranges::any_of(processes, test); };
  if (!fits || some_process([](const TracedProcess& process) { return process.failures.overflowed(); })) {
    warnings.emplace_back(
        "the failures are over a plan's limit of 10,000 rules or 1 MiB; the later ones are left out");
  }
  if (plan.rules() == 0) {
    warnings.push_back(path + " has no failures" +
                       (plan.probes() == 0 ? "" : " but those that the fake gives by itself") +
                       ", so the plan has no rules");
  } else if (some_process([](const TracedProcess& process) { return !process.order.is_exact(); })) {
    warnings.emplace_back("some calls never returned or returned very late, so a count may be too low");
  }
  return conversion;
}

}  // namespace misfire::cli
