// The object behind the handle of an executable graph.
#pragma once

#include "graphs/schedule.h"

#include <unordered_map>

namespace misfire::fake {

struct Executable {
  CUgraphExec handle = nullptr;
  CUcontext context = nullptr;
  cuuint64_t flags = 0;
  /// An update changes its tasks but never its shape, so the two members below can point into it.
  Plan plan;
  std::vector<Stage> stages;
  /// By the nodes that it was instantiated from.
  std::unordered_map<CUgraphNode, Step*> steps;
  /// The graph that its memory nodes come from, if it has any.
  CUgraph memory_source = nullptr;
  Point last_launch;
};

}  // namespace misfire::fake
