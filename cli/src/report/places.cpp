#include "report/places.h"

#include <set>

namespace misfire::cli {
namespace {

std::set<std::string> frames_named_by(const Report& report) {
  std::set<std::string> names;
  const auto add = [&](const auto& at) {
    names.insert(at.site);
    names.insert(at.callers.begin(), at.callers.end());
  };
  for (const SweepRun& run : report.results.runs) add(run);
  for (const auto* findings : {&report.results.findings, &report.results.unconfirmed, &report.suppressed}) {
    for (const Finding& finding : *findings) {
      for (const Finding::Step& step : finding.steps) {
        add(step);
        names.insert(step.via);
      }
      for (const Finding::NearbyCall& call : finding.timeline) names.insert(call.site);
    }
  }
  return names;
}

}  // namespace

void add_places(Report& report, const detail::KnownFrames& frames) {
  detail::SourceFinder finder;
  for (const std::string& name : frames_named_by(report)) {
    const auto frame = frames.find(name);
    if (frame == frames.end()) continue;
    if (SourcePlace place = finder.place_of(frame->second); place != SourcePlace{})
      report.places[name] = std::move(place);
  }
}

}  // namespace misfire::cli
