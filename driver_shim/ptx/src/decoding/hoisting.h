// Moves out of a routine the statements whose results are the same for every warp of a launch.
//
// Much of a short kernel is such: its parameters, the size of its blocks, and arithmetic on those.
#pragma once

#include "running/code.h"

namespace misfire::ptx {

/// One statement, decoded.
struct Step {
  std::vector<Instruction> instructions;
  /// The registers that it names.
  std::vector<Row> sources;
  std::vector<Row> destinations;
  /// It always runs, does nothing but set its destinations, and depends only on its sources and on the
  /// launch.
  bool is_pure = false;
  bool is_guarded = false;
  /// Set by `lay_out`.
  bool is_hoisted = false;
};

/// Fills in the routine's `instructions` and `set_up`. Gives the place in `instructions` at which each step
/// starts.
[[nodiscard]] std::vector<std::size_t> lay_out(std::vector<Step>& steps, Routine& routine);

}  // namespace misfire::ptx
