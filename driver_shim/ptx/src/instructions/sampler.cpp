#include "instructions/sampler.h"

#include "instructions/numbers.h"
#include "running/soft_float.h"

#include <cmath>

namespace misfire::ptx {
namespace {

/// Upper left, upper right, lower left, lower right.
struct Quad {
  std::array<S64, 4> weights;  ///< they add up to 256
  /// A texel can be read although its weight rounds to zero.
  std::array<bool, 4> is_read;
};

Quad quad_of(S64 across, S64 down) {
  const S64 corner = (across * down + 128) >> 8;
  return {{256 - across - down + corner, across - corner, down - corner, corner},
          {true, across != 0, down != 0, across != 0 && down != 0}};
}

bool holds_floats(const Texture& texture) { return texture.number == Texture::Number::floating; }
bool holds_signed(const Texture& texture) { return texture.number == Texture::Number::signed_integer; }
bool holds_fractions(const Texture& texture) {
  return !holds_floats(texture) && !texture.reads_integers && texture.channel_bytes < 4;
}

S64 number_in(const Texture& texture, U32 channel) {
  return extended(channel, texture.channel_bytes * 8, holds_signed(texture));
}

/// The number that stands for 1.
S64 full_scale(const Texture& texture, unsigned bits) {
  return static_cast<S64>(low_bits(holds_signed(texture) ? bits - 1 : bits));
}

U32 fraction_of(S64 number, S64 scale) {
  return std::bit_cast<U32>(static_cast<float>(std::max(number, -scale)) / static_cast<float>(scale));
}

U32 widened_half(U32 half) {
  if (kF16.is_nan(half)) return (half & 0x8000) << 16 | 0x7f800000 | (half & 0x3ff) << 13;
  return std::bit_cast<U32>(static_cast<float>(value_of(half, kF16)));
}

/// The border is first brought into the texture's own format.
U32 stored_border(const Texture& texture, U32 bits) {
  const unsigned width = texture.channel_bytes * 8;
  if (width == 32) return bits;
  const double value = std::bit_cast<float>(bits);
  if (holds_floats(texture)) {
    if (std::isnan(value)) return (bits >> 16 & 0x8000) | 0x7c00 | (bits >> 13 & 0x3ff);
    return static_cast<U32>(Unrounded{value}.rounded(kF16, Rounding::zero));
  }
  if (texture.reads_integers) return static_cast<U32>(bits & low_bits(width));
  if (std::isnan(value)) return 0;
  const auto scale = static_cast<double>(full_scale(texture, width));
  const double steps = (scale + 1) * 16;
  const double fraction =
      std::trunc(std::clamp(value, holds_signed(texture) ? -1.0 : 0.0, 1.0) * steps) / steps;
  const auto number = static_cast<S64>(std::copysign(std::ceil(std::abs(fraction) * scale - 0.5), fraction));
  return static_cast<U32>(static_cast<U64>(number) & low_bits(width));
}

U32 blend_integers(const Texture& texture, const Texel& corners, const Quad& quad) {
  S64 sum = 0;
  for (std::size_t corner = 0; corner < 4; ++corner)
    sum += number_in(texture, corners[corner]) * quad.weights[corner];
  if (!holds_fractions(texture)) return static_cast<U32>((sum + (texture.channel_bytes < 4 ? 128 : 0)) >> 8);
  // Fractions come out with 16 bits, whatever went in.
  const S64 scale = full_scale(texture, 16);
  if (texture.channel_bytes == 2) return fraction_of((sum + 128) >> 8, scale);
  if (holds_signed(texture)) return fraction_of(sum + (((sum >> 4) + (sum >> 12) + 4) >> 3), scale);
  return fraction_of((sum * 257 + 128) >> 8, scale);
}

/// The texels are cut to the precision of the largest, with four bits to spare, and the result has their
/// format.
U32 blend_floats(FloatFormat format, const Texel& corners, const Quad& quad) {
  const bool is_half = format.width() == 16;
  std::array<double, 4> values{};
  double largest = 0;
  for (std::size_t corner = 0; corner < 4; ++corner) {
    values[corner] = value_of(is_half ? corners[corner] : format.flushed(corners[corner]), format);
    if (quad.weights[corner] != 0 && std::isfinite(values[corner]))
      largest = std::max(largest, std::abs(values[corner]));
  }
  const double unit = largest == 0 ? 1 : std::ldexp(1.0, std::ilogb(largest) - format.fraction_bits - 4);
  double sum = -0.0;
  for (std::size_t corner = 0; corner < 4; ++corner) {
    if (!quad.is_read[corner]) continue;
    const double value = values[corner];
    sum +=
        std::isfinite(value) ? std::trunc(value / unit) * static_cast<double>(quad.weights[corner]) : value;
  }
  const auto bits = static_cast<U32>(
      std::isnan(sum) ? format.nan()
                      : Unrounded{sum * unit / 256}.rounded(format, Rounding::nearest_away, !is_half));
  return is_half ? widened_half(bits) : bits;
}

}  // namespace

Sampler::Sampler(const Texture& texture, Warp& warp) noexcept
    : texture_{texture}, warp_{warp}, extent_{texture.width, texture.height}, edges_{texture.edges} {
  const std::uint32_t longest = std::max(texture.width, texture.height);
  precision_ = longest <= 8192 ? 21 : longest <= 65536 ? 22 : 23;
  for (Texture::Edge& edge : edges_) {
    if (!texture.has_normalized_coordinates && edge != Texture::Edge::border) edge = Texture::Edge::clamp;
  }
}

Texel Sampler::fetch(std::int64_t x, std::int64_t y, unsigned lane) const {
  return x >= 0 && x < extent_[0] && y >= 0 && y < extent_[1] ? converted(stored(x, y, lane)) : Texel{};
}

Texel Sampler::sample(const Place& place, unsigned lane) const {
  if (texture_.filters) return filtered(place, lane);
  return converted(stored(folded(position(place, 0) >> 9, 0), folded(position(place, 1) >> 9, 1), lane));
}

Texel Sampler::gather(const Place& place, unsigned channel, unsigned lane) const {
  const S64 x = blend_position(place, 0) >> 8;
  const S64 y = blend_position(place, 1) >> 8;
  const auto at = [&](S64 column, S64 row) {
    const U32 value = converted(stored(folded(column, 0), folded(row, 1), lane))[channel];
    return holds_floats(texture_) ? static_cast<U32>(kF32.flushed(value)) : value;
  };
  return {at(x, y + 1), at(x + 1, y + 1), at(x + 1, y), at(x, y)};
}

std::int64_t Sampler::position(const Place& place, unsigned axis) const noexcept {
  // All floats beyond this are even, so the limit changes nothing for a texture that repeats.
  constexpr double kFar = 1 << 24;
  const auto bits = static_cast<U32>(kF32.flushed(std::bit_cast<U32>(place.coordinates[axis])));
  const double coordinate =
      kF32.is_nan(bits) ? 0 : std::clamp<double>(std::bit_cast<float>(bits), -kFar, kFar);
  const S64 offset = S64{place.offsets[axis]} * 512;
  if (!texture_.has_normalized_coordinates) return static_cast<S64>(std::floor(coordinate * 512)) + offset;
  const auto fixed = static_cast<S64>(std::floor(coordinate * (1 << precision_)));
  return static_cast<S64>(whole_product(fixed, extent_[axis]) >> (precision_ - 9)) + offset;
}

std::int64_t Sampler::blend_position(const Place& place, unsigned axis) const noexcept {
  return ((position(place, axis) + 1) >> 1) - 128;
}

std::int64_t Sampler::folded(std::int64_t index, unsigned axis) const noexcept {
  const S64 extent = extent_[axis];
  if (index >= 0 && index < extent) return index;
  if (extent == 0 || edges_[axis] == Texture::Edge::border) return -1;
  if (edges_[axis] == Texture::Edge::clamp) return index < 0 ? 0 : extent - 1;
  const S64 period = edges_[axis] == Texture::Edge::wrap ? extent : 2 * extent;
  const S64 rest = (index % period + period) % period;
  return rest < extent ? rest : period - 1 - rest;
}

Texel Sampler::stored(std::int64_t x, std::int64_t y, unsigned lane) const {
  Texel texel{};
  if (x < 0 || y < 0) {
    for (unsigned channel = 0; channel < texture_.channels; ++channel)
      texel[channel] = stored_border(texture_, texture_.border[channel]);
    return texel;
  }
  const std::size_t bytes = std::size_t{texture_.channels} * texture_.channel_bytes;
  const U64 address = texture_.address + static_cast<U64>(y) * texture_.pitch + static_cast<U64>(x) * bytes;
  const std::byte* data = warp_.memory(Space::global, address, bytes, Access::read, lane);
  for (unsigned channel = 0; channel < texture_.channels; ++channel) {
    for (unsigned byte = 0; byte < texture_.channel_bytes; ++byte)
      texel[channel] |= std::to_integer<U32>(*data++) << 8 * byte;
  }
  return texel;
}

Texel Sampler::converted(Texel texel) const noexcept {
  if (texture_.channel_bytes == 4) return texel;
  for (U32& channel : std::span{texel}.first(texture_.channels)) {
    if (holds_floats(texture_)) {
      channel = widened_half(channel);
    } else if (holds_fractions(texture_)) {
      channel = fraction_of(number_in(texture_, channel), full_scale(texture_, texture_.channel_bytes * 8));
    } else {
      channel = static_cast<U32>(number_in(texture_, channel));
    }
  }
  return texel;
}

Texel Sampler::filtered(const Place& place, unsigned lane) const {
  const S64 x = blend_position(place, 0);
  const S64 y = blend_position(place, 1);
  const Quad quad = quad_of(x & 255, y & 255);
  std::array<Texel, 4> texels{};
  for (unsigned corner = 0; corner < 4; ++corner) {
    if (quad.is_read[corner])
      texels[corner] = stored(folded((x >> 8) + corner % 2, 0), folded((y >> 8) + corner / 2, 1), lane);
  }
  Texel result{};
  for (unsigned channel = 0; channel < texture_.channels; ++channel) {
    const Texel corners{texels[0][channel], texels[1][channel], texels[2][channel], texels[3][channel]};
    result[channel] = holds_floats(texture_)
                          ? blend_floats(texture_.channel_bytes == 2 ? kF16 : kF32, corners, quad)
                          : blend_integers(texture_, corners, quad);
  }
  return result;
}

}  // namespace misfire::ptx
