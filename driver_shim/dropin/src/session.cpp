#include "session.h"

#include <misfire/detail/call_stack.h>
#include <misfire/detail/cudart.h>
#include <misfire/detail/demangle.h>
#include <misfire/detail/fake_verdicts.h>
#include <misfire/detail/mutex.h>
#include <misfire/detail/plan_settings.h>
#include <misfire/detail/quoting.h>

#include <map>
#include <set>

#include "switchboard.h"

namespace misfire::dropin {
namespace {

using detail::Remark;

struct Remarks {
  detail::Mutex mutex;
  std::set<std::string> notes MISFIRE_GUARDED_BY(mutex);
  std::set<std::string> unjudged MISFIRE_GUARDED_BY(mutex);
};

Remarks& remarks() {
  static auto* const instance = new Remarks;
  return *instance;
}

FakeOptions options_for(const Plan& plan) {
  FakeOptions options{
      .on_message = [](std::string_view text) { Session::note(Remark::message, text); },
      .on_refused_kernel =
          [](std::string_view name) {
            Session::note(Remark::refused_kernel,
                          "the fake refused to run the kernel " + text::short_kernel_name(std::string{name}));
          },
      .on_host_exhausted = [](std::string_view text) { Session::note(Remark::host_exhausted, text); }};
  detail::apply_settings(plan, options);
  return options;
}

template <class Items, class Write>
std::string json_list(const Items& items, Write write) {
  std::string list;
  for (const auto& item : items) list.append(list.empty() ? "" : ",").append(write(item));
  return '[' + list + ']';
}

std::string json_texts(const auto& texts) { return json_list(texts, text::json_string); }

using FramesByName = std::map<std::string_view, const detail::Frame*>;

/// The innermost frame, and then the callers that have a line in the user's own source.
std::vector<std::string> places_of(const Finding::Step& step, const FramesByName& frames) {
  std::vector<std::string> names{step.site};
  names.insert(names.end(), step.callers.begin(), step.callers.end());
  std::vector<std::string> places;
  for (const std::string& name : names) {
    const auto frame = frames.find(name);
    if (frame == frames.end()) continue;
    detail::SourcePlace place = flattened(place_of(*frame->second)).back();
    if (place.line == 0) place.file = name;
    if (places.empty() || (place.line != 0 && !detail::is_installed_source(place.file)))
      places.push_back(to_string(place));
  }
  return places;
}

std::string finding_json(const Finding& finding, const FramesByName& frames) {
  using text::json_string;
  const std::string steps = json_list(finding.steps, [&](const Finding::Step& step) {
    return R"({"role":)" + json_string(step.role) + R"(,"call":)" + json_string(step.call) + R"(,"detail":)" +
           json_string(step.detail) + R"(,"stack":)" + json_texts(places_of(step, frames)) + '}';
  });
  return R"({"kind":)" + json_string(to_string(finding.kind)) + R"(,"message":)" +
         json_string(finding.message) + R"(,"steps":)" + steps + '}';
}

}  // namespace

Session::Session(const Plan& plan)
    : fake_{options_for(plan)},
      injector_{fake_.driver(), plan},
      route_{injector_.driver(), nullptr, options_for(plan).driver_version} {
  add_route(route_);
}

Session::~Session() { remove_route(route_); }

std::string Session::report() const {
  fake_.finish_work();
  detail::FakeVerdicts::judge_what_is_left(fake_);
  const std::vector<Finding> found = fake_.findings();
  FramesByName frames;
  for (const detail::Frame* frame : detail::frames_after(0)) frames.emplace(frame->name, frame);
  const std::string findings =
      json_list(found, [&](const Finding& finding) { return finding_json(finding, frames); });
  const std::string unfired = json_list(injector_.unfired_rules(),
                                        [](const Rule& rule) { return text::json_string(to_string(rule)); });
  Remarks& known = remarks();
  const detail::MutexLock lock{known.mutex};
  return R"({"findings":)" + findings + R"(,"unfired":)" + unfired + R"(,"unjudged":)" +
         json_texts(known.unjudged) + R"(,"notes":)" + json_texts(known.notes) + '}';
}

void Session::clear() {
  injector_.reset();
  fake_.recover();
  cudart::forget_errors();
  Remarks& known = remarks();
  const detail::MutexLock lock{known.mutex};
  known.notes.clear();
  known.unjudged.clear();
}

void Session::note(Remark kind, std::string_view text) {
  constexpr std::size_t kMostKept = 100;
  Remarks& known = remarks();
  const detail::MutexLock lock{known.mutex};
  auto& texts =
      kind == Remark::refused_kernel || kind == Remark::refused_library || kind == Remark::host_exhausted
          ? known.unjudged
          : known.notes;
  if (texts.size() < kMostKept) texts.emplace(text);
}

}  // namespace misfire::dropin
