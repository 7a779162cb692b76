// Reads a flat texture of one level for all lanes at once. Its results are those of `Sampler`.
#pragma once

#include "instructions/textures/sampler.h"

namespace misfire::ptx {

/// The rows of a lookup, which may be the same as each other.
struct WarpLookup {
  /// Floats, or whole numbers for a fetch.
  const std::uint32_t* x;
  const std::uint32_t* y;
  bool fetches;
  /// What all lanes share.
  Sampler::Place place;
  std::array<Row, 4> results;
};

/// False, having done nothing, for a texture or for coordinates that have to go lane by lane.
[[nodiscard]] bool sample_for_warp(const Texture& texture, const WarpLookup& lookup, Registers registers,
                                   Mask active, Warp& warp);

}  // namespace misfire::ptx
