// How the launch of a graph is laid out on streams.
#pragma once

#include "graphs/plan.h"

namespace misfire::fake {

/// One operation of a launch.
struct Stage {
  const Step* step = nullptr;      ///< null where the nodes of a child graph join
  std::vector<std::size_t> after;  ///< earlier stages
  /// The stream that runs it. Stages share one only if the graph orders them.
  std::shared_ptr<Stream> lane;
  bool is_leaf = true;
};

/// The steps of a plan and of its child graphs, in an order that they can be submitted in. A conditional node
/// is one stage, bodies included. The stages point into the plan.
[[nodiscard]] std::vector<Stage> schedule_of(const Plan& plan, CUcontext usual_context);

}  // namespace misfire::fake
