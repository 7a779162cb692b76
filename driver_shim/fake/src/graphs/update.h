// What an executable graph can take over from another graph.
#pragma once

#include "graphs/executable.h"

namespace misfire::fake {

struct UpdateVerdict {
  [[nodiscard]] bool is_allowed() const noexcept { return info.result == CU_GRAPH_EXEC_UPDATE_SUCCESS; }

  CUgraphExecUpdateResultInfo info{};
  const char* reason = "";
};

/// Whether a step can do `next` in place of `old`. It does not look into their graphs.
[[nodiscard]] UpdateVerdict judge_change(const Task& old, const Task& next);

/// Gives the steps of `old`, which is part of the executable graph, the tasks of those in `next`. Changes
/// nothing unless all of that is allowed.
[[nodiscard]] UpdateVerdict update_plan(const Executable& executable, Plan& old, Plan next);

}  // namespace misfire::fake
