// A trace lists calls as they return, and rules count them as they begin.
#pragma once

#include "convert/trace_reader.h"

#include <cstdint>
#include <map>
#include <optional>

namespace misfire::cli {

/// Puts the calls of one process back in order.
class CallOrder {
 public:
  /// So many calls are held back for one that has not returned. After that it is counted where it turns up.
  static constexpr std::size_t kMostHeld = 50'000;

  /// Whether the number has been used, which means that a new program has the process's id.
  [[nodiscard]] bool has_had(std::uint64_t sequence) const {
    return held_.contains(sequence) || (sequence < next_ && (sequence == 1 || missing_ == 0));
  }

  void add(TracedCall call) { held_.emplace(call.sequence, std::move(call)); }

  /// The next call, if it is known. `at_end` says that no more will be added.
  [[nodiscard]] std::optional<TracedCall> take(bool at_end) {
    if (held_.empty()) return std::nullopt;
    const std::uint64_t sequence = held_.begin()->first;
    if (sequence > next_ && !at_end && held_.size() <= kMostHeld) return std::nullopt;
    if (sequence >= next_) {
      missing_ += sequence - next_;
      next_ = sequence + 1;
    } else {
      --missing_;
      is_exact_ = false;
    }
    return std::move(held_.extract(held_.begin()).mapped());
  }

  /// Whether every call so far has been given in its place.
  [[nodiscard]] bool is_exact() const noexcept { return is_exact_ && missing_ == 0; }

 private:
  std::map<std::uint64_t, TracedCall> held_;
  std::uint64_t next_ = 1;
  std::uint64_t missing_ = 0;
  bool is_exact_ = true;
};

}  // namespace misfire::cli
