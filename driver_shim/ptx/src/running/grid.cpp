#include "running/grid.h"

#include <algorithm>
#include <limits>

namespace misfire::ptx {
namespace {

Extent id_within(const Extent& size, std::uint64_t number) noexcept {
  if (number < size[0]) return {static_cast<unsigned>(number), 0, 0};
  return {static_cast<unsigned>(number % size[0]), static_cast<unsigned>(number / size[0] % size[1]),
          static_cast<unsigned>(number / size[0] / size[1])};
}

}  // namespace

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
  for (unsigned thread = 0; thread < block_threads; ++thread) {
    const Extent id = id_within(how.block, thread);
    for (std::size_t axis = 0; axis < id.size(); ++axis)
      thread_ids[thread / kLanes][axis][thread % kLanes] = id[axis];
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

Launch Grid::own_launch() const noexcept {
  Launch own = launch;
  own.parameters = parameters;
  return own;
}

std::size_t Grid::shared_bytes() const noexcept {
  const std::size_t dynamic = launch.dynamic_shared_bytes;
  return dynamic == 0 ? code.static_shared_bytes : code.dynamic_shared_start + dynamic;
}

Extent Grid::cluster_id(std::uint64_t number) const noexcept {
  if (!launch.cluster) return id_within(launch.grid, number);
  return id_within({launch.grid[0] / cluster_shape[0], launch.grid[1] / cluster_shape[1],
                    launch.grid[2] / cluster_shape[2]},
                   number);
}

Extent Grid::block_id(const Extent& cluster, unsigned rank) const noexcept {
  Extent id = id_within(cluster_shape, rank);
  for (std::size_t axis = 0; axis < id.size(); ++axis) id[axis] += cluster[axis] * cluster_shape[axis];
  return id;
}

bool Grid::has_noted(Mistake::Kind kind) const noexcept {
  return std::ranges::count(mistakes, kind, &Mistake::kind) != 0;
}

void Grid::note(Mistake::Kind kind, std::string message) {
  require_order();
  if (!has_noted(kind)) mistakes.push_back({kind, std::move(message)});
}

std::string triple(const Extent& id) {
  return "(" + std::to_string(id[0]) + ", " + std::to_string(id[1]) + ", " + std::to_string(id[2]) + ")";
}

std::string thread_name(const Extent& thread, const Extent& block) {
  return "thread " + triple(thread) + " of block " + triple(block);
}

}  // namespace misfire::ptx
