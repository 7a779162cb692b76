// How a copy splits into single bytes at its ends and 16-byte chunks between them.
#pragma once

#include <cstddef>

namespace misfire::device {

inline constexpr unsigned kChunkBytes = 16;

/// Chunks are aligned in the target. Each end has fewer than two chunks' worth of bytes.
struct CopyPlan {
  std::size_t chunks;
  unsigned head_bytes;
  unsigned tail_bytes;
};

}  // namespace misfire::device
