// Decides which rule fires on a call, and keeps the record. It makes no driver calls and has no lock.
#pragma once

#include <misfire/injector.h>

#include <chrono>
#include <optional>
#include <vector>

#include "narrowing.h"

namespace misfire {

/// All that is needed to carry a rule out, so that the rule itself may be cleared meanwhile.
struct Firing {
  Injection injection;
  bool sticky = false;
  std::optional<std::chrono::nanoseconds> delay;
  /// The rulebook's edition when the rule was chosen.
  std::uint64_t edition = 0;
};

class Rulebook {
 public:
  /// The entry points that some rule covers, and those for which one asks about each fact.
  struct Coverage {
    detail::EntryBits any;
    detail::EntryBits bytes;
    detail::EntryBits kernel;
    detail::EntryBits site;
    bool has_runtime_calls = false;
  };

  explicit Rulebook(std::uint64_t seed) noexcept : seed_{seed} {}

  void add(Rule rule);
  /// Starts a new edition.
  void clear() noexcept;

  /// Every matching rule counts the call. The first that is due is chosen.
  [[nodiscard]] std::optional<Firing> count(const Call& call, const CallFacts& facts);
  /// Notes that a chosen rule did fire.
  void record(const Firing& firing) noexcept;
  /// Notes that it did not, which gives it back one of its `times`.
  void withdraw(const Firing& firing) noexcept;

  [[nodiscard]] std::uint64_t edition() const noexcept { return edition_; }
  [[nodiscard]] const Coverage& coverage() const noexcept { return coverage_; }
  [[nodiscard]] const std::vector<RuleTally>& tallies() const noexcept { return tallies_; }
  [[nodiscard]] const std::vector<Injection>& injections() const noexcept { return injections_; }

 private:
  std::uint64_t seed_;
  std::uint64_t edition_ = 0;
  Coverage coverage_;
  SiteMatcher sites_;
  std::vector<RuleTally> tallies_;
  /// By rule: its firings, with those that are under way, so that threads cannot overrun `times`.
  std::vector<std::uint64_t> spent_;
  std::vector<Injection> injections_;
};

}  // namespace misfire
