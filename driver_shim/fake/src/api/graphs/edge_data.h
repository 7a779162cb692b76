// The data that the edges of a graph can carry.
#pragma once

#include "api/request.h"

#include <cstring>

namespace misfire::fake {

/// Only plain edges are modelled: those whose data is absent or all zeros.
[[nodiscard]] inline CUresult check_edge_data(Request& request, const CUgraphEdgeData* data,
                                              std::size_t count) {
  constexpr CUgraphEdgeData kPlain{};
  for (std::size_t index = 0; data != nullptr && index < count; ++index) {
    if (std::memcmp(&data[index], &kPlain, sizeof kPlain) != 0) {
      return request.unmodelled("programmatic dependencies");
    }
  }
  return CUDA_SUCCESS;
}

}  // namespace misfire::fake
