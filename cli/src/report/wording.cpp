#include "report/wording.h"

#include <fmt/format.h>
#include <misfire/plan.h>

#include <misfire/detail/demangle.h>
#include <misfire/detail/quoting.h>
#include <misfire/detail/shared_messages.h>
#include <misfire/detail/text.h>

#include <algorithm>

namespace misfire::cli {
namespace {

void add_plan_options(std::vector<std::string>& words, const std::string& plan_text) {
  const auto plan = parse_plan(plan_text);
  // A later release may have written what this one cannot parse.
  const std::string text = plan ? to_string(*plan) : plan_text;
  for (const std::string_view line : text::lines_of(text)) {
    const std::size_t equals = line.find(" = ");
    if (equals == std::string_view::npos || line.find(':') < equals) {
      words.insert(words.end(), {"--inject", std::string{line}});
    } else if (line.substr(0, equals) == "seed") {
      words.insert(words.end(), {"--seed", std::string{line.substr(equals + 3)}});
    } else {
      words.insert(words.end(), {"--inject", std::string{line}.replace(equals, 3, "=")});
    }
  }
}

std::string missing_shards_text(const Report& report) {
  constexpr std::size_t kMostNamed = 10;
  const std::size_t missing = report.shard_count - report.shards.size();
  std::string numbers;
  for (std::size_t shard = 1, named = 0; named < std::min(missing, kMostNamed); ++shard) {
    if (std::ranges::find(report.shards, shard) == report.shards.end())
      numbers += (named++ == 0 ? "" : ", ") + std::to_string(shard);
  }
  if (missing == 1) return fmt::format("shard {} of {} is missing", numbers, report.shard_count);
  return fmt::format("shards {}{} of {} are missing", numbers, missing > kMostNamed ? " and more" : "",
                     report.shard_count);
}

/// Such as "with when=2, 3, 18": the other calls at which the finding's own fault shows it.
std::string other_occurrences(const Finding& finding) {
  constexpr std::string_view kKey = ":when=";
  constexpr std::size_t kLongest = 60;
  const std::size_t key = finding.plan.rfind(kKey);
  if (key == std::string::npos) return {};
  const std::string_view stem = std::string_view{finding.plan}.substr(0, key + kKey.size());
  std::string text;
  for (const std::string& plan : finding.seen_with) {
    if (plan == finding.plan || !plan.starts_with(stem) ||
        plan.find_first_not_of("0123456789", stem.size()) != std::string::npos)
      continue;
    if (text.size() > kLongest) return text + " and more";
    text += (text.empty() ? "with when=" : ", ") + plan.substr(stem.size());
  }
  return text;
}

}  // namespace

std::string title_of(const Finding& finding) {
  return std::string{to_string(finding.kind)} + ": " + text::printable(finding.message);
}

std::string_view meaning_of(FindingKind kind) noexcept {
  using enum FindingKind;
  switch (kind) {
    case race: return "Nothing orders two pieces of device work on the same bytes.";
    case host_race: return "The host used memory that queued work also uses.";
    case use_after_free: return "Memory was used after its release.";
    case double_free: return "An object was released twice.";
    case stale_handle: return "A handle was used after its object had ended.";
    case out_of_bounds: return "An access left its allocation.";
    case uninitialized_read: return "A kernel computed from memory that nothing had written.";
    case context_stack: return "Pushes and pops of a context do not match.";
    case no_context: return "Work was attempted with no current context.";
    case after_fork: return "A child process used the driver that its parent had started.";
    case leak: return "The program went on without releasing an object.";
    case swallowed_error: return "A call failed, and the program claimed success for a wrong result.";
    case crash: return "A process crashed.";
    case hang: return "The program did not end.";
    case kernel_race: return "Nothing orders two threads of one launch on the same bytes.";
    case divergent_barrier: return "Lanes of one warp are at different barriers.";
    case wrong_device: return "Work met the memory or the stream of another device.";
    case capture_left_open: return "A stream capture was not ended after an error.";
    case stale_error: return "A later check read an error from which the program had recovered.";
  }
  return {};
}

std::string action_of(const Finding::Step& step) {
  const std::string detail = text::short_kernel_name(step.detail);
  return text::printable(detail.empty() ? step.call : step.call + ' ' + detail);
}

std::string again_command(const Report& report, const Finding& finding, std::string_view program) {
  // A run cannot tell a leak from what the program always leaves to its exit.
  // Nor can it tell a path around a fault from the usual one.
  const bool needs_clean_run = finding.kind == FindingKind::leak || finding.message == detail::kMissingPop ||
                               (finding.kind == FindingKind::stale_error && !finding.injected_call.empty());
  std::vector<std::string> words{"misfire", needs_clean_run ? "sweep" : "run"};
  words.insert(words.end(), report.run_options.begin(), report.run_options.end());
  if (needs_clean_run) words.insert(words.end(), report.sweep_options.begin(), report.sweep_options.end());
  add_plan_options(words, finding.plan);
  return text::shell_words(words) + " -- " + std::string{program};
}

std::string finding_lines(const ShownFrames& frames, const Finding& finding, std::string_view program) {
  std::size_t width = 0;
  for (const Finding::Step& step : finding.steps) width = std::max(width, action_of(step).size());
  constexpr std::size_t kWidestColumn = 72;
  width = std::min(width, kWidestColumn);

  std::string text;
  for (const Finding::Step& step : finding.steps) {
    const std::vector<std::string> places = frames.lines(step);
    const std::string& place = places.front();
    text += fmt::format("  {:<9} {:<{}}{}\n", text::printable(step.role), action_of(step),
                        place.empty() ? 0 : width, place.empty() ? "" : "    " + place);
    for (std::size_t index = 1; index < places.size(); ++index) {
      text += fmt::format("  {:<9} {:<{}}    from {}\n", "", "", width, places[index]);
    }
  }
  if (const std::string others = other_occurrences(finding); !others.empty())
    text += "  also      " + others + '\n';
  return text + "  again     " + again_command(frames.report(), finding, program) + '\n';
}

std::string verdict_of(const Report& report) {
  const SweepReport& results = report.results;
  std::string text =
      results.findings.empty() ? "no findings" : text::counted(results.findings.size(), "finding");
  if (!results.unconfirmed.empty()) text += fmt::format(", {} seen once only", results.unconfirmed.size());
  if (!report.suppressed.empty()) text += fmt::format(", {} suppressed", report.suppressed.size());
  return text;
}

std::string extent_of(const Report& report) {
  if (report.mode == Report::Mode::run)
    return report.ending.empty() ? "one run" : "the program " + text::printable(report.ending);
  std::string shards;
  if (report.shard_count > 1) {
    shards = report.shards.size() == 1 ? fmt::format("shard {}", report.shards.front())
                                       : text::counted(report.shards.size(), "shard");
    shards += fmt::format(" of {}, ", report.shard_count);
  }
  return fmt::format("{} ({}{:.1f} s)", summary_of(report.results), shards, report.seconds);
}

std::string shortfall_of(const Report& report) {
  if (!report.results.error.empty()) return text::printable(report.results.error);
  if (report.results.complete) {
    const std::vector<std::string>& gaps = report.results.unjudged;
    return gaps.empty()
               ? ""
               : text::printable(fmt::format("not everything was judged: {}", fmt::join(gaps, "; ")));
  }
  if (report.awaits_shards) return "the sweep is incomplete: " + missing_shards_text(report);
  return report.mode == Report::Mode::run ? "the run was interrupted"
                                          : "the sweep is incomplete: it was interrupted";
}

}  // namespace misfire::cli
