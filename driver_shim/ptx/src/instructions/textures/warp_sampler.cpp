#include "instructions/textures/warp_sampler.h"

#include "instructions/addresses.h"
#include "instructions/reals.h"

#include <cmath>

namespace misfire::ptx {
namespace {

template <class T>
using PerLane = std::array<T, kLanes>;
/// The channels of one texel for each lane.
using LaneTexels = std::array<PerLane<U32>, 4>;

class WarpSampler {
 public:
  WarpSampler(const Texture& texture, const WarpLookup& lookup, Mask active, Warp& warp) noexcept
      : texture_{texture}, level_{texture.levels.front()}, lookup_{lookup}, active_{active}, warp_{warp} {}

  bool run(Registers registers) {
    if (lookup_.fetches ? !place_fetch() : !place(lookup_.x, 0) || !place(lookup_.y, 1)) return false;
    LaneTexels results;
    if (texture_.filters && !lookup_.fetches) {
      blend(results);
    } else {
      read(results, 0, active_);
      for_each_lane(texture_.channel_bytes == 4 ? 0 : active_, [&](unsigned lane) {
        set_texel(results, lane, converted_texel(texture_, texel_of(results, lane)));
      });
    }
    for (unsigned channel = 0; channel < results.size(); ++channel) {
      if (channel < texture_.channels) {
        lanes::copy(lookup_.results[channel], registers, active_, results[channel].data());
      } else {
        lanes::fill(lookup_.results[channel], registers, active_, U32{0});
      }
    }
    return true;
  }

 private:
  /// In texels. Within this, a position in 512ths fits in 32 bits.
  static constexpr float kFarthest = 1 << 20;

  [[nodiscard]] Texel texel_of(const LaneTexels& texels, unsigned lane) const {
    Texel texel{};
    for (unsigned channel = 0; channel < texture_.channels; ++channel) texel[channel] = texels[channel][lane];
    return texel;
  }
  static void set_texel(LaneTexels& texels, unsigned lane, const Texel& texel) {
    for (unsigned channel = 0; channel < texel.size(); ++channel) texels[channel][lane] = texel[channel];
  }

  bool place_fetch() {
    if (lookup_.place.layer >= level_.extent[2]) return false;
    for (unsigned axis = 0; axis < 2; ++axis) {
      const U32* const given = axis == 0 ? lookup_.x : lookup_.y;
      if (lookup_.place.offsets[axis] != 0 ||
          (lanes_where([&](unsigned lane) { return given[lane] >= level_.extent[axis]; }) & active_) != 0)
        return false;
      copy_lanes<U32>(index_[axis].data(), given);
    }
    return true;
  }

  bool place(const U32* bits, unsigned axis) {
    const auto extent = static_cast<S32>(level_.extent[axis]);
    const bool is_normalised = texture_.has_normalized_coordinates;
    const float limit = is_normalised ? std::min(kFarthest / static_cast<float>(extent), 256.0F) : kFarthest;
    const auto given = [&](unsigned lane) { return flushed(std::bit_cast<float>(bits[lane])); };
    if (extent == 0 ||
        (lanes_where([&](unsigned lane) { return !(std::fabs(given(lane)) < limit); }) & active_) != 0)
      return false;
    const auto near = [&](unsigned lane) { return pick(std::fabs(given(lane)) < limit, given(lane), 0.0F); };
    PerLane<S32> at;
    if (is_normalised) {
      const auto steps = static_cast<float>(1 << Sampler{texture_, warp_}.precision(level_));
      const double step = extent * 512.0 / steps;
      for (unsigned lane = 0; lane < kLanes; ++lane)
        at[lane] = static_cast<S32>(std::floor(std::floor(near(lane) * steps) * step));
    } else {
      for (unsigned lane = 0; lane < kLanes; ++lane)
        at[lane] = static_cast<S32>(std::floor(near(lane) * 512));
    }
    const S32 offset = lookup_.place.offsets[axis] * 512;
    const bool clamps = texture_.edges[axis] == Texture::Edge::clamp;
    const S32 lowest = clamps ? 0 : INT32_MIN;
    const S32 highest = clamps ? (extent - 1) * 256 : INT32_MAX;
    const bool filters = texture_.filters;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const S32 position = at[lane] + offset;
      const S32 centred =
          std::clamp(pick(filters, ((position + 1) >> 1) - 128, position >> 1), lowest, highest);
      index_[axis][lane] = centred >> 8;
      fraction_[axis][lane] = centred & 255;
    }
    return true;
  }

  /// The corners are as in a `Quad`.
  void read(LaneTexels& texels, unsigned corner, Mask lanes) {
    const std::size_t bytes = texture_.texel_bytes();
    const U64 start = level_.row_address(0, std::min(lookup_.place.layer, level_.extent[2] - 1));
    const auto column = [&](unsigned lane) { return static_cast<U32>(index_[0][lane]) + corner % 2; };
    const auto row = [&](unsigned lane) { return static_cast<U32>(index_[1][lane]) + corner / 2; };
    const auto address_of = [&](U64 x, U64 y) {
      return start + y * static_cast<U32>(level_.pitch) + x * static_cast<U32>(bytes);
    };
    PerLane<U64> addresses;
    for (unsigned lane = 0; lane < kLanes; ++lane) addresses[lane] = address_of(column(lane), row(lane));
    const Mask outside =
        lanes & lanes_where([&](unsigned lane) {
          return (U32{column(lane) >= level_.extent[0]} | U32{row(lane) >= level_.extent[1]}) != 0;
        });
    for_each_lane(outside, [&](unsigned lane) {
      const Sampler sampler{texture_, warp_};
      const S64 x = sampler.folded(level_, static_cast<S32>(column(lane)), 0);
      const S64 y = sampler.folded(level_, static_cast<S32>(row(lane)), 1);
      addresses[lane] = address_of(static_cast<U64>(x), static_cast<U64>(y));
      if (x >= 0 && y >= 0) return;
      set_texel(texels, lane, border_texel(texture_));
      lanes &= ~kLaneBits[lane];
    });
    for_each_run(lanes, followers(addresses.data(), bytes, lanes), [&](unsigned first, unsigned count) {
      const std::byte* const run = warp_.try_global(addresses[first], count * bytes, Access::read);
      if (run != nullptr && bytes == 4 && texture_.channels == 1) {
        if (count == kLanes) return copy_lanes<U32>(texels[0].data(), run);
        return void(std::memcpy(&texels[0][first], run, count * bytes));
      }
      for (unsigned lane = first; lane < first + count; ++lane) {
        const std::byte* const data =
            run != nullptr ? run + (lane - first) * bytes
                           : warp_.memory(Space::global, addresses[lane], bytes, Access::read, lane);
        set_texel(texels, lane, stored_texel(texture_, data));
      }
    });
  }

  void blend(LaneTexels& results) {
    const Mask across = active_ & lanes_where([&](unsigned lane) { return fraction_[0][lane] != 0; });
    const Mask down = active_ & lanes_where([&](unsigned lane) { return fraction_[1][lane] != 0; });
    const bool holds_words = texture_.number == Texture::Number::floating && texture_.channel_bytes == 4;
    if (holds_words && (across | down) == 0) {
      read(results, 0, active_);
      for (PerLane<U32>& channel : std::span{results}.first(texture_.channels)) {
        for (U32& word : channel) word = std::bit_cast<U32>(canonical(flushed(std::bit_cast<float>(word))));
      }
      return;
    }
    const std::array<Mask, 4> readers{active_, across, down, across & down};
    std::array<LaneTexels, 4> corners{};
    for (unsigned corner = 0; corner < corners.size(); ++corner) {
      if (readers[corner] != 0) read(corners[corner], corner, readers[corner]);
    }
    Mask left = holds_words ? 0 : active_;
    for (unsigned channel = 0; holds_words && channel < texture_.channels; ++channel) {
      const auto value = [&](unsigned corner, unsigned lane) {
        return flushed(std::bit_cast<float>(corners[corner][channel][lane]));
      };
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        results[channel][lane] = blend_of_four(value(0, lane), value(1, lane), value(2, lane), value(3, lane),
                                               fraction_[0][lane], fraction_[1][lane]);
      }
      left |= active_ & lanes_where([&](unsigned lane) { return results[channel][lane] == kUndecided; });
    }
    for_each_lane(left, [&](unsigned lane) {
      Quad quad = Quad::weighing(256, fraction_[0][lane], fraction_[1][lane]);
      for (unsigned corner = 0; corner < corners.size(); ++corner)
        quad.texels[corner] = texel_of(corners[corner], lane);
      set_texel(results, lane, blended_texel(texture_, {&quad, 1}));
    });
  }

  static constexpr U32 kUndecided = ~U32{0};

  /// What `blended_texel` gives for f32, or `kUndecided` where a value is extreme or the sum is tiny.
  static U32 blend_of_four(float a, float b, float c, float d, int across, int down) {
    const std::array<int, 4> weights = Quad::weights_for(256, across, down);
    const auto field = [](float value, int weight) {
      return pick(weight != 0, std::bit_cast<S32>(value) & 0x7f800000, 0);
    };
    const S32 of_first_row = std::max(field(a, weights[0]), field(b, weights[1]));
    const S32 of_second_row = std::max(field(c, weights[2]), field(d, weights[3]));
    const S32 largest = std::max(of_first_row, of_second_row);
    const double in_units = 0x1p27 / std::bit_cast<float>(largest);
    const auto part = [&](float value, int weight) { return std::trunc(value * in_units) * weight; };
    const double sum =
        (part(a, weights[0]) + part(b, weights[1]) + part(c, weights[2]) + part(d, weights[3])) /
        (in_units * 256);
    constexpr unsigned kSpareBits = kF64.fraction_bits - kF32.fraction_bits;
    const auto rounded = static_cast<float>(std::bit_cast<double>(
        (std::bit_cast<U64>(sum) + (U64{1} << (kSpareBits - 1))) & ~low_bits(kSpareBits)));
    return pick(std::fabs(rounded) > 0x1p-125F, std::bit_cast<U32>(rounded), kUndecided);
  }

  const Texture& texture_;
  const Texture::Level& level_;
  const WarpLookup& lookup_;
  Mask active_;
  Warp& warp_;
  /// By axis: the first texel, and the way to the next in 256ths.
  std::array<PerLane<S32>, 2> index_;
  std::array<PerLane<S32>, 2> fraction_;
};

[[MISFIRE_WIDE_VECTORS]] bool run_with_wide_vectors(WarpSampler& sampler, Registers registers) {
  return sampler.run(registers);
}

}  // namespace

bool sample_for_warp(const Texture& texture, const WarpLookup& lookup, Registers registers, Mask active,
                     Warp& warp) {
  const bool has_lines = texture.shape == Texture::Shape::line && texture.is_layered;
  if (texture.levels.size() != 1 || texture.blends_levels || texture.shape >= Texture::Shape::volume ||
      has_lines)
    return false;
  WarpSampler sampler{texture, lookup, active, warp};
  return has_wide_vectors() ? run_with_wide_vectors(sampler, registers) : sampler.run(registers);
}

}  // namespace misfire::ptx
