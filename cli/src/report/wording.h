// What the forms of a report say in the same words. The results are printable.
#pragma once

#include "report/shown_frames.h"

namespace misfire::cli {

/// Such as "leak: the program went on without releasing a stream".
[[nodiscard]] std::string title_of(const Finding& finding);

/// One sentence.
[[nodiscard]] std::string_view meaning_of(FindingKind kind) noexcept;

/// Such as "cuMemAlloc -> CUDA_ERROR_OUT_OF_MEMORY".
[[nodiscard]] std::string action_of(const Finding::Step& step);

/// The shell command that shows the finding again. `program` is what follows "--", already quoted.
[[nodiscard]] std::string again_command(const Report& report, const Finding& finding,
                                        std::string_view program);

/// The lines of each step, and one with `again_command`.
[[nodiscard]] std::string finding_lines(const ShownFrames& frames, const Finding& finding,
                                        std::string_view program);

/// Such as "2 findings, 1 suppressed".
[[nodiscard]] std::string verdict_of(const Report& report);

/// What was run, such as "42 runs with faults: 3 survived, ... (shard 1 of 4, 2.5 s)".
[[nodiscard]] std::string extent_of(const Report& report);

/// Why the report does not cover what it was meant to. Empty if it does.
[[nodiscard]] std::string shortfall_of(const Report& report);

}  // namespace misfire::cli
