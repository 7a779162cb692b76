// A pool's cache proper: which idle block serves a request, and which go when a limit is passed.
#pragma once

#include <misfire/runtime/pool_options.h>

#include <map>

#include "block.h"

namespace misfire::detail {

/// The size of the largest block that may serve a request.
[[nodiscard]] std::size_t largest_fit(const PoolOptions& options, std::size_t bytes) noexcept;

/// Makes no driver call and takes no lock. Blocks that must be freed are moved to a list of the caller's.
class IdleBlocks {
 public:
  IdleBlocks(const PoolOptions& options, std::pmr::memory_resource* memory) noexcept
      : options_{options}, by_age_{memory}, by_size_{memory} {}

  /// Moves a block that fits to `to`. Null if there is none.
  [[nodiscard]] Block* take(std::size_t bytes, BlockList& to) noexcept;

  /// Takes the block in from `from`, and moves what is then over the limits to `unwanted`. If the host has
  /// no memory for the index, the block itself is unwanted: HostAllocationFailed.
  [[nodiscard]] Status add(Block& block, BlockList& from, BlockList& unwanted);

  void take_all(BlockList& to) noexcept;

  /// Fills in the figures about idle memory.
  void describe(PoolStats& stats) const noexcept;

 private:
  /// Size, then order of arrival.
  using Index = std::pmr::map<std::pair<std::size_t, std::uint64_t>, Block*>;

  [[nodiscard]] bool is_only_one_of_its_size(Index::iterator entry) const noexcept;
  [[nodiscard]] bool is_over_a_limit() const noexcept;
  void remove(Index::iterator entry, BlockList& to) noexcept;

  PoolOptions options_;
  BlockList by_age_;
  Index by_size_;
  std::uint64_t arrivals_ = 0;
  std::size_t bytes_ = 0;
  std::size_t sizes_ = 0;
  std::size_t high_water_ = 0;
  std::size_t evictions_ = 0;
};

}  // namespace misfire::detail
