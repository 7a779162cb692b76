#include "report/output.h"
#include "report/wording.h"

#include <misfire/detail/causes.h>
#include <misfire/detail/quoting.h>
#include <misfire/detail/text.h>

#include <algorithm>
#include <set>

namespace misfire::cli {
namespace {

/// One early return can lose dozens of objects. Those that the same faults lose are shown as one finding.
std::vector<Finding> with_leaks_folded(const Report& report, const std::vector<Finding>& findings) {
  constexpr std::size_t kMostSites = 5;
  struct Fold {
    std::size_t index;
    std::size_t others = 0;
    std::set<std::string> sites;
  };
  std::vector<Finding> shown;
  std::map<std::string_view, Fold> fold_by_plan;
  for (const Finding& finding : findings) {
    if (finding.kind != FindingKind::leak || finding.injected_call.empty() || finding.steps.empty()) {
      shown.push_back(finding);
      continue;
    }
    const auto [known, is_first] = fold_by_plan.try_emplace(finding.plan, Fold{shown.size()});
    Fold& fold = known->second;
    const Finding::Step& created = finding.steps.front();
    const bool is_new_site = fold.sites.insert(place_text(report, created.site)).second;
    if (is_first) {
      shown.push_back(finding);
      continue;
    }
    ++fold.others;
    std::vector<Finding::Step>& steps = shown[fold.index].steps;
    if (is_new_site && fold.sites.size() <= kMostSites)
      steps.insert(std::ranges::find_if_not(steps, detail::is_own_step), created);
  }
  for (const auto& [plan, fold] : fold_by_plan) {
    if (fold.others != 0) shown[fold.index].message += " and " + text::counted(fold.others, "other object");
  }
  return shown;
}

class TerminalReport {
 public:
  TerminalReport(const Report& report, bool in_colour)
      : report_{report},
        frames_{report},
        in_colour_{in_colour},
        program_{text::shell_words(report.command)} {}

  std::string text() && {
    const SweepReport& results = report_.results;
    const std::size_t shown = results.findings.size() + results.unconfirmed.size();
    if (shown > 1 && program_.size() > kLongestRepeatedCommand) abbreviate_program();
    add_findings(with_leaks_folded(report_, results.findings), "", kRed);
    add_findings(results.unconfirmed, "seen once only: ", kYellow);
    for (const std::string& note : results.notes) add_line("note: " + text::printable(note));

    const std::string shortfall = shortfall_of(report_);
    const bool has_any = shown + report_.suppressed.size() != 0;
    if (has_any ||
        (report_.mode == Report::Mode::sweep && (results.error.empty() || !results.runs.empty()))) {
      const bool is_clear = shown == 0 && shortfall.empty();
      add_line(extent_of(report_));
      add_line(painted(verdict_of(report_), is_clear ? kGreen : results.findings.empty() ? kYellow : kRed));
    }
    if (!shortfall.empty()) add_line(painted(shortfall, kRed));
    return std::move(text_);
  }

 private:
  static constexpr std::size_t kLongestRepeatedCommand = 60;
  static constexpr std::string_view kRed = "\033[1;31m";
  static constexpr std::string_view kGreen = "\033[1;32m";
  static constexpr std::string_view kYellow = "\033[1;33m";

  std::string painted(const std::string& text, std::string_view colour) const {
    return in_colour_ ? std::string{colour} + text + "\033[0m" : text;
  }

  void add_line(const std::string& line) { text_ += "misfire: " + line + '\n'; }

  /// The positional parameters are the one list that every POSIX shell has.
  void abbreviate_program() {
    text_ += "Paste this first, so that \"$@\" below stands for the program:\n  set -- " + program_ + "\n\n";
    program_ = "\"$@\"";
  }

  /// Findings with the same title share one block.
  void add_findings(const std::vector<Finding>& findings, const std::string& prefix,
                    std::string_view colour) {
    std::vector<std::string> titles;
    std::map<std::string, std::vector<const Finding*>> blocks;
    for (const Finding& finding : findings) {
      const auto [block, is_new] = blocks.try_emplace(title_of(finding));
      if (is_new) titles.push_back(block->first);
      block->second.push_back(&finding);
    }
    for (const std::string& title : titles) {
      const std::vector<const Finding*>& block = blocks[title];
      const std::size_t kind_end = title.find(':') + 1;
      text_ += painted(prefix + title.substr(0, kind_end), colour) + title.substr(kind_end);
      text_ += block.size() == 1 ? "\n" : " (" + text::counted(block.size(), "finding") + ")\n";
      for (const Finding* finding : block) text_ += finding_lines(frames_, *finding, program_);
      text_ += '\n';
    }
  }

  const Report& report_;
  ShownFrames frames_;
  bool in_colour_;
  std::string program_;
  std::string text_;
};

}  // namespace

std::string terminal_text(const Report& report, bool in_colour) {
  return TerminalReport{report, in_colour}.text();
}

}  // namespace misfire::cli
