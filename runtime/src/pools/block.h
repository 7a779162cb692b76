#pragma once

#include <misfire/runtime/detail/allocation.h>

#include <algorithm>
#include <list>
#include <optional>
#include <vector>

#include "../progress.h"

namespace misfire::detail {

/// A block is in one list at a time and moves by splicing, so no change of state has to allocate.
using BlockList = std::pmr::list<struct Block>;

/// One of a pool's allocations.
struct Block {
  explicit Block(std::pmr::memory_resource* host_memory) noexcept : other_uses{host_memory} {}

  /// Whether no work is known to touch it any more, whatever the holds say.
  [[nodiscard]] bool is_finished(const Progress& progress) const noexcept {
    return progress.is_complete(use) &&
           std::ranges::all_of(other_uses, [&](const Use& other) { return progress.is_complete(other); });
  }

  /// Makes it a block for `stream`, or for no stream if that is null.
  void assign(std::shared_ptr<Timeline> stream, bool binds) noexcept {
    bound_to = binds ? std::optional{stream->handle} : std::nullopt;
    refuses_other_streams = binds;
    use = {std::move(stream)};
    other_uses.clear();
  }

  Allocation memory;
  /// Where this is in its list.
  BlockList::iterator position;
  /// The work that may touch it. For a device block that was taken for a stream, `until` is set at its
  /// return.
  Use use;
  /// For a pinned block: its copies on other streams than that of the latest.
  std::pmr::vector<Use> other_uses;
  /// Set while it is bound to `use.stream`, which is one of our own.
  std::optional<CUstream> bound_to;
  /// Whether an earlier user's work may still be queued, which only `use.stream` is known to come after.
  bool refuses_other_streams = false;
  /// Once returned: the holds numbered below this were live at the time.
  std::uint64_t hold_barrier = 0;
  /// While idle: its place in the order of arrival.
  std::uint64_t idle_since = 0;
};

inline void move_block(Block& block, BlockList& from, BlockList& to) noexcept {
  to.splice(to.end(), from, block.position);
}

inline void quarantine_block(Block& block, BlockList& from) noexcept {
  block.memory.quarantine();
  from.erase(block.position);
}

/// Gives the first failure. The context is poisoned after it, so the rest go to the quarantine.
[[nodiscard]] inline Status free_blocks(BlockList& blocks) {
  Status first;
  for (Block& block : blocks) {
    const Status freed = block.memory.free();
    if (first) first = freed;
  }
  return first;
}

}  // namespace misfire::detail
