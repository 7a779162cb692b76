// One test's driver.
#pragma once

#include <misfire/finding.h>
#include <misfire/injector.h>
#include <misfire/testing/back_end.h>
#include <misfire/testing/failing_memory.h>
#include <misfire/testing/parking.h>
#include <misfire/testing/redirection.h>
#include <misfire/trace.h>

#include <iosfwd>
#include <string_view>
#include <vector>

namespace misfire {

/// A trace, over parking, over an injector, over a new fake. Declare it before what uses it.
///
/// A test whose fault never fired has tested nothing, so the destructor fails the test for each such rule.
/// With misfire::redirect it also gets the process's own `cu*` and `cuda*` calls. Safe to use from any
/// thread.
class Testbed {
 public:
  /// Takes the text of a plan: one rule or setting a line. Throws std::invalid_argument if it does not parse.
  explicit Testbed(std::string_view plan = {}, const BackEnd& back_end = {});
  explicit Testbed(const Plan& plan, const BackEnd& back_end = {});
  Testbed(const Testbed&) = delete;
  Testbed& operator=(const Testbed&) = delete;
  ~Testbed();

  /// The table to give to the code under test. A copy of it goes on working after the testbed has ended.
  [[nodiscard]] const Driver& driver() const noexcept { return trace_.driver(); }
  /// The fake below the layers. Throws std::bad_optional_access if the back end is not a fake.
  [[nodiscard]] const FakeDriver& fake() const { return fake_.value(); }
  /// Host memory that fails on request, for `ContextOptions::host_memory`. It ends with the testbed.
  [[nodiscard]] FailingMemory& host_memory() noexcept { return host_memory_; }

  /// Arms more rules, one a line. They count calls from now. Throws std::invalid_argument if the text does
  /// not parse or has a setting.
  void inject(std::string_view rules);
  void inject(Rule rule) { injector_.add(std::move(rule)); }
  /// Lists the faults that have fired, in order.
  [[nodiscard]] std::vector<Injection> injections() const { return injector_.injections(); }
  /// Stops a rule that never fires from failing the test. It is for generated plans, and for rules that are
  /// there to show that a call is never made. Call it from the thread that will end the testbed.
  void allow_unfired_rules() noexcept { allows_unfired_rules_ = true; }

  /// Holds up a later call, as `Parking::park` does.
  ParkedCall park(Entry entry, ParkAt at = ParkAt::entry, std::uint64_t nth = 1) const {
    return parking_.park(entry, at, nth);
  }

  /// The calls that have returned, in the order in which they began.
  [[nodiscard]] std::vector<TraceRecord> calls() const { return trace_.records(); }
  /// Their names, such as "cuMemAlloc".
  [[nodiscard]] std::vector<std::string_view> call_names() const;
  /// How many of them were to any form of the entry point.
  [[nodiscard]] std::size_t count(Entry entry) const;
  /// The same by a name of either API, such as "cudaMalloc". Throws std::invalid_argument for an unknown one.
  [[nodiscard]] std::size_t count(std::string_view name) const;
  /// Forgets the calls so far, such as those of a test's set-up.
  void forget_calls() { trace_.clear(); }

  /// What the fake has seen go wrong. Other back ends see nothing.
  [[nodiscard]] std::vector<Finding> findings() const;

  /// The rules, and the latest calls.
  friend std::ostream& operator<<(std::ostream& stream, const Testbed& bed);

 private:
  FailingMemory host_memory_;
  std::optional<FakeDriver> fake_;
  Injector injector_;
  Parking parking_;
  TraceLog trace_;
  detail::Redirection redirection_;
  bool allows_unfired_rules_ = false;
};

}  // namespace misfire
