// Matrix products of floats, bit for bit as a Hopper GPU's tensor cores give them. The arithmetic was found
// by experiment, and the differential suite pins it down.
//
// The products are exact. They and the addend are cut off 25 bits below the largest exponent among them,
// where a product's exponent is the sum of its factors'. Their sum is then cut to an f32, or rounded to an
// f16.
#include "instructions/halves.h"
#include "instructions/matrices/tiles.h"

#include <cmath>

namespace misfire::ptx {
namespace float_products {
namespace {

constexpr int kKeptBits = 25;
constexpr U32 kExponentField = 0x7f800000;
constexpr int kFieldOfOne = 127;

using Tile = ResultTile<float>;
using Slice = FactorSlice<float>;

struct TensorFloat {
  static constexpr FloatFormat kFormat{8, 10};
  static float widen(U32 bits) noexcept { return std::bit_cast<float>(bits & 0xffffe000); }
};

constexpr float least_normal_of(FloatFormat format) {
  return format.exponent_bits == 5 ? 0x1p-14F : 0x1p-126F;
}

/// 2 to the power of its exponent, or 0 for a zero.
float scale_of(float value, float least_normal) {
  const auto field = static_cast<S32>(std::bit_cast<U32>(value) & kExponentField);
  const S32 kept = std::clamp(field, std::bit_cast<S32>(least_normal), std::bit_cast<S32>(0x1p127F));
  return pick(value == 0, 0.0F, std::bit_cast<float>(kept));
}

/// All of one factor, and the powers of two between which the bits of its elements lie.
struct Factor {
  Slice slices[2 * kMostFactorTiles];
  int highest = 0;
  int lowest = 0;

  template <class Format>
  void unpack(const Row* rows, std::size_t count, Registers registers, bool is_second) {
    constexpr unsigned kBits = Format::kFormat.width() > 16 ? 32 : 16;
    Slice* slice = slices;
    WordLine most{};
    WordLine least = ~most;
    WordLine fractions{};
    for (const Row row : std::span{rows, count}) {
      alignas(32) U32 lines[kLanes];
      const U32* words = registers.lanes<U32>(row);
      if (is_second) lines_of_factor(std::exchange(words, lines), lines);
#pragma GCC unroll 2
      for (unsigned shift = 0; shift < 32; shift += kBits, ++slice) {
#pragma GCC unroll 4
        for (unsigned lane = 0; lane < kLanes; ++lane) slice->at[lane] = Format::widen(words[lane] >> shift);
#pragma GCC unroll 4
        for (unsigned part = 0; part < 4; ++part) {
          const WordLine magnitudes = reinterpret_cast<const WordLine*>(slice->at)[part] << 1;
          most = magnitudes > most ? magnitudes : most;
          least = magnitudes - 1 < least ? magnitudes - 1 : least;
          fractions |= magnitudes;
        }
      }
    }
    U32 largest = 0;
    U32 smallest = ~U32{0};
    U32 any_fraction = U32{1} << 24;
    for (unsigned at = 0; at < kTileLines; ++at) {
      largest = std::max(largest, most[at]);
      smallest = std::min(smallest, least[at]);
      any_fraction |= fractions[at];
    }
    // Zeros alone are taken for ones, and a subnormal half has the exponent of the least normal one.
    constexpr int kLeastExponent = 1 - Format::kFormat.bias();
    highest = largest == 0 ? 0 : std::max(static_cast<int>(largest >> 24) - kFieldOfOne, kLeastExponent);
    lowest = largest == 0
                 ? 0
                 : static_cast<int>((smallest + 1) >> 24) - kFieldOfOne - 24 + std::countr_zero(any_fraction);
  }

  [[nodiscard]] bool is_moderate() const noexcept { return highest <= 20 && lowest >= -20; }
};

/// Small whole numbers, which tests are fond of, lose no bit. Then the host's arithmetic gives the same.
/// False, with the tile unchanged, if an addend is too large or too fine for that.
bool add_without_loss(Tile& tile, const Slice* left, const Slice* right, std::size_t slices, int highest,
                      int lowest) {
  const auto power = [](int exponent) { return std::bit_cast<float>((exponent + kFieldOfOne) << 23); };
  const float limit = power(lowest + kKeptBits + 1);
  const float whole = power(highest - kKeptBits + kF32.fraction_bits);
  auto* const lines = reinterpret_cast<FloatLine*>(tile.at);
  IntegerLine is_kept = ~IntegerLine{};
#pragma GCC unroll 8
  for (unsigned line = 0; line < kTileLines; ++line) {
    const auto size = reinterpret_cast<FloatLine>(reinterpret_cast<WordLine>(lines[line]) << 1 >> 1);
    // A float of 2 to the 23rd units has no fraction of one, and adding that much rounds a smaller one's
    // away.
    is_kept &= (size < limit) & ((size >= whole) | (size + whole - whole == size));
  }
  if (std::ranges::any_of(std::bit_cast<std::array<S64, 4>>(is_kept), [](S64 two) { return two != -1; }))
    return false;
  const auto products = sum_of_products<FloatLine>(left, right, slices);
#pragma GCC unroll 8
  for (unsigned line = 0; line < kTileLines; ++line) {
    const FloatLine sum = lines[line] + products[line];
    const FloatLine error = rounding_error(lines[line], products[line], sum);
    lines[line] = reinterpret_cast<FloatLine>(reinterpret_cast<IntegerLine>(sum) + (error * sum < 0));
  }
  return true;
}

/// Cuts the sum to a float. If it is to be rounded again, its last bit tells whether anything was cut off.
float cut_to_float(double sum, bool is_rounded_again) {
  const auto nearest = static_cast<float>(sum);
  const double back = nearest;
  const bool is_too_large = U32{std::fabs(back) > std::fabs(sum)} & U32{std::fabs(sum) < 0x1p128};
  const U32 bits = std::bit_cast<U32>(nearest) - U32{is_too_large};
  return canonical(std::bit_cast<float>(
             bits | (U32{is_rounded_again} & U32{back != sum} & U32{std::fabs(sum) < 0x1p128}))) +
         0.0F;
}

void add_as_the_gpu(Tile& tile, const Slice* left, const Slice* right, std::size_t slices, float least_factor,
                    const ProductForm& form) {
  constexpr std::size_t kMostSlices = 4;
  alignas(32) double values[2][kMostSlices][kLanes];
  alignas(32) double scales[2][kMostSlices][kLanes];
  for (std::size_t side = 0; side < 2; ++side) {
    for (std::size_t slice = 0; slice < slices; ++slice) {
      const float* const given = (side == 0 ? left : right)[slice].at;
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        values[side][slice][lane] = given[lane];
        scales[side][slice][lane] = scale_of(given[lane], least_factor);
      }
    }
  }
  const float least_addend =
      least_normal_of(form.addend == Element::f16 && form.result == Element::f16 ? kF16 : kF32);
  const auto for_each_product = [slices](unsigned line, const auto& factors, auto visit) {
    for (std::size_t slice = 0; slice < slices; ++slice) {
#pragma GCC unroll 4
      for (unsigned place = 0; place < kLanesOfLine; ++place) {
        const double first = factors[0][slice][line * kLanesOfLine + place];
#pragma GCC unroll 2
        for (unsigned column = 0; column < kTileLines; ++column)
          visit(column, first * factors[1][slice][place * kTileLines + column]);
      }
    }
  };
  for (unsigned line = 0; line < kTileLines; ++line) {
    float* const results = &tile.at[std::size_t{line} * kTileLines];
    alignas(32) double largest[kTileLines];
    alignas(32) double in_units[kTileLines];
    alignas(32) double sums[kTileLines];
    for (unsigned column = 0; column < kTileLines; ++column)
      largest[column] = std::max<double>(scale_of(results[column], least_addend), 0x1p-133);
    for_each_product(line, scales, [&](unsigned column, double scale) {
      largest[column] = scale > largest[column] ? scale : largest[column];
    });
    for (unsigned column = 0; column < kTileLines; ++column) {
      in_units[column] = (1 << kKeptBits) / largest[column];
      sums[column] = std::trunc(results[column] * in_units[column]);
    }
    for_each_product(line, values, [&](unsigned column, double product) {
      sums[column] += std::trunc(product * in_units[column]);
    });
    for (unsigned column = 0; column < kTileLines; ++column)
      results[column] =
          cut_to_float(sums[column] * largest[column] / (1 << kKeptBits), form.result == Element::f16);
  }
}

void load_tile(Tile& tile, const ProductOperands& in, std::size_t index) {
  if (in.form.addend != Element::f16) {
    return tile.load(in.registers.lanes<U32>(in.addend[2 * index]),
                     in.registers.lanes<U32>(in.addend[2 * index + 1]));
  }
  const U32* const pairs = in.registers.lanes<U32>(in.addend[index]);
  Slice columns[2];
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    columns[0].at[lane] = Half::widen(pairs[lane]);
    columns[1].at[lane] = Half::widen(pairs[lane] >> 16);
  }
  tile.load(columns[0].at, columns[1].at);
}

void store_tile(const Tile& tile, const ProductOperands& in, std::size_t index) {
  if (in.form.result != Element::f16) {
    return tile.store(in.registers.lanes<U32>(in.result[2 * index]),
                      in.registers.lanes<U32>(in.result[2 * index + 1]));
  }
  U32* const pairs = in.registers.lanes<U32>(in.result[index]);
  Slice columns[2];
  tile.store(columns[0].at, columns[1].at);
  // A sum of halves that rounds to zero has no sign.
  const U32 negative_zero = in.form.addend == Element::f16 ? 0x8000 : 0;
  const auto half = [&](float sum) {
    return pick(Half::narrow(sum) == negative_zero, 0U, Half::narrow(sum));
  };
  for (unsigned lane = 0; lane < kLanes; ++lane)
    pairs[lane] = half(columns[0].at[lane]) | half(columns[1].at[lane]) << 16;
}

template <class Format>
void multiply_floats(const Instruction& instruction, Registers registers, Mask /*active*/, Warp& warp) {
  const ProductOperands in{instruction, registers, warp};
  const ProductForm& form = in.form;
  Factor left;
  Factor right;
  left.unpack<Format>(in.left, std::size_t{form.tall} * form.deep, registers, false);
  right.unpack<Format>(in.right, std::size_t{form.wide} * form.deep, registers, true);
  const int highest = left.highest + right.highest;
  const int lowest = left.lowest + right.lowest;
  // Each of up to 16 products is less than 4 times its power of two, and their sum has to fit in a float.
  const bool may_lose_nothing =
      left.is_moderate() && right.is_moderate() && highest + 6 - lowest <= 24 && form.result != Element::f16;

  const std::size_t tile_slices = Format::kFormat.width() > 16 ? 1 : 2;
  const std::size_t slices = tile_slices * form.deep;
  const std::size_t at_once =
      static_cast<FloatProduct>(form.variant) == FloatProduct::at_once ? slices : tile_slices;
  std::array<Tile, kMostResultTiles> tiles;
  for (std::size_t index = 0; index < in.tiles(); ++index) {
    const auto [tall, wide] = in.place_of(index);
    load_tile(tiles[index], in, index);
    for (std::size_t first = 0; first < slices; first += at_once) {
      const Slice* const a = &left.slices[tall * slices + first];
      const Slice* const b = &right.slices[wide * slices + first];
      if (!may_lose_nothing || !add_without_loss(tiles[index], a, b, at_once, highest, lowest))
        add_as_the_gpu(tiles[index], a, b, at_once, least_normal_of(Format::kFormat), form);
    }
  }
  for (std::size_t index = 0; index < in.tiles(); ++index) store_tile(tiles[index], in, index);
}

}  // namespace
}  // namespace float_products

Handler float_product(Element factors) noexcept {
  using float_products::multiply_floats;
  if (factors == Element::tf32) return vectorised<multiply_floats<float_products::TensorFloat>>();
  return factors == Element::f16 ? vectorised<multiply_floats<Half>>()
                                 : vectorised<multiply_floats<BrainHalf>>();
}

}  // namespace misfire::ptx
