// What the program has done wrong.
#pragma once

#include "base/callers.h"

#include <misfire/finding.h>

#include <utility>

namespace misfire::fake {

/// A finding whose sites have no names yet.
struct PendingFinding {
  /// Takes the dynamic linker's lock, so the fake's must not be held.
  [[nodiscard]] Finding named() const;

  FindingKind kind;
  std::string message;
  /// Each with its role, such as "released".
  std::vector<std::pair<const char*, Caller>> steps;
};

/// Keeps a bounded number of findings, however long the program runs.
class FindingLog {
 public:
  using Role = std::pair<const char*, Actor>;

  explicit FindingLog(const Callers& callers) noexcept : callers_{callers} {}

  /// Leaves out unknown actors, and a finding that has been made before by the same ones.
  void report(FindingKind kind, std::string message, std::initializer_list<Role> roles);

  [[nodiscard]] bool has_pending() const noexcept { return !pending_.empty(); }
  [[nodiscard]] std::vector<PendingFinding> take_pending() noexcept { return std::exchange(pending_, {}); }

  /// The same mistake can then be reported again.
  void clear() noexcept {
    reported_.clear();
    kept_.clear();
  }

  void keep(Finding finding) { kept_.push_back(std::move(finding)); }
  [[nodiscard]] const std::vector<Finding>& kept() const noexcept { return kept_; }

 private:
  const Callers& callers_;
  std::set<std::pair<FindingKind, std::vector<Actor>>> reported_;
  std::vector<PendingFinding> pending_;
  std::vector<Finding> kept_;
};

}  // namespace misfire::fake
