// The addresses that a pool can hand out again, and who may have them.
#pragma once

#include "memory/allocation.h"

#include <deque>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

namespace misfire::fake {

/// A place in a stream's order. The default stands for the host, or for a stream that has had no work.
struct StreamPosition {
  hazards::Lane lane = hazards::Lane::host;
  hazards::Stamp stamp;
  CUcontext context = nullptr;
  /// Whether a wait for its context's legacy stream covers it.
  bool is_blocking = false;
};

using PositionTest = std::function<bool(const StreamPosition&)>;

/// Addresses that serve one allocation after another, each from their start. A block is never split or
/// joined, so the gap after it goes on catching overruns.
struct FreeBlock {
  /// Has no bytes if the addresses are the host's, which are not used again.
  Range range;
  /// How much of the pool's memory stays taken until a wait has covered the free.
  std::uint64_t pending_bytes = 0;
  /// The free of its latest allocation.
  StreamPosition freed;
  hazards::Actor freed_by{};
  /// Whether any stream may have it, since the host has seen the free.
  bool is_open = false;
  /// Orders the frees of one stream. `FreeBlocks::add` gives it to a block that has none.
  std::uint64_t serial = 0;
};

class FreeBlocks {
 public:
  void add(FreeBlock block);
  /// The queued free of the block has run, which the host may learn at any later time.
  void note_free_has_run(CUdeviceptr address);
  /// Opens to all streams the blocks whose frees the host has seen.
  void open_known(const hazards::Order& order);
  /// Opens the blocks whose frees a wait has covered, and lets the pool give back their memory.
  void settle(const PositionTest& was_waited_for);
  /// Lets the pool give back the memory of all frees that have run, whether or not the host has seen them.
  void drop_memory_of_run_frees();

  /// The smallest block of at least this size whose free comes before the position. `follows_events` lets it
  /// be a recent free of another stream.
  [[nodiscard]] const FreeBlock* best_fit(std::size_t bytes, const StreamPosition& position,
                                          bool follows_events) const;
  /// The largest that the position's stream has freed, or else that the host has seen freed; or null.
  [[nodiscard]] const FreeBlock* largest(const StreamPosition& position) const;
  /// The block is free.
  FreeBlock take(CUdeviceptr address);

  [[nodiscard]] std::uint64_t pending_bytes() const noexcept { return pending_bytes_; }
  /// The pending bytes that other streams have freed, and that this one cannot use. It can use `chosen`,
  /// which may be null.
  [[nodiscard]] std::uint64_t withheld_from(hazards::Lane lane, const FreeBlock* chosen) const;

 private:
  using Key = std::tuple<hazards::Lane, std::size_t, CUdeviceptr>;
  /// The host's lane stands for all streams.
  [[nodiscard]] static hazards::Lane owner_of(const FreeBlock& block) noexcept {
    return block.is_open ? hazards::Lane::host : block.freed.lane;
  }
  [[nodiscard]] static Key key_of(const FreeBlock& block) noexcept {
    return {owner_of(block), block.range.bytes, block.range.address};
  }
  /// By the stream of the free, and then in that stream's order.
  using Frees = std::set<std::tuple<hazards::Lane, std::uint64_t, CUdeviceptr>>;
  [[nodiscard]] static Frees::value_type free_of(const FreeBlock& block) noexcept {
    return {block.freed.lane, block.serial, block.range.address};
  }
  /// For each stream, takes its blocks up to the first whose free does not match.
  [[nodiscard]] std::vector<FreeBlock> take_earliest(const Frees& frees, const PositionTest& matches);
  [[nodiscard]] const FreeBlock* usable(CUdeviceptr address, const StreamPosition& position) const;

  std::map<CUdeviceptr, FreeBlock> blocks_;
  std::set<Key> by_size_;
  /// Where the latest queued frees were. Some of those blocks have been taken since.
  std::deque<CUdeviceptr> recent_;
  /// The blocks whose frees have run and are not settled: first those that are not open, then those that are.
  Frees have_run_;
  Frees opened_early_;
  std::uint64_t last_serial_ = 0;
  std::map<hazards::Lane, std::uint64_t> pending_by_owner_;
  std::uint64_t pending_bytes_ = 0;
};

}  // namespace misfire::fake
