// Counts the answers that a run has checked, and says how many when it ends.
#pragma once

namespace misfire::conformance {

/// Safe from any thread, and from a forked child.
void tally_answer(const char* question, const char* file, int line) noexcept;

}  // namespace misfire::conformance
