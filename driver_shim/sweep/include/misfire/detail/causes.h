// Which findings are one and the same mistake. docs/findings.md gives the rules.
#pragma once

#include <misfire/sweep_report.h>

namespace misfire::detail {

/// Equal for findings with one cause, whatever led there.
[[nodiscard]] std::string cause_of(const Finding& finding);

/// Whether the step is a part of the mistake itself, and not a fault that led to it.
[[nodiscard]] bool is_own_step(const Finding::Step& step) noexcept;

/// The last fault on the way to the finding, or null.
[[nodiscard]] const Finding::Step* last_fault_of(const Finding& finding) noexcept;

/// Counts `other`'s runs as `kept`'s.
void absorb(Finding& kept, const Finding& other);

/// Makes one finding of those whose unchecked call is in one helper, unless some caller of that helper
/// reported the same fault: the mistake is then each other caller's own. It needs all of a sweep's runs.
void group_by_helper(std::vector<Finding>& findings, const std::vector<SweepRun>& runs);

/// Whether a kernel read what the failed call should have written.
[[nodiscard]] bool is_read_after_lost_write(const Finding& finding);

/// Whether the host was seen using a result on a protected page.
[[nodiscard]] bool is_early_use(const Finding& finding) noexcept;

}  // namespace misfire::detail
