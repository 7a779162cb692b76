#include "report/html_parts.h"

#include <fmt/core.h>
#include <misfire/detail/quoting.h>

#include <algorithm>
#include <array>

namespace misfire::cli {
namespace {

struct OutcomeMark {
  std::string_view style;
  std::string_view sign;
  std::string_view meaning;
};

/// In the order of `SweepRun::Outcome`. The signs tell them apart without colour.
constexpr std::array<OutcomeMark, 4> kOutcomeMarks{{{"survived", "&#10003;", "survived"},
                                                    {"reported", "!", "reported the error"},
                                                    {"wrong", "&#10005;", "went wrong"},
                                                    {"unmet", "&ndash;", "never met its fault"}}};

/// Runs of one cell that look the same.
struct MarkedRuns {
  std::string opening;
  std::string_view sign;
  std::string_view closing;
  std::string plan;
  std::size_t count = 1;
};

MarkedRuns marked(const SweepRun& run, const Grid& grid) {
  const OutcomeMark& mark = kOutcomeMarks[static_cast<std::size_t>(run.outcome)];
  if (run.outcome != SweepRun::Outcome::finding)
    return {fmt::format(R"(<span class="mark {}")", mark.style), mark.sign, "</span>", run.plan};
  const ListedFinding* listed = grid.finding_shown_by(run);
  const bool is_set_aside = listed != nullptr && listed->standing != ListedFinding::Standing::confirmed;
  return {fmt::format(R"(<a class="mark {}" href="#{}")", is_set_aside ? "aside" : mark.style,
                      listed == nullptr ? "findings" : fmt::format("finding-{}", listed->number)),
          mark.sign, "</a>", run.plan};
}

std::string cell_html(const Grid::Cell& cell, const Grid& grid) {
  constexpr std::size_t kMostSingleMarks = 6;
  std::vector<MarkedRuns> marks;
  for (const SweepRun* run : cell.runs) {
    MarkedRuns next = marked(*run, grid);
    const auto same = std::ranges::find(marks, next.opening, &MarkedRuns::opening);
    if (cell.runs.size() > kMostSingleMarks && same != marks.end()) {
      ++same->count;
    } else {
      marks.push_back(std::move(next));
    }
  }
  std::string html;
  for (const MarkedRuns& mark : marks) {
    html += fmt::format(R"({} title="{}">{}{}{})", mark.opening, text::markup(mark.plan), mark.sign,
                        mark.count == 1 ? "" : fmt::format(" {}", mark.count), mark.closing);
  }
  return html;
}

}  // namespace

std::string html_grid(const ShownFrames& frames, const Grid& grid) {
  const Report& report = frames.report();
  std::string html = R"(<p class="key">)";
  for (const OutcomeMark& mark : kOutcomeMarks)
    html += fmt::format(R"(<span><span class="mark {}">{}</span> {}</span>)", mark.style, mark.sign,
                        mark.meaning);
  if (grid.findings.size() > report.results.findings.size())
    html += R"(<span><span class="mark aside">&#10005;</span> suppressed, or seen once only</span>)";
  html += R"(</p><div class="scroll"><table class="grid"><thead><tr><th>Call and site</th>)";
  for (const std::string& fault : grid.faults) {
    std::string heading;
    for (const char c : text::markup(fault)) heading += c == '_' ? "_<wbr>" : std::string{c};
    html += "<th>" + heading + "</th>";
  }
  html += "</tr></thead><tbody>\n";
  for (const Grid::Row& row : grid.rows) {
    html += fmt::format(R"(<tr><th scope="row"><code>{}</code> {}</th>)", text::markup(row.call),
                        html_site(frames, row));
    for (const std::string& fault : grid.faults) {
      const auto cell = row.cells.find(fault);
      html += "<td>" + (cell == row.cells.end() ? "" : cell_html(cell->second, grid)) + "</td>";
    }
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

}  // namespace misfire::cli
