#include "report/merge.h"

#include "base/failure.h"
#include "base/files.h"
#include "report/output.h"

#include <misfire/detail/causes.h>
#include <misfire/detail/quoting.h>
#include <misfire/detail/sweep_engine.h>

#include <algorithm>
#include <utility>

namespace misfire::cli {
namespace {

/// A shard that met a hang adds the time-out that it worked out for itself.
std::vector<std::string> without_timeout(std::vector<std::string> options) {
  const auto found = std::ranges::find(options, "--timeout");
  if (options.end() - found >= 2) options.erase(found, found + 2);
  return options;
}

void check_same_sweep(const Report& first, const Report& other, const std::string& names) {
  const auto check = [&](bool is_same, const std::string& what) {
    if (!is_same) throw Failure{names + " are not shards of one sweep: " + what};
  };
  check(first.mode == Report::Mode::sweep && other.mode == Report::Mode::sweep, "one is the report of a run");
  check(first.command == other.command, "their commands differ");
  check(without_timeout(first.run_options) == without_timeout(other.run_options) &&
            first.sweep_options == other.sweep_options,
        "their options differ");
  const auto describe = [](const Report& report) {
    return report.selection.empty() ? "those of release 0.1" : text::shell_words(report.selection);
  };
  check(first.selection == other.selection,
        "their options differ: " + describe(first) + ", and " + describe(other));
  check(first.shard_count == other.shard_count, "their numbers of shards differ");
}

std::vector<Report> read_shard_reports(const std::vector<std::string>& paths) {
  if (paths.empty()) throw Failure{"there are no reports to merge"};
  std::vector<Report> parts;
  std::map<std::size_t, std::string> path_by_shard;
  for (const std::string& path : paths) {
    const Report& part = parts.emplace_back(parse_report(read_file(path, kMaxReportBytes), path));
    if (parts.size() > 1) check_same_sweep(parts.front(), part, paths.front() + " and " + path);
    for (const std::size_t shard : part.shards) {
      if (const auto [known, is_new] = path_by_shard.try_emplace(shard, path); !is_new) {
        throw Failure{"shard " + std::to_string(shard) + " of " + std::to_string(part.shard_count) +
                      " is given twice, in " + known->second + " and in " + path};
      }
    }
  }
  std::ranges::sort(parts, {}, &Report::shards);
  return parts;
}

/// Each shard has its runs in the order of the program's calls, so this keeps close to that order.
std::vector<SweepRun> interleaved_runs(const std::vector<Report>& parts) {
  std::size_t most = 0;
  for (const Report& part : parts) most = std::max(most, part.results.runs.size());
  std::vector<SweepRun> runs;
  for (std::size_t index = 0; index < most; ++index) {
    for (const Report& part : parts) {
      if (index < part.results.runs.size()) runs.push_back(part.results.runs[index]);
    }
  }
  return runs;
}

/// Keeps one finding for each cause: the one from the earliest run, in the first list that has it.
void group_findings(Report& report) {
  std::map<std::string_view, std::size_t> position_of_plan;
  for (const SweepRun& run : report.results.runs)
    position_of_plan.emplace(run.plan, position_of_plan.size() + 1);
  const auto position = [&](const Finding& finding) -> std::size_t {
    if (finding.injected_call.empty()) return 0;
    const auto found = position_of_plan.find(finding.plan);
    return found == position_of_plan.end() ? position_of_plan.size() + 1 : found->second;
  };

  std::map<std::string, Finding*> by_cause;
  for (std::vector<Finding>* list :
       {&report.results.findings, &report.suppressed, &report.results.unconfirmed}) {
    std::vector<Finding> all = std::exchange(*list, {});
    std::ranges::stable_sort(all, {}, position);
    list->reserve(all.size());  // `by_cause` points into it
    for (Finding& finding : all) {
      if (Finding*& kept = by_cause[detail::cause_of(finding)]; kept == nullptr) {
        kept = &list->emplace_back(std::move(finding));
      } else {
        detail::absorb(*kept, finding);
      }
    }
  }
}

void append_new(std::vector<std::string>& to, const std::vector<std::string>& from) {
  for (const std::string& text : from) {
    if (std::ranges::find(to, text) == to.end()) to.push_back(text);
  }
}

}  // namespace

Report merge_reports(const std::vector<std::string>& paths) {
  const std::vector<Report> parts = read_shard_reports(paths);
  const Report& first = parts.front();
  Report merged{.mode = first.mode,
                .command = first.command,
                .sweep_options = first.sweep_options,
                .shards = {},
                .shard_count = first.shard_count,
                .ending = first.ending,
                .selection = first.selection};
  SweepReport& results = merged.results;
  const auto append = [](auto& to, const auto& from) { to.insert(to.end(), from.begin(), from.end()); };
  for (const Report& part : parts) {
    append(merged.shards, part.shards);
    append(merged.suppressed, part.suppressed);
    append(results.findings, part.results.findings);
    append(results.unconfirmed, part.results.unconfirmed);
    append_new(results.notes, part.results.notes);
    append_new(results.unjudged, part.results.unjudged);
    if (part.run_options.size() > merged.run_options.size()) merged.run_options = part.run_options;
    if (results.error.empty()) results.error = part.results.error;
    results.complete &= part.results.complete || part.awaits_shards;
    merged.places.insert(part.places.begin(), part.places.end());
    merged.seconds += part.seconds;
  }
  std::ranges::sort(merged.shards);
  if (merged.shards.size() < merged.shard_count)
    merged.awaits_shards = std::exchange(results.complete, false);
  results.runs = interleaved_runs(parts);
  group_findings(merged);
  // A report that was whole already has had this.
  if (parts.size() > 1 && results.complete && !results.runs.empty()) detail::conclude(results);
  return merged;
}

}  // namespace misfire::cli
