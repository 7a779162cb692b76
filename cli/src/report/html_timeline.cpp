#include "report/html_parts.h"

#include <fmt/core.h>
#include <misfire/detail/quoting.h>
#include <misfire/detail/result_words.h>
#include <misfire/detail/text.h>

#include <algorithm>

namespace misfire::cli {
namespace {

/// A call without a stream is in the host's lane.
using TimelineLane = std::optional<std::uint64_t>;

TimelineLane lane_of(const Finding::NearbyCall& call) {
  return call.stream == reinterpret_cast<std::uintptr_t>(CU_STREAM_LEGACY) ? 0 : call.stream;
}

std::string lane_name(TimelineLane lane) {
  if (!lane) return "Host";
  if (lane == 0) return "Default stream";
  if (lane == reinterpret_cast<std::uintptr_t>(CU_STREAM_PER_THREAD)) return "Per-thread stream";
  return "Stream " + text::hex(*lane);
}

std::string result_label(const Finding::NearbyCall& call) {
  const int result = call.result;
  // A report that was read back may hold a number that the enumeration cannot.
  const std::string_view name = result > 0 && result <= CUDA_ERROR_UNKNOWN
                                    ? result_name(detail::api_of(call.call), static_cast<CUresult>(result))
                                    : "";
  return name.empty() ? fmt::format("error {}", result) : std::string{name};
}

std::string call_box(const Finding::NearbyCall& call, const Finding& finding) {
  std::string style;
  std::string remark = call.result == CUDA_SUCCESS ? "" : result_label(call);
  const auto step = std::ranges::find_if(finding.steps, [&](const Finding::Step& each) {
    return each.role != Finding::kInjectedRole && each.call == call.call && each.site == call.site;
  });
  if (call.injected) {
    style = " injected";
    remark = "injected: " + (remark.empty() ? "fails when its work runs" : remark);
  } else if (step != finding.steps.end()) {
    style = " involved";
    remark = step->role + (remark.empty() ? "" : ": " + remark);
  } else if (call.result != CUDA_SUCCESS && call.result != CUDA_ERROR_NOT_READY) {
    style = " failed";
  }
  return fmt::format(R"(<span class="call{}"><code>{}</code>{}</span>)", style, text::markup(call.call),
                     remark.empty() ? "" : "<small>" + text::markup(remark) + "</small>");
}

}  // namespace

std::string html_timeline(const Report& report, const Finding& finding) {
  std::vector<TimelineLane> lanes{std::nullopt};
  for (const Finding::NearbyCall& call : finding.timeline) {
    if (std::ranges::find(lanes, lane_of(call)) == lanes.end()) lanes.push_back(lane_of(call));
  }
  std::string html = R"(<div class="scroll"><table class="timeline"><thead><tr>)";
  for (const TimelineLane& lane : lanes) html += "<th>" + lane_name(lane) + "</th>";
  html += "<th>Called from</th></tr></thead><tbody>\n";
  for (const Finding::NearbyCall& call : finding.timeline) {
    html += "<tr>";
    for (const TimelineLane& lane : lanes)
      html += R"(<td class="lane">)" + (lane == lane_of(call) ? call_box(call, finding) : "") + "</td>";
    html += "<td>" + html_place(report, call.site) + "</td></tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

}  // namespace misfire::cli
