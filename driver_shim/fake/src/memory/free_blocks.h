// The addresses that a pool can hand out again, and who may have them.
#pragma once

#include "memory/allocation.h"

#include <deque>
#include <optional>
#include <set>
#include <tuple>

namespace misfire::fake {

/// A place in a stream's order. The default stands for the host, or for a stream that has had no work.
struct StreamPosition {
  hazards::Lane lane = hazards::Lane::host;
  hazards::Stamp stamp;
};

/// Addresses that serve one allocation after another, each from their start. A block is never split or
/// joined, so the gap after it goes on catching overruns.
struct FreeBlock {
  /// Has no bytes if the addresses are the host's, which are not used again.
  Range range;
  /// How much of the pool's memory stays taken until the host has seen the free.
  std::uint64_t pending_bytes = 0;
  /// The free of its latest allocation. The lane is the host's once the host has seen that.
  StreamPosition freed;
  hazards::Actor freed_by{};
};

class FreeBlocks {
 public:
  void add(FreeBlock block);
  /// The queued free of the block has run, which the host may learn at any later time.
  void note_free_has_run(CUdeviceptr address);
  /// Opens to all streams the blocks whose frees the host has seen.
  void settle(const hazards::Order& order);
  /// Lets the pool give back the memory of all frees that have run, whether or not the host has seen them.
  void drop_memory_of_run_frees() noexcept;

  /// The smallest block of at least this size whose free comes before the position. `follows_events` lets it
  /// be a recent free of another stream.
  [[nodiscard]] const FreeBlock* best_fit(std::size_t bytes, const StreamPosition& position,
                                          bool follows_events) const;
  /// The largest that the position's stream has freed, or else that the host has seen freed; or null.
  [[nodiscard]] const FreeBlock* largest(const StreamPosition& position) const;
  /// The block is free.
  FreeBlock take(CUdeviceptr address);

  [[nodiscard]] std::uint64_t pending_bytes() const noexcept { return pending_bytes_; }

 private:
  using Key = std::tuple<hazards::Lane, std::size_t, CUdeviceptr>;
  [[nodiscard]] static Key key_of(const FreeBlock& block) noexcept {
    return {block.freed.lane, block.range.bytes, block.range.address};
  }
  [[nodiscard]] const FreeBlock* usable(CUdeviceptr address, const StreamPosition& position) const;

  std::map<CUdeviceptr, FreeBlock> blocks_;
  std::set<Key> by_size_;
  /// Where the latest queued frees were. Some of those blocks have been taken since.
  std::deque<CUdeviceptr> recent_;
  std::set<CUdeviceptr> have_run_;
  std::uint64_t pending_bytes_ = 0;
};

}  // namespace misfire::fake
