#include "instructions/textures/sampler.h"

#include "instructions/numbers.h"
#include "running/soft_float.h"

#include <cmath>

namespace misfire::ptx {
namespace {

/// Tiny numbers and NaN count as zero.
double texture_coordinate(float given) {
  // All floats beyond this are even, so the limit changes nothing for a texture that repeats.
  constexpr double kFar = 1 << 24;
  const auto bits = static_cast<U32>(kF32.flushed(std::bit_cast<U32>(given)));
  return kF32.is_nan(bits) ? 0 : std::clamp<double>(std::bit_cast<float>(bits), -kFar, kFar);
}

struct FacePoint {
  unsigned face;
  /// From -1 to 1.
  double across;
  double down;
};

/// The faces are +x, -x, +y, -y, +z and -z. At an edge, the later axis wins.
FacePoint where_it_meets_the_cube(const std::array<float, 3>& direction) {
  const float scale =
      1 / std::fmax(std::fmax(std::abs(direction[0]), std::abs(direction[1])), std::abs(direction[2]));
  const double x = texture_coordinate(direction[0] * scale);
  const double y = texture_coordinate(direction[1] * scale);
  const double z = texture_coordinate(direction[2] * scale);
  if (std::abs(z) >= std::max(std::abs(x), std::abs(y)))
    return z < 0 ? FacePoint{5, -x, -y} : FacePoint{4, x, -y};
  if (std::abs(y) >= std::abs(x)) return y < 0 ? FacePoint{3, x, -z} : FacePoint{2, x, z};
  return x < 0 ? FacePoint{1, z, -y} : FacePoint{0, -z, -y};
}

int in_256ths_of_a_level(float level) {
  return std::isnan(level) ? 0 : static_cast<int>(std::clamp(level, -64.0F, 64.0F) * 256);
}

/// What the GPU takes for a vector's length.
float estimated_length(std::array<float, 3> vector) {
  for (float& part : vector) part = std::isnan(part) ? 0 : std::abs(part);
  std::sort(vector.begin(), vector.end());
  return vector[2] + vector[1] * 11 / 32 + vector[0] / 4;
}

}  // namespace

Sampler::Sampler(const Texture& texture, Warp& warp) noexcept
    : texture_{texture}, warp_{warp}, is_volume_{texture.shape == Texture::Shape::volume} {}

Texel Sampler::fetch(const Index& index, unsigned lane) const {
  const Level& level = texture_.levels.front();
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (index[axis] < 0 || index[axis] >= level.extent[axis]) return {};
  }
  return converted_texel(texture_, stored(level, index, lane));
}

Texel Sampler::fetch_from_level(Index index, std::uint32_t level, unsigned lane) const {
  if (level >= texture_.levels.size()) return {};
  const Level& chosen = texture_.levels[level];
  if (chosen.extent[0] == 0 || chosen.extent[1] == 0) return {};
  for (unsigned axis = 0; axis < 3; ++axis)
    index[axis] = std::clamp<S64>(index[axis], 0, chosen.extent[axis] - 1);
  return converted_texel(texture_, stored(chosen, index, lane));
}

Texel Sampler::sample(const Place& place, unsigned lane) const {
  const Point point = point_of(place);
  const int level = chosen_level(place.level);
  const auto first = static_cast<std::size_t>(level >> 8);
  if (!texture_.filters && !texture_.blends_levels) {
    const Level& chosen = texture_.levels[first];
    const auto nearest = [&](unsigned axis) {
      return folded(chosen, position(chosen, point, axis) >> 9, axis);
    };
    return converted_texel(
        texture_, stored(chosen, {nearest(0), nearest(1), is_volume_ ? nearest(2) : point.slice}, lane));
  }
  std::array<Quad, 4> quads;
  const int share = level & 255;
  std::size_t count = read_quads(texture_.levels[first], point, 256 - share, quads, lane);
  if (share != 0)
    count += read_quads(texture_.levels[first + 1], point, share, std::span{quads}.subspan(count), lane);
  return blended_texel(texture_, std::span{quads}.first(count));
}

Texel Sampler::gather(const Place& place, unsigned channel, unsigned lane) const {
  const Level& level = texture_.levels.front();
  const Point point = point_of(place);
  const S64 x = blend_position(level, point, 0) >> 8;
  const S64 y = blend_position(level, point, 1) >> 8;
  const auto at = [&](S64 column, S64 row) {
    const Texel texel = stored(level, {folded(level, column, 0), folded(level, row, 1), point.slice}, lane);
    const U32 value = converted_texel(texture_, texel)[channel];
    if (texture_.number != Texture::Number::floating) return value;
    return static_cast<U32>(texture_.channel_bytes == 4 && kF32.is_nan(value) ? kF32.nan()
                                                                              : kF32.flushed(value));
  };
  return {at(x, y + 1), at(x + 1, y + 1), at(x + 1, y), at(x, y)};
}

Sampler::Point Sampler::point_of(const Place& place) const noexcept {
  const std::uint32_t slices = texture_.levels.front().extent[2];
  if (texture_.shape == Texture::Shape::cube) {
    const FacePoint met = where_it_meets_the_cube(place.coordinates);
    const std::uint32_t layer = std::min(place.layer, slices / Texture::kCubeFaces - 1);
    return {.coordinates = {(met.across + 1) / 2, (met.down + 1) / 2, 0},
            .slice = layer * Texture::kCubeFaces + met.face};
  }
  Point point{.offsets = place.offsets, .slice = std::min(place.layer, slices - 1)};
  std::ranges::transform(place.coordinates, point.coordinates.begin(), texture_coordinate);
  return point;
}

int Sampler::chosen_level(std::optional<float> wanted) const noexcept {
  const auto last = static_cast<int>(texture_.levels.size() - 1);
  if (last == 0) return 0;
  int level = wanted ? in_256ths_of_a_level(*wanted) + in_256ths_of_a_level(texture_.level_bias) : 0;
  level = std::min(level, in_256ths_of_a_level(texture_.highest_level));
  level = std::max(level, in_256ths_of_a_level(texture_.lowest_level));
  level = std::clamp(level, 0, last * 256);
  return texture_.blends_levels ? level : (level + 128) & ~255;
}

int Sampler::precision(const Level& level) const noexcept {
  const std::uint32_t depth = is_volume_ ? level.extent[2] : 0;
  const std::uint32_t longest = std::max({level.extent[0], level.extent[1], depth});
  if (longest > (texture_.levels.size() > 1 ? 16384U : 65536U)) return 23;
  return longest > 8192 || depth > 2048 ? 22 : 21;
}

std::int64_t Sampler::position(const Level& level, const Point& point, unsigned axis) const noexcept {
  const double coordinate = point.coordinates[axis];
  const S64 offset = S64{point.offsets[axis]} * 512;
  if (!texture_.has_normalized_coordinates) return static_cast<S64>(std::floor(coordinate * 512)) + offset;
  const int bits = precision(level);
  const auto fixed = static_cast<S64>(std::floor(coordinate * (1 << bits)));
  return static_cast<S64>(whole_product(fixed, S64{level.extent[axis]}) >> (bits - 9)) + offset;
}

std::int64_t Sampler::blend_position(const Level& level, const Point& point, unsigned axis) const noexcept {
  return ((position(level, point, axis) + 1) >> 1) - 128;
}

std::int64_t Sampler::filter_position(const Level& level, const Point& point, unsigned axis) const noexcept {
  // A layer of one dimension has nothing above or below it.
  if (axis == 1 && texture_.shape == Texture::Shape::line && texture_.is_layered) return 0;
  if (!texture_.filters) return (position(level, point, axis) >> 9) * 256;
  const S64 found = blend_position(level, point, axis);
  if (texture_.edges[axis] != Texture::Edge::clamp) return found;
  return std::max<S64>(std::min(found, (S64{level.extent[axis]} - 1) * 256), 0);
}

std::int64_t Sampler::folded(const Level& level, std::int64_t index, unsigned axis) const noexcept {
  const S64 extent = level.extent[axis];
  if (index >= 0 && index < extent) return index;
  if (extent == 0 || texture_.edges[axis] == Texture::Edge::border) return -1;
  if (texture_.edges[axis] == Texture::Edge::clamp) return index < 0 ? 0 : extent - 1;
  const S64 period = texture_.edges[axis] == Texture::Edge::wrap ? extent : 2 * extent;
  const S64 rest = (index % period + period) % period;
  return rest < extent ? rest : period - 1 - rest;
}

Texel Sampler::stored(const Level& level, const Index& index, unsigned lane) const {
  const auto [x, y, slice] = index;
  if (x < 0 || y < 0 || slice < 0) return border_texel(texture_);
  const std::size_t bytes = texture_.texel_bytes();
  const U64 address =
      level.row_address(static_cast<U64>(y), static_cast<U64>(slice)) + static_cast<U64>(x) * bytes;
  return stored_texel(texture_, warp_.memory(Space::global, address, bytes, Access::read, lane));
}

std::size_t Sampler::read_quads(const Level& level, const Point& point, int weight, std::span<Quad> quads,
                                unsigned lane) const {
  const S64 x = filter_position(level, point, 0);
  const S64 y = filter_position(level, point, 1);
  const auto read = [&](Quad& quad, int share, S64 slice) {
    quad = Quad::weighing(share, static_cast<int>(x & 255), static_cast<int>(y & 255));
    for (unsigned corner = 0; corner < 4; ++corner) {
      if (!quad.is_read[corner]) continue;
      quad.texels[corner] = stored(
          level, {folded(level, (x >> 8) + corner % 2, 0), folded(level, (y >> 8) + corner / 2, 1), slice},
          lane);
    }
  };
  if (!is_volume_) {
    read(quads[0], weight, point.slice);
    return 1;
  }
  const S64 z = filter_position(level, point, 2);
  const int behind = (weight * static_cast<int>(z & 255) + 127) >> 8;
  read(quads[0], weight - behind, folded(level, z >> 8, 2));
  if ((z & 255) == 0) return 1;
  read(quads[1], behind, folded(level, (z >> 8) + 1, 2));
  return 2;
}

std::array<float, 3> gradient_on_face(const std::array<float, 3>& direction,
                                      const std::array<float, 3>& gradient) noexcept {
  const std::array moved{direction[0] + gradient[0], direction[1] + gradient[1], direction[2] + gradient[2]};
  const unsigned from = where_it_meets_the_cube(direction).face / 2;
  const unsigned to = where_it_meets_the_cube(moved).face / 2;
  std::array<float, 3> step{};
  for (unsigned axis = 0; axis < 3; ++axis)
    step[axis] = (moved[axis] / std::abs(moved[to]) - direction[axis] / std::abs(direction[from])) / 2;
  // The next face is folded out flat.
  if (to != from) step[to] = std::copysign(std::abs(step[to]) + std::abs(step[from]), moved[to]);
  return {step[from == 0 ? 2 : 0], step[from == 1 ? 2 : 1], 0};
}

float level_for_gradients(const Texture& texture, std::array<float, 3> across,
                          std::array<float, 3> down) noexcept {
  std::array<float, 3> sum{};
  std::array<float, 3> difference{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    const auto texels = static_cast<float>(texture.levels.front().extent[axis]);
    across[axis] *= texels;
    down[axis] *= texels;
    sum[axis] = across[axis] + down[axis];
    difference[axis] = across[axis] - down[axis];
  }
  const float diagonal = std::max(estimated_length(sum), estimated_length(difference)) * 11 / 16;
  return std::log2(std::max({estimated_length(across), estimated_length(down), diagonal}));
}

}  // namespace misfire::ptx
