#include "report/shown_frames.h"

#include <misfire/detail/quoting.h>

#include <algorithm>
#include <functional>

namespace misfire::cli {
namespace {

bool is_own_place(const SourcePlace& place) {
  // GoogleTest is usually linked into the program, with no source lines.
  return !detail::is_misfire_source(place.file) && !detail::is_installed_source(place.file) &&
         !place.function.starts_with("testing::");
}

}  // namespace

std::vector<SourcePlace> own_places(const Report& report, const std::string& frame) {
  const auto found = report.places.find(frame);
  std::vector<SourcePlace> places = flattened(found == report.places.end() ? SourcePlace{} : found->second);
  if (std::ranges::any_of(places, is_own_place)) std::erase_if(places, std::not_fn(is_own_place));
  for (SourcePlace& place : places) {
    if (place.file.empty() || place.line == 0) place = {place.function, frame};
  }
  return places;
}

std::string place_text(const Report& report, const std::string& frame) {
  std::string text;
  for (const SourcePlace& place : own_places(report, frame))
    text.append(text.empty() ? "" : " in ").append(to_string(place));
  return text::printable(text);
}

ShownFrames::ShownFrames(const Report& report) : report_{report} {
  for (const SweepRun& run : report.results.runs) {
    Node* node = &calls_.callers[run.call].callers[run.site];
    for (const std::string& caller : run.callers) node = &node->callers[caller];
  }
}

std::set<std::size_t> ShownFrames::partings(const Stack& stack) const {
  std::set<std::size_t> indexes;
  const Node* node = &calls_;
  for (std::size_t index = 0; index < stack.frames.size(); ++index) {
    const auto next = node->callers.find(index == 0 ? stack.call : stack.frames[index - 1]);
    if (next == node->callers.end()) break;
    node = &next->second;
    if (index > 0 && node->callers.size() > 1) indexes.insert(index);
  }
  return indexes;
}

bool ShownFrames::is_own(const std::string& frame) const {
  return is_own_place(own_places(report_, frame).front());
}

std::vector<std::string> ShownFrames::lines(const Stack& stack) const {
  constexpr std::size_t kInnermostShown = 3;
  const std::set<std::size_t> needed = partings(stack);
  std::vector<std::string> lines;
  bool has_compiled_source = false;
  bool has_script_source = false;
  for (std::size_t index = 0; index < stack.frames.size(); ++index) {
    const std::string& frame = stack.frames[index];
    // The first line of the program's own source is shown however far out it is, and so is that of its
    // Python.
    bool& has_source = frame.find("+0x") != std::string::npos ? has_compiled_source : has_script_source;
    const bool is_source = is_own(frame) && own_places(report_, frame).front().line != 0;
    const bool is_near = lines.size() < kInnermostShown && (index == 0 || is_own(frame));
    if (is_near || needed.contains(index) || (is_source && !has_source))
      lines.push_back(place_text(report_, frame));
    has_source |= is_source;
  }
  return lines;
}

const std::string& ShownFrames::telling_frame(const Stack& stack) const {
  const std::set<std::size_t> needed = partings(stack);
  return stack.frames[needed.empty() ? 0 : *needed.rbegin()];
}

std::string ShownFrames::blamed_frame(const Finding& finding, const Finding::Step& step) const {
  const bool is_callers_mistake =
      &step == &finding.steps.back() && finding.kind == FindingKind::swallowed_error;
  return is_callers_mistake ? telling_frame(step) : step.site;
}

std::string ShownFrames::one_line(const Stack& stack) const {
  const std::string& telling = telling_frame(stack);
  const std::string innermost = place_text(report_, stack.frames.front());
  return &telling == &stack.frames.front() ? innermost : innermost + " from " + place_text(report_, telling);
}

}  // namespace misfire::cli
