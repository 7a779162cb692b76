// Values for runs of bytes.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <map>

namespace misfire::hazards {

/// From `start` up to, and without, `end`.
struct Span {
  std::uint64_t start = 0;
  std::uint64_t end = 0;

  [[nodiscard]] bool is_empty() const noexcept { return start >= end; }
  [[nodiscard]] std::uint64_t size() const noexcept { return is_empty() ? 0 : end - start; }
  [[nodiscard]] Span within(Span other) const noexcept {
    return {std::max(start, other.start), std::min(end, other.end)};
  }

  friend bool operator==(const Span&, const Span&) = default;
};

/// Every byte starts with the default value. The spans that it is given are not empty.
template <class Value>
class SpanMap {
 public:
  /// Calls `visit(part, value)` for each part of the span, in order.
  template <class Visit>
  void visit(Span span, Visit visit) const {
    auto next = runs_.upper_bound(span.start);
    const Value* value = next == runs_.begin() ? &default_ : &std::prev(next)->second;
    for (; next != runs_.end() && next->first < span.end; ++next) {
      visit(Span{span.start, next->first}, *value);
      span.start = next->first;
      value = &next->second;
    }
    visit(span, *value);
  }

  template <class Change>
  void change(Span span, Change change) {
    const auto last = split(span.end);
    for (auto run = split(span.start); run != last; ++run) change(run->second);
  }

  void assign(Span span, Value value) {
    const auto last = split(span.end);
    const auto first = split(span.start);
    runs_.erase(std::next(first), last);
    first->second = std::move(value);
    if constexpr (std::equality_comparable<Value>) {
      if (last->second == first->second) runs_.erase(last);
      if ((first == runs_.begin() ? default_ : std::prev(first)->second) == first->second) runs_.erase(first);
    }
  }

 private:
  using Runs = std::map<std::uint64_t, Value>;

  /// Gives the run that starts there.
  typename Runs::iterator split(std::uint64_t place) {
    const auto next = runs_.lower_bound(place);
    if (next != runs_.end() && next->first == place) return next;
    return runs_.emplace_hint(next, place, next == runs_.begin() ? default_ : std::prev(next)->second);
  }

  Value default_{};
  /// Each value holds from its key to the next.
  Runs runs_;
};

}  // namespace misfire::hazards
