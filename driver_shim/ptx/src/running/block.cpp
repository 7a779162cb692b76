#include "running/block.h"

#include "loading/alignment.h"
#include "running/inspector.h"

namespace misfire::ptx {

namespace {

constexpr std::size_t kSharedGranule = 128;

}  // namespace

Block::Block(Grid& grid, Cluster& cluster, unsigned rank)
    : grid_{grid}, cluster_{cluster}, rank_{rank}, shared_bytes_{grid.shared_bytes()} {
  shared_.resize(align_up(shared_bytes_, kSharedGranule));
  warps_.reserve(grid.thread_ids.size());
  for (unsigned index = 0; index < grid.thread_ids.size(); ++index) warps_.emplace_back(grid, *this, index);
}

void Block::reset(const Extent& id) noexcept {
  id_ = id;
  std::ranges::fill(shared_, kUnsetByte);
  for_each_lane(std::exchange(in_use_, 0), [&](unsigned barrier) { barriers_[barrier] = {}; });
  live_warps_ = warps_.size();
  for (Warp& warp : warps_) warp.reset();
}

void Block::run_round(Round& round) {
  for (Warp& warp : warps_) {
    if (warp.has_ended()) continue;
    round.has_run |= warp.run();
    round.is_waiting |= warp.take_is_waiting();
  }
}

void Block::fault_for_deadlock() { std::ranges::find_if_not(warps_, &Warp::has_ended)->fault_for_deadlock(); }

void Block::end_warp() {
  --live_warps_;
  for_each_lane(in_use_, [&](unsigned barrier) { open_if_complete(barrier); });
}

[[gnu::noinline]] void Block::open(unsigned barrier) {
  passed_ = std::exchange(barriers_[barrier], {});
  in_use_ &= ~(Mask{1} << barrier);
  if (grid_.inspector != nullptr) grid_.inspector->open(*this, barrier);
  for (Warp& warp : warps_) warp.pass_barrier(barrier);
}

}  // namespace misfire::ptx
