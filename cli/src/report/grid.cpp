#include "report/grid.h"

#include <misfire/detail/causes.h>

#include <algorithm>

namespace misfire::cli {
namespace {

/// A confirmed plan may be simpler than that of any run.
Grid::Cell* cell_for(const Finding& finding, Grid::Row& row) {
  Grid::Cell* first_gone_wrong = nullptr;
  for (auto& [fault, cell] : row.cells) {
    for (const SweepRun* run : cell.runs) {
      if (run->outcome != SweepRun::Outcome::finding) continue;
      if (run->plan == finding.plan) return &cell;
      if (first_gone_wrong == nullptr) first_gone_wrong = &cell;
    }
  }
  return first_gone_wrong;
}

}  // namespace

const Finding::Step* telling_step_of(const Finding& finding) {
  const auto own = std::find_if(finding.steps.rbegin(), finding.steps.rend(), detail::is_own_step);
  return own != finding.steps.rend() ? &*own : detail::last_fault_of(finding);
}

Grid::Grid(const Report& report) {
  std::map<std::tuple<std::string_view, std::string_view, std::vector<std::string>>, std::size_t> row_at;
  for (const SweepRun& run : report.results.runs) {
    const auto [known, is_new] = row_at.try_emplace({run.call, run.site, run.callers}, rows.size());
    if (is_new) rows.push_back({run.call, run.site, run.callers});
    rows[known->second].cells[run.fault].runs.push_back(&run);
    if (std::ranges::find(faults, run.fault) == faults.end()) faults.push_back(run.fault);
  }

  const auto list = [&](const std::vector<Finding>& some, ListedFinding::Standing standing) {
    for (const Finding& finding : some) {
      by_plan_.emplace(finding.plan, findings.size());
      for (const std::string& plan : finding.seen_with) by_plan_.emplace(plan, findings.size());
      findings.push_back({&finding, standing, findings.size() + 1});
      const Finding::Step* fault = detail::last_fault_of(finding);
      const auto row =
          fault == nullptr ? row_at.end() : row_at.find({fault->call, fault->site, fault->callers});
      Cell* cell = row == row_at.end() ? nullptr : cell_for(finding, rows[row->second]);
      (cell == nullptr ? unplaced : cell->findings).push_back(findings.back());
    }
  };
  list(report.results.findings, ListedFinding::Standing::confirmed);
  list(report.results.unconfirmed, ListedFinding::Standing::unconfirmed);
  list(report.suppressed, ListedFinding::Standing::suppressed);
}

const ListedFinding* Grid::finding_shown_by(const SweepRun& run) const {
  const auto found = by_plan_.find(run.plan);
  return found == by_plan_.end() ? nullptr : &findings[found->second];
}

}  // namespace misfire::cli
