#include <gtest/gtest.h>
#include <misfire/detail/plan_settings.h>
#include <misfire/detail/runtime_entries.h>
#include <misfire/testing/testbed.h>

#include <algorithm>
#include <stdexcept>

namespace misfire {
namespace {

Plan plan_from(std::string_view text) {
  auto plan = parse_plan(text);
  if (!plan) throw std::invalid_argument{to_string(plan.error())};
  return std::move(*plan);
}

}  // namespace

std::optional<FakeDriver> detail::make_fake(BackEnd back_end, const Plan& plan) {
  if (back_end.driver) return std::nullopt;
  FakeOptions& options = back_end.fake;
  apply_settings(plan, options);
  if (!options.on_message) options.on_message = [](std::string_view) {};
  FakeDriver fake{std::move(options)};
  if (back_end.prepare) back_end.prepare(fake);
  return fake;
}

Testbed::Testbed(std::string_view plan, const BackEnd& back_end) : Testbed{plan_from(plan), back_end} {}

Testbed::Testbed(const Plan& plan, const BackEnd& back_end)
    : fake_{detail::make_fake(back_end, plan)},
      injector_{fake_ ? fake_->driver() : *back_end.driver, plan},
      parking_{injector_.driver()},
      trace_{parking_.driver()},
      redirection_{trace_.driver(), plan.driver_version.value_or(back_end.fake.driver_version)} {}

Testbed::~Testbed() {
  // A test that has ended early has its own story to tell.
  if (allows_unfired_rules_ || std::uncaught_exceptions() != 0 || testing::Test::HasFatalFailure() ||
      testing::Test::IsSkipped()) {
    return;
  }
  for (const RuleTally& tally : injector_.tallies()) {
    if (tally.fired != 0) continue;
    ADD_FAILURE() << "the rule " << tally.rule << " never fired; " << tally.matched << " calls matched it";
  }
  if (host_memory_.is_waiting_to_fail())
    ADD_FAILURE() << "the host allocation that was to fail was never made";
}

void Testbed::inject(std::string_view rules) {
  Plan plan = plan_from(rules);
  if (plan != Plan{plan.rules})
    throw std::invalid_argument{"a plan's settings cannot change once the testbed exists"};
  for (Rule& rule : plan.rules) inject(std::move(rule));
}

std::vector<std::string_view> Testbed::call_names() const {
  std::vector<std::string_view> names;
  for (const TraceRecord& call : calls()) names.push_back(info(call.entry).name);
  return names;
}

std::size_t Testbed::count(Entry entry) const { return count(info(entry).name); }

std::size_t Testbed::count(std::string_view name) const {
  if (detail::find_call(name) == nullptr)
    throw std::invalid_argument{"there is no call named " + std::string{name}};
  return static_cast<std::size_t>(std::ranges::count(call_names(), name));
}

std::vector<Finding> Testbed::findings() const { return fake_ ? fake_->findings() : std::vector<Finding>{}; }

std::ostream& operator<<(std::ostream& stream, const Testbed& bed) {
  constexpr std::size_t kCallsShown = 12;
  const std::vector<TraceRecord> calls = bed.calls();
  stream << "a testbed after " << calls.size() << " calls";
  for (const RuleTally& tally : bed.injector_.tallies())
    stream << "\n  " << tally.rule << " fired " << tally.fired << " times";
  for (std::size_t index = calls.size() - std::min(calls.size(), kCallsShown); index < calls.size();
       ++index) {
    stream << "\n  " << calls[index];
  }
  return stream;
}

}  // namespace misfire
