#include "running/cluster.h"

#include "running/inspector.h"

namespace misfire::ptx {

Cluster::Cluster(Grid& grid)
    : grid_{grid}, size_{grid.cluster_shape[0] * grid.cluster_shape[1] * grid.cluster_shape[2]} {
  for (unsigned rank = 0; rank < size_; ++rank) blocks_.emplace_back(grid, *this, rank);
}

void Cluster::reset(std::uint64_t number) {
  number_ = number;
  id_ = grid_.cluster_id(number);
  for (Block& block : blocks_) block.reset(grid_.block_id(id_, block.rank()));
  if (grid_.inspector != nullptr) grid_.inspector->start_cluster(*this);
  awaited_threads_ = size_ * grid_.block_threads;
  has_arrivals_ = false;
}

Cluster::Stop Cluster::run(std::uint64_t pause_at) {
  for (;;) {
    Block::Round round;
    for (Block& block : blocks_) block.run_round(round);
    const auto live = std::ranges::find_if_not(blocks_, &Block::has_ended);
    if (live == blocks_.end()) {
      if (grid_.inspector != nullptr) grid_.inspector->end_cluster(*this);
      return Stop::ended;
    }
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
