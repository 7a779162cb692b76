// The data that the edges of a graph can carry. It lets a kernel start early, which it never has to.
#pragma once

#include "graphs/graph.h"

#include <cstring>

namespace misfire::fake {

[[nodiscard]] inline bool are_alike(const CUgraphEdgeData& a, const CUgraphEdgeData& b) noexcept {
  return std::memcmp(&a, &b, sizeof a) == 0;
}

[[nodiscard]] inline bool is_plain(const CUgraphEdgeData& data) noexcept { return are_alike(data, {}); }

/// Whether an edge between nodes of these types can have the data.
[[nodiscard]] inline bool can_join(const CUgraphEdgeData& data, CUgraphNodeType from,
                                   CUgraphNodeType to) noexcept {
  if (is_plain(data)) return true;
  if (!are_alike(data, {data.from_port, 0, data.type}) || from != CU_GRAPH_NODE_TYPE_KERNEL) return false;
  if (data.type == CU_GRAPH_DEPENDENCY_TYPE_DEFAULT)
    return data.from_port == CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER;
  return data.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC && to == CU_GRAPH_NODE_TYPE_KERNEL &&
         (data.from_port == CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC ||
          data.from_port == CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER);
}

/// As `can_join`, for the edges from some nodes, which exist. `data` may be null.
[[nodiscard]] inline bool can_lead_to(const Graphs& graphs, const CUgraphNode* from,
                                      const CUgraphEdgeData* data, std::size_t count, CUgraphNodeType to) {
  for (std::size_t index = 0; data != nullptr && index < count; ++index) {
    if (!can_join(data[index], graphs.nodes.find(from[index])->task.type, to)) return false;
  }
  return true;
}

}  // namespace misfire::fake
