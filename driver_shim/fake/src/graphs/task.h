// What a node of a graph does.
#pragma once

#include "streams/stream.h"

#include <map>

namespace misfire::fake {

class Condition;
class GraphAllocation;

/// Those that the program has set, by their CUlaunchAttributeID.
using KernelAttributes = std::map<unsigned, CUlaunchAttributeValue>;

struct Task {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  /// A node that records or waits for an event has it in a `Marker`.
  Work work;
  CUresult fault = CUDA_SUCCESS;  ///< as `Operation::fault`
  hazards::Actor actor{};         ///< the call that made the node

  // Each of the rest belongs to one or two types of node.
  /// A child graph, or the bodies of a conditional node. The node owns them.
  std::vector<CUgraph> children;
  KernelAttributes attributes;
  /// A copy as the program described it.
  std::shared_ptr<const CUDA_MEMCPY3D> description;
  CUcontext batch_context = nullptr;
  /// What a memory node allocates or frees.
  std::shared_ptr<GraphAllocation> allocation;
  std::shared_ptr<Condition> condition;
  CUgraphConditionalNodeType conditional_type = CU_GRAPH_COND_TYPE_IF;
};

/// The context that a task has to run in, or null if any will do.
[[nodiscard]] CUcontext context_of(const Task& task) noexcept;

/// Work that only calls the function, under the fake's lock, when its turn comes.
[[nodiscard]] Work work_that_calls(std::function<void()> function);

}  // namespace misfire::fake
