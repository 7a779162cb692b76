// Finds the texels that a lookup reads, and their weights, as a Hopper GPU does.
#pragma once

#include "instructions/textures/texels.h"
#include "running/warp.h"

namespace misfire::ptx {

/// Lives for one instruction. Each member faults if the texture's memory is not there.
class Sampler {
 public:
  using Level = Texture::Level;
  using Index = std::array<std::int64_t, 3>;

  struct Place {
    /// For a cube, a direction from its centre.
    std::array<float, 3> coordinates{};
    std::array<int, 3> offsets{};  ///< in texels
    std::uint32_t layer = 0;
    /// A lookup that names no level starts from the first, and the texture's bias does not apply to it.
    std::optional<float> level;
  };

  Sampler(const Texture& texture, Warp& warp) noexcept;

  /// By column, row and slice. Nothing wraps or filters, and all around is zero.
  [[nodiscard]] Texel fetch(const Index& index, unsigned lane) const;
  /// As `fetch`, but the edges repeat. A level that the texture lacks is all zeros.
  [[nodiscard]] Texel fetch_from_level(Index index, std::uint32_t level, unsigned lane) const;
  [[nodiscard]] Texel sample(const Place& place, unsigned lane) const;
  /// One channel of the four texels that filtering would blend.
  [[nodiscard]] Texel gather(const Place& place, unsigned channel, unsigned lane) const;

  /// How many bits of a normalised coordinate's fraction count.
  [[nodiscard]] int precision(const Level& level) const noexcept;
  /// Negative on the border.
  [[nodiscard]] std::int64_t folded(const Level& level, std::int64_t index, unsigned axis) const noexcept;

 private:
  /// A place within one layer or face, or within a volume.
  struct Point {
    std::array<double, 3> coordinates{};
    std::array<int, 3> offsets{};
    std::int64_t slice = 0;
  };

  [[nodiscard]] Point point_of(const Place& place) const noexcept;
  /// In 256ths of a level, with the texture's bias and within its limits.
  [[nodiscard]] int chosen_level(std::optional<float> wanted) const noexcept;
  /// The coordinate in 512ths of a texel, rounded down.
  [[nodiscard]] std::int64_t position(const Level& level, const Point& point, unsigned axis) const noexcept;
  /// In 256ths of a texel, from the centre of the first one.
  [[nodiscard]] std::int64_t blend_position(const Level& level, const Point& point,
                                            unsigned axis) const noexcept;
  /// As `blend_position`, but at a texel's centre where the texture is not filtered or an edge repeats.
  [[nodiscard]] std::int64_t filter_position(const Level& level, const Point& point,
                                             unsigned axis) const noexcept;
  /// An index is within the level, or negative for the border.
  [[nodiscard]] Texel stored(const Level& level, const Index& index, unsigned lane) const;
  /// Reads one quad, or two of a volume, which share the weight. Gives their number.
  std::size_t read_quads(const Level& level, const Point& point, int weight, std::span<Quad> quads,
                         unsigned lane) const;

  const Texture& texture_;
  Warp& warp_;
  bool is_volume_;
};

/// The level of detail for how fast the coordinates change across and down a picture. It is within 1/100 of a
/// level of the GPU's.
[[nodiscard]] float level_for_gradients(const Texture& texture, std::array<float, 3> across,
                                        std::array<float, 3> down) noexcept;
/// How far the place on a cube's face moves when the gradient is added to the direction. Across an edge, the
/// level that follows from it is only within half a level of the GPU's.
[[nodiscard]] std::array<float, 3> gradient_on_face(const std::array<float, 3>& direction,
                                                    const std::array<float, 3>& gradient) noexcept;

}  // namespace misfire::ptx
