// The layer that makes calls fail as a plan says.
#pragma once

#include <misfire/driver.h>
#include <misfire/plan.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace misfire {

/// One firing of a rule.
struct Injection {
  std::size_t rule = 0;  ///< its place among the injector's rules, from 0
  Entry entry{};
  CUresult code = CUDA_SUCCESS;  ///< CUDA_SUCCESS if the rule only delays
  Effect effect = Effect::before;
  std::uint64_t occurrence = 0;  ///< the rule's count at this call: what `when=` would say
  CallSite site;
};

/// How many calls a rule has matched, and on how many of them it fired.
struct RuleTally {
  Rule rule;
  std::uint64_t matched = 0;
  std::uint64_t fired = 0;
};

/// Works the same over the fake and over a real driver. Copies share their state, and `driver()` keeps that
/// alive. Safe to use from any thread. A call that no rule covers takes no lock, unless it looks up a kernel
/// or meets a fault.
class Injector {
 public:
  static constexpr std::size_t kMaxInjectionsKept = 10'000;

  /// Hears of each firing as `injections` would list it, on the thread that made the call. It must not throw.
  using Listener = std::function<void(const Injection&)>;

  /// Arms the plan's rules over `next`, which it keeps alive. Of the plan's settings it uses only the seed.
  explicit Injector(Driver next, Plan plan = {}, Listener listener = {});

  /// The table whose calls meet the rules.
  [[nodiscard]] const Driver& driver() const noexcept { return driver_; }

  /// The first `kMaxInjectionsKept` firings, in order. A rule with a delay is listed as the delay begins.
  /// Otherwise an `after` or `deferred` rule has not fired if the call failed by itself.
  [[nodiscard]] std::vector<Injection> injections() const;

  /// Every rule, in order, with exact counts.
  [[nodiscard]] std::vector<RuleTally> tallies() const;

  /// The rules that have yet to fire, in order. A test that has any has not tested what it meant to.
  [[nodiscard]] std::vector<Rule> unfired_rules() const;

  /// Arms one more rule, after the others. It counts calls from now.
  void add(Rule rule);

  /// Forgets the rules and their injections, and ends the delays in progress. What has been done to the
  /// device stays: a sticky fault, and a deferred one that no call has met yet.
  void clear();

  /// Does what `clear` does, and also stops imitating faults of the device. It does not undo one in the
  /// driver below.
  void reset();

 private:
  class State;

  std::shared_ptr<State> state_;
  Driver driver_;
};

}  // namespace misfire
