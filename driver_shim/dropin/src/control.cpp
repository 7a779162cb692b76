// What misfire/control.h declares.
#include <misfire/control.h>

#include <cstdlib>
#include <list>

#include "process.h"
#include "session.h"
#include "switchboard.h"

namespace misfire::dropin {
namespace {

std::list<Session>& sessions() {
  static auto* const all = [] {
    on_exit(
        [](int /*status*/, void* /*data*/) {
          for (const Session& session : sessions()) session.shut_down();
        },
        nullptr);
    return new std::list<Session>;
  }();
  return *all;
}

const char* kept(std::string text) {
  static auto* const latest = new std::string;
  return (*latest = std::move(text)).c_str();
}

const char* start(const char* text) noexcept {
  const auto plan = parse_plan(text != nullptr ? text : "");
  if (!plan) return kept(to_string(plan.error()));
  sessions().emplace_back(*plan);
  return nullptr;
}

void stop() noexcept {
  if (!sessions().empty()) sessions().pop_back();
}

const char* arm(const char* text) noexcept {
  const auto plan = parse_plan(text != nullptr ? text : "");
  if (!plan) return kept(to_string(plan.error()));
  if (*plan != Plan{plan->rules}) return "a setting needs a new fake";
  if (sessions().empty()) return "no fake has been started";
  for (const Rule& rule : plan->rules) sessions().back().arm(rule);
  return nullptr;
}

const char* report() noexcept { return sessions().empty() ? nullptr : kept(sessions().back().report()); }

void clear() noexcept {
  if (!sessions().empty()) sessions().back().clear();
}

int route(const void* table, int release) noexcept {
  if (release == MISFIRE_VERSION) add_route(*static_cast<const detail::Route*>(table));
  return release == MISFIRE_VERSION ? 1 : 0;
}

void unroute(const void* table) noexcept { remove_route(*static_cast<const detail::Route*>(table)); }

}  // namespace
}  // namespace misfire::dropin

[[gnu::visibility("default")]] const misfire_control* cuMisfireControl(int version) {
  using namespace misfire::dropin;
  static constexpr misfire_control kControl{
      start, stop,   arm, report, clear, begin_span, [] { return static_cast<int>(end_span()); },
      route, unroute};
  return version <= MISFIRE_CONTROL_VERSION ? &kControl : nullptr;
}
