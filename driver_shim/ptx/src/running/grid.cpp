#include "running/grid.h"

#include <algorithm>
#include <limits>

namespace misfire::ptx {

Grid::Grid(const Code& kernel, const Launch& how, Device& on)
    : code{kernel},
      launch{how},
      device{on},
      memory{on},
      frames{kernel},
      cluster_shape{how.cluster.value_or(Extent{1, 1, 1})},
      clusters{std::uint64_t{how.grid[0] / cluster_shape[0]} * (how.grid[1] / cluster_shape[1]) *
               (how.grid[2] / cluster_shape[2])},
      block_threads{how.block[0] * how.block[1] * how.block[2]},
      thread_ids((block_threads + kLanes - 1) / kLanes),
      parameters(how.parameters.begin(), how.parameters.end()),
      deadline{how.budget} {
  Extent id{};
  for (unsigned thread = 0; thread < block_threads; ++thread) {
    for (std::size_t axis = 0; axis < id.size(); ++axis)
      thread_ids[thread / kLanes][axis][thread % kLanes] = id[axis];
    advance(id, how.block);
  }
}

std::uint64_t Grid::read_clock() {
  require_order();
  // The largest step is far less than what a 32-bit cycle counter takes to wrap.
  waited += std::clamp<std::uint64_t>(waited / 128, 32, 1'000'000);
  return launch.start_time + elapsed();
}

void Grid::renew_budget() noexcept {
  if (__builtin_add_overflow(instructions, launch.budget, &deadline))
    deadline = std::numeric_limits<std::uint64_t>::max();
}

bool advance(Extent& id, const Extent& size) noexcept {
  for (std::size_t axis = 0; axis < id.size(); ++axis) {
    if (++id[axis] < size[axis]) return true;
    id[axis] = 0;
  }
  return false;
}

}  // namespace misfire::ptx
