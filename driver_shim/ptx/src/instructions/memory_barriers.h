// The barrier objects of mbarrier, for the copies that complete on them.
#pragma once

#include "running/warp.h"

namespace misfire::ptx {

/// What an instruction does to a barrier. Its phase ends when no arrival and no byte is outstanding.
struct BarrierChange {
  std::uint32_t arrivals = 0;
  /// More bytes to wait for, or if negative, bytes that have come.
  std::int64_t bytes = 0;
  /// Whether later phases expect that many arrivals fewer.
  bool drops = false;
};

/// Gives the state from before the change. Faults if the counts would leave their range.
std::uint64_t change_barrier(Warp& warp, unsigned lane, Space space, std::uint64_t address,
                             BarrierChange change);

}  // namespace misfire::ptx
