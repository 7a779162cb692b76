#pragma once

#include <misfire/runtime/detail/allocation.h>

#include <list>
#include <optional>

#include "progress.h"

namespace misfire::detail {

/// A block is in one list at a time and moves by splicing, so no change of state has to allocate.
using BlockList = std::pmr::list<struct Block>;

/// One of a pool's allocations.
struct Block {
  Allocation memory;
  /// Where this is in its list.
  BlockList::iterator position;
  /// The work that is known to touch it, whatever the holds say.
  Use use;
  /// Set while it is bound to `use.stream`, which is one of our own.
  std::optional<CUstream> bound_to;
  /// Once returned: the holds numbered below this were live at the time.
  std::uint64_t hold_barrier = 0;
  /// While idle: its place in the order of arrival.
  std::uint64_t idle_since = 0;
};

inline void move_block(Block& block, BlockList& from, BlockList& to) noexcept {
  to.splice(to.end(), from, block.position);
}

}  // namespace misfire::detail
