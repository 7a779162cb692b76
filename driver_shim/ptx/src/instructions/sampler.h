// Reads a texture bit for bit as a Hopper GPU does. The arithmetic was found by experiment, and the
// differential suite pins it down.
#pragma once

#include "running/warp.h"

namespace misfire::ptx {

/// The bits of four results.
using Texel = std::array<std::uint32_t, 4>;

/// Lives for one instruction. Each member faults if the texture's memory is not there.
class Sampler {
 public:
  struct Place {
    std::array<float, 2> coordinates;
    std::array<int, 2> offsets;  ///< in texels
  };

  Sampler(const Texture& texture, Warp& warp) noexcept;

  /// By whole numbers. Nothing wraps or filters, and all around is zero.
  [[nodiscard]] Texel fetch(std::int64_t x, std::int64_t y, unsigned lane) const;
  [[nodiscard]] Texel sample(const Place& place, unsigned lane) const;
  /// One channel of the four texels that filtering would blend.
  [[nodiscard]] Texel gather(const Place& place, unsigned channel, unsigned lane) const;

 private:
  /// The coordinate in 512ths of a texel, rounded down.
  [[nodiscard]] std::int64_t position(const Place& place, unsigned axis) const noexcept;
  /// In 256ths of a texel, from the centre of the first one.
  [[nodiscard]] std::int64_t blend_position(const Place& place, unsigned axis) const noexcept;
  /// Negative on the border.
  [[nodiscard]] std::int64_t folded(std::int64_t index, unsigned axis) const noexcept;
  /// The channels as they are stored, without a sign.
  [[nodiscard]] Texel stored(std::int64_t x, std::int64_t y, unsigned lane) const;
  [[nodiscard]] Texel converted(Texel texel) const noexcept;
  [[nodiscard]] Texel filtered(const Place& place, unsigned lane) const;

  const Texture& texture_;
  Warp& warp_;
  std::array<std::int64_t, 2> extent_;
  std::array<Texture::Edge, 2> edges_;
  /// How many bits of a normalised coordinate's fraction count.
  int precision_;
};

}  // namespace misfire::ptx
