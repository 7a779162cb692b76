#include "running/cluster.h"

namespace misfire::ptx {

Cluster::Cluster(Grid& grid)
    : grid_{grid}, size_{grid.cluster_shape[0] * grid.cluster_shape[1] * grid.cluster_shape[2]} {
  for (unsigned rank = 0; rank < size_; ++rank) blocks_.emplace_back(grid, *this, rank);
}

void Cluster::reset(std::uint64_t number) noexcept {
  const Extent& shape = grid_.cluster_shape;
  for (std::size_t axis = 0; axis < id_.size(); ++axis) {
    const unsigned count = grid_.launch.grid[axis] / shape[axis];
    id_[axis] = static_cast<unsigned>(number % count);
    number /= count;
  }
  Extent within{};
  for (Block& block : blocks_) {
    block.reset(
        {id_[0] * shape[0] + within[0], id_[1] * shape[1] + within[1], id_[2] * shape[2] + within[2]});
    advance(within, shape);
  }
  awaited_threads_ = size_ * grid_.block_threads;
  has_arrivals_ = false;
}

Cluster::Stop Cluster::run(std::uint64_t pause_at) {
  for (;;) {
    Block::Round round;
    for (Block& block : blocks_) block.run_round(round);
    const auto live = std::ranges::find_if_not(blocks_, &Block::has_ended);
    if (live == blocks_.end()) return Stop::ended;
    if (round.is_waiting) return Stop::waiting;
    if (!round.has_run) live->fault_for_deadlock();
    if (grid_.instructions >= pause_at) return Stop::paused;
  }
}

void Cluster::open_barrier() {
  has_arrivals_ = false;
  for (Block& block : blocks_) {
    for (Warp& warp : block.warps()) awaited_threads_ += warp.pass_cluster_barrier();
  }
}

}  // namespace misfire::ptx
