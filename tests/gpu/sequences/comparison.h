// Compares another driver's answers with the fake's, and shrinks a difference.
#pragma once

#include "recording.h"

#include <chrono>
#include <map>
#include <optional>

namespace misfire::sequences {

struct Difference {
  /// Such as "cuMemFree: the GPU gave 1, and the fake 0". One mistake in the fake tends to give one kind.
  std::string kind;
  /// The sequence up to the difference, with the GPU's answers, as a test for tests/gpu/conformance.
  std::string conformance_case;
  Record record;
};

struct Comparison {
  /// The calls that were compared. Those after a difference are not.
  std::size_t calls = 0;
  std::optional<Difference> difference;
};

/// Runs the sequence on a new fake.
[[nodiscard]] Comparison compare_with_fake(const Record& record);

using Oracle = std::function<Answers(const Sequence&)>;
using Deadline = std::chrono::steady_clock::time_point;

/// Drops steps and simplifies choices for as long as the oracle still shows the same kind of difference.
[[nodiscard]] Difference shrink(Difference difference, const Oracle& oracle, Deadline deadline);

/// The outcome of many comparisons.
struct Tally {
  struct Kind {
    std::size_t count;
    Difference shortest;
  };

  void add(const Record& record);

  std::size_t sequences = 0;
  std::size_t calls = 0;
  std::map<std::string, Kind> kinds;
};

std::ostream& operator<<(std::ostream& stream, const Tally& tally);

}  // namespace misfire::sequences
