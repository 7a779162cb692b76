#include "rulebook.h"

#include <misfire/result_code.h>

#include <new>

namespace misfire {
namespace {

/// One step of SplitMix64. Saved plans depend on these constants.
constexpr std::uint64_t scramble(std::uint64_t value) noexcept {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

/// In [0, 1). A hash and not a generator, so that one rule's draws do not depend on other calls.
constexpr double draw(std::uint64_t seed, std::uint64_t rule, std::uint64_t count) noexcept {
  return static_cast<double>(scramble(scramble(scramble(seed) ^ rule) ^ count) >> 11) * 0x1p-53;
}

}  // namespace

void Rulebook::add(Rule rule) {
  spent_.resize(tallies_.size() + 1);
  coverage_.has_runtime_calls |= rule.calls_.has_runtime_calls();
  const Rule& added = tallies_.emplace_back(RuleTally{std::move(rule)}).rule;
  const detail::EntryBits& entries = added.calls_.entries();
  coverage_.any |= entries;
  if (added.terms().min_bytes) coverage_.bytes |= entries;
  if (!added.terms().kernel.empty()) coverage_.kernel |= entries;
  if (!added.terms().site.empty()) coverage_.site |= entries;
}

void Rulebook::clear() noexcept {
  ++edition_;
  coverage_ = {};
  tallies_.clear();
  spent_.clear();
  injections_.clear();
}

std::optional<Firing> Rulebook::count(const Call& call, const CallFacts& facts) {
  std::optional<Firing> chosen;
  for (std::size_t index = 0; index < tallies_.size(); ++index) {
    RuleTally& tally = tallies_[index];
    const Rule::Terms& terms = tally.rule.terms();
    // A rule that can meet a runtime call must not meet the same call again on its way to the driver.
    if (!tally.rule.covers(call.entry) || (call.outer != nullptr && tally.rule.calls_.has_runtime_calls()) ||
        !facts.satisfy(terms, sites_))
      continue;
    const std::uint64_t count = ++tally.matched;
    if (chosen || !terms.when.contains(count) || draw(seed_, index, count) >= terms.probability) continue;
    if (spent_[index] == terms.times) continue;
    ++spent_[index];
    const CUresult code = tally.rule.code_for(call.entry);
    chosen = Firing{.injection = {index, call.entry, code, terms.effect, count, call.site},
                    .sticky = terms.sticky.value_or(is_sticky(code)),
                    .delay = terms.delay,
                    .edition = edition_};
  }
  return chosen;
}

void Rulebook::withdraw(const Firing& firing) noexcept {
  if (firing.edition == edition_) --spent_[firing.injection.rule];
}

void Rulebook::record(const Firing& firing) noexcept {
  if (firing.edition != edition_) return;
  ++tallies_[firing.injection.rule].fired;
  if (injections_.size() == Injector::kMaxInjectionsKept) return;
  try {
    injections_.push_back(firing.injection);
  } catch (const std::bad_alloc&) {
    // The call may come from a destructor that is coping with the same shortage. The count is still exact.
  }
}

}  // namespace misfire
