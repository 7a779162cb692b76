#pragma once

#include <string>
#include <vector>

namespace misfire::test {

/// The NVTX ranges that are open, outermost first, as a profiler in this process sees them. For one thread.
[[nodiscard]] const std::vector<std::string>& open_ranges();

}  // namespace misfire::test
