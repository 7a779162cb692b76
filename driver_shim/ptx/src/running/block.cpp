#include "running/block.h"

#include "loading/alignment.h"

namespace misfire::ptx {

namespace {

constexpr std::size_t kSharedGranule = 128;

}  // namespace

Block::Block(Grid& grid) : grid_{grid} {
  const std::size_t dynamic = grid.launch.dynamic_shared_bytes;
  shared_bytes_ = dynamic == 0 ? grid.code.static_shared_bytes : grid.code.dynamic_shared_start + dynamic;
  shared_.assign(align_up(shared_bytes_, kSharedGranule), kUnsetByte);
  warps_.reserve(grid.thread_ids.size());
  for (unsigned index = 0; index < grid.thread_ids.size(); ++index) warps_.emplace_back(grid, *this, index);
}

void Block::reset(const Extent& id) noexcept {
  id_ = id;
  for_each_lane(std::exchange(in_use_, 0), [&](unsigned barrier) { barriers_[barrier] = {}; });
  live_warps_ = warps_.size();
  for (Warp& warp : warps_) warp.reset();
}

Block::Stop Block::run(std::uint64_t pause_at) {
  for (;;) {
    bool has_run = false;
    bool is_waiting = false;
    for (Warp& warp : warps_) {
      if (warp.has_ended()) continue;
      has_run |= warp.run();
      is_waiting |= warp.take_is_waiting();
    }
    if (live_warps_ == 0) return Stop::ended;
    if (is_waiting) return Stop::waiting;
    if (has_run && grid_.instructions >= pause_at) return Stop::paused;
    if (has_run) continue;
    std::find_if_not(warps_.begin(), warps_.end(), [](const Warp& warp) {
      return warp.has_ended();
    })->fault_for_deadlock();
  }
}

void Block::arrive(unsigned barrier, unsigned expected, Mask lanes, Mask votes) {
  Tally& tally = barriers_[barrier];
  ++tally.warps;
  tally.threads += static_cast<unsigned>(std::popcount(lanes));
  tally.votes += static_cast<unsigned>(std::popcount(votes));
  tally.expected = expected;
  in_use_ |= Mask{1} << barrier;
  open_if_complete(barrier);
}

void Block::end_warp() {
  --live_warps_;
  for_each_lane(in_use_, [&](unsigned barrier) { open_if_complete(barrier); });
}

void Block::open_if_complete(unsigned barrier) {
  const Tally& tally = barriers_[barrier];
  if (tally.expected == 0 ? tally.warps < live_warps_ : tally.warps * kLanes < tally.expected) return;
  passed_ = std::exchange(barriers_[barrier], {});
  in_use_ &= ~(Mask{1} << barrier);
  for (Warp& warp : warps_) warp.pass_barrier(barrier);
}

}  // namespace misfire::ptx
