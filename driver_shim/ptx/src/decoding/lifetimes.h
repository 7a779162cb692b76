// Finds when each register is in use, so that those which are not in use at once can share a row.
//
// Compilers give nearly every value a register of its own. A frame with a row for each would not fit in the
// processor's cache.
#pragma once

#include "decoding/hoisting.h"

namespace misfire::ptx {

/// From one step to another, with both.
struct Stretch {
  std::size_t first = 0;
  std::size_t last = 0;
};

/// A branch, by the steps at its two ends.
struct Jump {
  std::size_t from = 0;
  std::size_t to = 0;
};

/// Outside its stretch, no thread needs what a register holds. One that is set up with the frame has none.
[[nodiscard]] std::unordered_map<Row, Stretch> lifetimes_in(std::span<const Step> steps,
                                                            std::span<const Jump> jumps);

}  // namespace misfire::ptx
