// What a faulted run left undone that the clean run did. docs/findings.md gives the rules.
#pragma once

#include <misfire/detail/run.h>

namespace misfire::detail {

/// One for each site, whatever a clean run does.
[[nodiscard]] std::vector<Finding> unreleased_in(const RunLog& log);

/// A fault has fired in `faulted`.
[[nodiscard]] std::vector<Finding> leaks_in(const RunLog& clean, const Run& faulted);
[[nodiscard]] std::vector<Finding> missing_pops_in(const RunLog& clean, const Run& faulted);

}  // namespace misfire::detail
