#include "report/html_parts.h"
#include "report/output.h"
#include "report/wording.h"

#include <fmt/core.h>
#include <misfire/detail/quoting.h>
#include <misfire/detail/text.h>

namespace misfire::cli {
namespace {

std::string kind_badge(const ListedFinding& listed) {
  using Standing = ListedFinding::Standing;
  const std::string_view kind = to_string(listed.finding->kind);
  if (listed.standing == Standing::confirmed)
    return fmt::format(R"(<span class="kind wrong">{}</span>)", kind);
  return fmt::format(R"(<span class="kind aside">{}, {}</span>)", kind,
                     listed.standing == Standing::suppressed ? "suppressed" : "seen once only");
}

std::string outcome_bar(const SweepReport& results) {
  using Outcome = SweepRun::Outcome;
  std::string html = R"(<div class="bar">)";
  for (const auto& [outcome, style] :
       {std::pair{Outcome::survived, "survived"}, std::pair{Outcome::reported, "reported"},
        std::pair{Outcome::finding, "wrong"}, std::pair{Outcome::not_fired, "unmet"}}) {
    if (const std::size_t count = results.count(outcome); count != 0)
      html += fmt::format(R"(<span class="{0}" style="flex-grow:{1}">{1}</span>)", style, count);
  }
  return html + "</div>";
}

std::string page_summary(const Report& report) {
  const std::string shortfall = shortfall_of(report);
  const char* style = !report.results.findings.empty() || !shortfall.empty() ? "bad" : "good";
  std::string html =
      fmt::format(R"(<header><p class="brand">Misfire {}</p><h1 class="{}">{}</h1>
<pre class="command">{}</pre><p>{}</p>)",
                  report.mode == Report::Mode::run ? "run" : "sweep", style,
                  report.results.error.empty() ? verdict_of(report) : "failed",
                  text::markup(text::shell_words(report.command)), text::markup(extent_of(report)));
  if (!report.results.runs.empty()) html += outcome_bar(report.results);
  if (!shortfall.empty()) html += R"(<p class="note shortfall">)" + text::markup(shortfall) + "</p>";
  for (const std::string& note : report.results.notes)
    html += R"(<p class="note">)" + text::markup(note) + "</p>";
  return html + "</header>\n";
}

std::string finding_index(const ShownFrames& frames, const Grid& grid) {
  std::string html = R"(<h2 id="findings">Findings</h2><div class="scroll"><table class="index"><thead><tr>
<th></th><th>Kind</th><th>What happened</th><th>Where</th><th>Runs</th></tr></thead><tbody>)";
  for (const ListedFinding& listed : grid.findings) {
    const Finding::Step* step = telling_step_of(*listed.finding);
    html += fmt::format(
        R"(<tr><td>{0}</td><td>{1}</td><td><a href="#finding-{0}">{2}</a></td><td>{3}</td><td>{4}</td></tr>
)",
        listed.number, kind_badge(listed), text::markup(listed.finding->message),
        step == nullptr ? "" : "<code>" + text::markup(step->call) + "</code> " + html_site(frames, *step),
        listed.finding->runs);
  }
  return html + "</tbody></table></div>\n";
}

std::string finding_card(const ShownFrames& frames, const ListedFinding& listed) {
  const Report& report = frames.report();
  const Finding& finding = *listed.finding;
  std::string html = fmt::format(R"(<article id="finding-{0}"><h3>{0}. {1} {2}</h3><dl>)", listed.number,
                                 kind_badge(listed), text::markup(finding.message));
  for (const Finding::Step& step : finding.steps) {
    html += fmt::format("<dt>{}</dt><dd><code>{}</code> {}", text::markup(step.role),
                        text::markup(action_of(step)), html_place(report, step.site));
    const std::vector<std::string> places = frames.lines(step);
    for (std::size_t index = 1; index < places.size(); ++index) {
      html += R"(<br><span class="place">from )" + text::markup(places[index]) + "</span>";
    }
    if (step.callers.size() >= places.size()) {
      html += R"(<details class="stack"><summary>The whole stack</summary>)" + html_place(report, step.site);
      for (const std::string& caller : step.callers) html += "<br>" + html_place(report, caller);
      html += "</details>";
    }
    html += "</dd>\n";
  }
  html += R"(<dt>again</dt><dd><pre class="command">)" +
          text::markup(again_command(report, finding, text::shell_words(report.command))) +
          "</pre></dd></dl>\n";
  const char* details =
      listed.standing == ListedFinding::Standing::confirmed ? "<details open>" : "<details>";
  if (!finding.timeline.empty()) {
    html += fmt::format("{}<summary>The calls around it, in order</summary>{}</details>\n", details,
                        html_timeline(report, finding));
  }
  if (!finding.output.empty()) {
    html += fmt::format("{}<summary>The end of standard error</summary><pre>", details);
    for (const std::string_view line : text::lines_of(finding.output)) html += text::markup(line) + '\n';
    html += "</pre></details>\n";
  }
  return html + "</article>\n";
}

}  // namespace

std::string html_place(const Report& report, const std::string& site) {
  std::string tooltip = site;
  if (const auto found = report.places.find(site);
      found != report.places.end() && !found->second.file.empty()) {
    tooltip += fmt::format("\n{}:{}", found->second.file, found->second.line);
    for (const SourcePlace& caller : found->second.inlined_into)
      tooltip += fmt::format("\ninlined into {} at {}:{}", caller.function, caller.file, caller.line);
  }
  return fmt::format(R"(<span class="place" title="{}">{}</span>)", text::markup(tooltip),
                     text::markup(place_text(report, site)));
}

std::string html_site(const ShownFrames& frames, const ShownFrames::Stack& stack) {
  const std::string& telling = frames.telling_frame(stack);
  const std::string innermost = html_place(frames.report(), stack.frames.front());
  return &telling == &stack.frames.front()
             ? innermost
             : innermost + R"( <span class="place">from</span> )" + html_place(frames.report(), telling);
}

std::string html_text(const Report& report) {
  const Grid grid{report};
  const ShownFrames frames{report};
  std::string body = page_summary(report);
  if (!grid.findings.empty()) body += finding_index(frames, grid);
  if (!grid.rows.empty()) body += "<h2>Call sites and faults</h2>" + html_grid(frames, grid);
  if (!grid.findings.empty()) body += "<h2>Each finding</h2>\n";
  for (const ListedFinding& listed : grid.findings) body += finding_card(frames, listed);
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Misfire report: {}</title>
<style>{}</style>
</head>
<body>
{}</body>
</html>
)",
                     text::markup(report.command.empty() ? "" : text::file_name_in(report.command.front())),
                     html_style(), body);
}

}  // namespace misfire::cli
