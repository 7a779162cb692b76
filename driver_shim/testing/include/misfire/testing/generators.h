// RapidCheck generators for fault plans. Link rapidcheck to use this header.
//
// A plan shrinks to the fewest and plainest rules, on the earliest calls, that still break the property. It
// prints in the rule syntax, ready to be given to a Testbed.
#pragma once

#include <misfire/plan.h>
#include <misfire/testing/testbed.h>
#include <rapidcheck.h>

#include <algorithm>
#include <vector>

namespace misfire {
namespace detail {

/// From 0 to `count - 1`, whatever the test's size, and shrinking towards 0.
[[nodiscard]] inline rc::Gen<std::size_t> any_index(std::size_t count) {
  return rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, count));
}

}  // namespace detail

/// The calls that `callable(driver)` makes without faults, in order. It runs once, on a new testbed.
template <class Callable>
[[nodiscard]] std::vector<Entry> calls_made_by(Callable&& callable, const BackEnd& back_end = {}) {
  const Testbed bed{Plan{}, back_end};
  (void)callable(bed.driver());
  std::vector<Entry> entries;
  for (const TraceRecord& call : bed.calls()) entries.push_back(call.entry);
  return entries;
}

/// A rule that is aimed at one of the calls: with any plausible code or a device fault, with any effect, once
/// or from then on. To reach calls that only error paths make, add them to the list. Throws
/// std::invalid_argument if the list is empty.
[[nodiscard]] inline rc::Gen<Rule> any_rule(std::vector<Entry> calls) {
  if (calls.empty()) throw std::invalid_argument{"there are no calls to aim a rule at"};
  using detail::any_index;
  constexpr std::size_t kCodeChoices = 6;
  const std::size_t count = calls.size();
  return rc::gen::apply(
      [calls = std::move(calls)](std::size_t call, std::size_t code, std::size_t effect,
                                 std::size_t repeats) {
        const EntryInfo& entry = info(calls[call]);
        const auto same_name = [&](Entry other) { return info(other).name == entry.name; };
        const auto when =
            static_cast<std::uint64_t>(std::count_if(calls.data(), calls.data() + call + 1, same_name));
        Rule rule = Rule{entry.entry}.effect(static_cast<Effect>(effect));
        if (code == kCodeChoices - 1) {
          rule = rule.error(CUDA_ERROR_ILLEGAL_ADDRESS);
        } else if (code != 0) {
          rule = rule.error(entry.errors[code % entry.errors.size()]);
        }
        return repeats == 3 ? rule.when_from(when) : rule.when(when);
      },
      any_index(count), any_index(kCodeChoices), any_index(3), any_index(4));
}

/// From one to `max_rules` such rules. The first fault may keep the others from firing. Throws
/// std::invalid_argument if there are no calls or `max_rules` is 0.
[[nodiscard]] inline rc::Gen<Plan> any_plan(std::vector<Entry> calls, std::size_t max_rules = 4) {
  if (max_rules == 0) throw std::invalid_argument{"a plan needs room for a rule"};
  const rc::Gen<std::vector<Rule>> rules = rc::gen::container<std::vector<Rule>>(any_rule(std::move(calls)));
  // A container of free size shrinks by dropping any of its elements.
  return rc::gen::map(
      rc::gen::suchThat(rc::gen::resize(static_cast<int>(max_rules), rules),
                        [=](const auto& some) { return !some.empty() && some.size() <= max_rules; }),
      [](std::vector<Rule> some) { return Plan{std::move(some)}; });
}

}  // namespace misfire
