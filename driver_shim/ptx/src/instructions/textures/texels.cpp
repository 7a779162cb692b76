#include "instructions/textures/texels.h"

#include "instructions/numbers.h"
#include "running/soft_float.h"

#include <algorithm>
#include <cmath>

namespace misfire::ptx {
namespace {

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

U32 blend_integers(const Texture& texture, std::span<const Quad> quads, unsigned channel) {
  S64 sum = 0;
  for (const Quad& quad : quads) {
    for (std::size_t corner = 0; corner < 4; ++corner)
      sum += number_in(texture, quad.texels[corner][channel]) * quad.weights[corner];
  }
  if (!holds_fractions(texture)) return static_cast<U32>((sum + (texture.channel_bytes < 4 ? 128 : 0)) >> 8);
  // Fractions come out with 16 bits, whatever went in.
  const S64 scale = full_scale(texture, 16);
  if (texture.channel_bytes == 2) return fraction_of((sum + 128) >> 8, scale);
  if (holds_signed(texture)) return fraction_of(sum + (((sum >> 4) + (sum >> 12) + 4) >> 3), scale);
  return fraction_of((sum * 257 + 128) >> 8, scale);
}

struct QuadSum {
  double sum = -0.0;
  /// The largest magnitude among the finite texels that have any weight.
  double largest = 0;
};

/// The texels are cut to the precision of the largest, with four bits to spare.
QuadSum sum_of_floats(FloatFormat format, const Quad& quad, unsigned channel) {
  std::array<double, 4> values{};
  QuadSum result;
  for (std::size_t corner = 0; corner < 4; ++corner) {
    const U32 bits = quad.texels[corner][channel];
    values[corner] = value_of(format.width() == 16 ? bits : format.flushed(bits), format);
    if (quad.weights[corner] != 0 && std::isfinite(values[corner]))
      result.largest = std::max(result.largest, std::abs(values[corner]));
  }
  const double unit =
      result.largest == 0 ? 1 : std::ldexp(1.0, std::ilogb(result.largest) - format.fraction_bits - 4);
  for (std::size_t corner = 0; corner < 4; ++corner) {
    if (!quad.is_read[corner]) continue;
    const double value = values[corner];
    result.sum += std::isfinite(value) ? std::trunc(value / unit) * unit * quad.weights[corner] : value;
  }
  return result;
}

/// The sums of the quads are added in turn, aligned to an exponent that is a multiple of four. The result has
/// the format of the texels.
U32 blend_floats(FloatFormat format, std::span<const Quad> quads, unsigned channel) {
  auto [sum, largest] = sum_of_floats(format, quads.front(), channel);
  for (const Quad& quad : quads.subspan(1)) {
    const QuadSum next = sum_of_floats(format, quad, channel);
    largest = std::max(largest, next.largest);
    const double unit =
        largest == 0 ? 1 : std::ldexp(1.0, ((std::ilogb(largest) + 3) & ~3) - format.fraction_bits - 7);
    sum = (std::floor(sum / unit) + std::floor(next.sum / unit)) * unit;
  }
  const bool is_half = format.width() == 16;
  const auto bits = static_cast<U32>(
      std::isnan(sum) ? format.nan()
                      : Unrounded{sum / 256}.rounded(format, Rounding::nearest_away, !is_half));
  return is_half ? widened_half(bits) : bits;
}

}  // namespace

Quad Quad::weighing(int weight, int across, int down) noexcept {
  if (weight == 0) return {};
  return {.weights = weights_for(weight, across, down),
          .is_read = {true, across != 0, down != 0, across != 0 && down != 0}};
}

Texel stored_texel(const Texture& texture, const std::byte* data) noexcept {
  Texel texel{};
  for (unsigned channel = 0; channel < texture.channels; ++channel) {
    for (unsigned byte = 0; byte < texture.channel_bytes; ++byte)
      texel[channel] |= std::to_integer<U32>(*data++) << 8 * byte;
  }
  return texel;
}

Texel border_texel(const Texture& texture) noexcept {
  Texel texel{};
  for (unsigned channel = 0; channel < texture.channels; ++channel)
    texel[channel] = stored_border(texture, texture.border[channel]);
  return texel;
}

Texel converted_texel(const Texture& texture, Texel stored) noexcept {
  if (texture.channel_bytes == 4) return stored;
  for (U32& channel : std::span{stored}.first(texture.channels)) {
    if (holds_floats(texture)) {
      channel = widened_half(channel);
    } else if (holds_fractions(texture)) {
      channel = fraction_of(number_in(texture, channel), full_scale(texture, texture.channel_bytes * 8));
    } else {
      channel = static_cast<U32>(number_in(texture, channel));
    }
  }
  return stored;
}

Texel blended_texel(const Texture& texture, std::span<const Quad> quads) noexcept {
  Texel result{};
  for (unsigned channel = 0; channel < texture.channels; ++channel) {
    result[channel] = holds_floats(texture)
                          ? blend_floats(texture.channel_bytes == 2 ? kF16 : kF32, quads, channel)
                          : blend_integers(texture, quads, channel);
  }
  return result;
}

}  // namespace misfire::ptx
