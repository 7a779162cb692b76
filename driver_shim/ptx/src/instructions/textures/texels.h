// Turns stored texels into results, bit for bit as a Hopper GPU does. The arithmetic was found by experiment,
// and the differential suite pins it down.
#pragma once

#include <misfire/ptx/texture.h>

#include <span>

namespace misfire::ptx {

/// The bits of four channels, or of four results.
using Texel = std::array<std::uint32_t, 4>;

/// Four neighbours in one slice: upper left, upper right, lower left and lower right.
struct Quad {
  /// Shares out a weight, by fractions in 256ths of the way across and down.
  [[nodiscard]] static Quad weighing(int weight, int across, int down) noexcept;

  [[nodiscard]] static std::array<int, 4> weights_for(int weight, int across, int down) noexcept {
    const int right = (weight * across + 128) >> 8;
    const int lower_right = (right * down + 128) >> 8;
    const int lower_left = ((weight - right) * down + 127) >> 8;
    return {weight - right - lower_left, right - lower_right, lower_left, lower_right};
  }

  std::array<int, 4> weights{};
  /// A texel can be read although its weight rounds to zero.
  std::array<bool, 4> is_read{};
  std::array<Texel, 4> texels{};
};

/// The channels as they are stored, without a sign.
[[nodiscard]] Texel stored_texel(const Texture& texture, const std::byte* data) noexcept;
[[nodiscard]] Texel border_texel(const Texture& texture) noexcept;
[[nodiscard]] Texel converted_texel(const Texture& texture, Texel stored) noexcept;
/// The weights add up to 256, and there are at most four quads.
[[nodiscard]] Texel blended_texel(const Texture& texture, std::span<const Quad> quads) noexcept;

}  // namespace misfire::ptx
