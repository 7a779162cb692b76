// A sequence is a list of steps, and a step makes a call or a few. Every list is safe to run: a step uses
// only objects that are alive, and does nothing if its call could fault the device or depend on timing.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace misfire::sequences {

class Session;

struct StepKind {
  /// Identifies the kind in a recording.
  std::string_view name;
  /// How often it is picked, relative to the other kinds.
  unsigned weight;
  void (*run)(Session& session);
};

struct Step {
  const StepKind* kind;
  /// They pick the step's objects and arguments. Zero is always the plainest choice.
  std::array<std::uint8_t, 8> choices;
};

using Sequence = std::vector<Step>;

inline constexpr std::size_t kMaxSteps = 64;

/// The same seed gives the same sequence on every machine.
[[nodiscard]] Sequence generate(std::uint64_t seed);

/// Null if no kind has the name.
[[nodiscard]] const StepKind* find_step_kind(std::string_view name);

}  // namespace misfire::sequences
