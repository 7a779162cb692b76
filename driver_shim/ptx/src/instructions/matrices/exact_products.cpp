// Matrix products of integers, and of f64, which are chains of fused multiplications.
#include "instructions/matrices/tiles.h"

#include <cmath>

namespace misfire::ptx {
namespace exact_products {
namespace {

/// Gives how many slices it has filled.
std::size_t unpack(const U32* words, Element element, FactorSlice<S32>* slices) {
  const unsigned bits = bits_of(element);
  const bool has_sign = element == Element::s8 || element == Element::s4;
  const auto mask = static_cast<S32>(has_sign ? ~U64{0} : low_bits(bits));
  for (unsigned shift = 0; shift < 32; shift += bits, ++slices) {
    for (unsigned lane = 0; lane < kLanes; ++lane)
      slices->at[lane] = static_cast<S32>(words[lane] << shift) >> (32 - bits) & mask;
  }
  return 32 / bits;
}

void add_counts(ResultTile<S32>& tile, const U32* left, const U32* right, bool counts_both) {
  for (unsigned index = 0; index < ResultTile<S32>::kSize; ++index) {
    for (unsigned place = 0; place < kLanesOfLine; ++place) {
      const U32 a = left[index / kTileLines * kLanesOfLine + place];
      const U32 b = right[place * kTileLines + index % kTileLines];
      tile.at[index] += std::popcount(counts_both ? a & b : a ^ b);
    }
  }
}

void multiply_integers(const Instruction& instruction, Registers registers, Mask /*active*/, Warp& warp) {
  const ProductOperands in{instruction, registers, warp};
  const auto variant = static_cast<IntegerProduct>(in.form.variant);
  const auto cells = [&](Row row) { return registers.lanes<U32>(row); };
  std::array<ResultTile<S32>, kMostResultTiles> tiles;
  for (std::size_t index = 0; index < in.tiles(); ++index) {
    const auto [tall, wide] = in.place_of(index);
    ResultTile<S32> sums{};
    for (std::size_t step = 0; step < in.form.deep; ++step) {
      const U32* const left = cells(in.left[tall * in.form.deep + step]);
      alignas(32) U32 right[kLanes];
      lines_of_factor(cells(in.right[wide * in.form.deep + step]), right);
      if (variant >= IntegerProduct::count_both) {
        add_counts(sums, left, right, variant == IntegerProduct::count_both);
        continue;
      }
      FactorSlice<S32> slices[2][8];
      unpack(left, in.form.left, slices[0]);
      const auto products =
          sum_of_products<IntegerLine>(slices[0], slices[1], unpack(right, in.form.right, slices[1]));
      for (unsigned line = 0; line < kTileLines; ++line)
        reinterpret_cast<IntegerLine*>(sums.at)[line] += products[line];
    }
    ResultTile<S32>& tile = tiles[index];
    tile.load(cells(in.addend[2 * index]), cells(in.addend[2 * index + 1]));
    for (unsigned at = 0; at < ResultTile<S32>::kSize; ++at) {
      const auto wrapped = static_cast<S32>(static_cast<U32>(tile.at[at]) + static_cast<U32>(sums.at[at]));
      const bool overflows = ((wrapped ^ tile.at[at]) & (wrapped ^ sums.at[at])) < 0;
      tile.at[at] =
          pick(overflows && variant == IntegerProduct::saturating, wrapped >> 31 ^ INT32_MIN, wrapped);
    }
  }
  for (std::size_t index = 0; index < in.tiles(); ++index)
    tiles[index].store(cells(in.result[2 * index]), cells(in.result[2 * index + 1]));
}

using Doubles [[gnu::vector_size(32)]] = double;

/// `fuse(a, b, c)` gives `a * b + c`.
template <class Fuse>
void multiply_doubles_with(const ProductOperands& in, Fuse fuse) {
  const auto cells = [&](Row row) { return reinterpret_cast<Doubles*>(in.registers.lanes<double>(row)); };
  Doubles results[kMostResultTiles][kTileLines];
  // Each of a tile's two registers has every other column.
  for (std::size_t index = 0; index < 2 * std::size_t{in.form.tall}; ++index) {
    const Doubles* sums = cells(in.addend[index]);
    for (std::size_t step = 0; step < in.form.deep; ++step, sums = results[index]) {
      const double* const left = in.registers.lanes<double>(in.left[index / 2 * in.form.deep + step]);
      const Doubles* const right = cells(in.right[step]) + index % 2;
      const Doubles pairs[] = {__builtin_shufflevector(right[0], right[2], 0, 4, 2, 6),
                               __builtin_shufflevector(right[4], right[6], 0, 4, 2, 6),
                               __builtin_shufflevector(right[0], right[2], 1, 5, 3, 7),
                               __builtin_shufflevector(right[4], right[6], 1, 5, 3, 7)};
      const Doubles columns[] = {__builtin_shufflevector(pairs[0], pairs[1], 0, 1, 4, 5),
                                 __builtin_shufflevector(pairs[2], pairs[3], 0, 1, 4, 5),
                                 __builtin_shufflevector(pairs[0], pairs[1], 2, 3, 6, 7),
                                 __builtin_shufflevector(pairs[2], pairs[3], 2, 3, 6, 7)};
#pragma GCC unroll 8
      for (unsigned line = 0; line < kTileLines; ++line) {
        Doubles sum = sums[line];
#pragma GCC unroll 4
        for (unsigned place = 0; place < kLanesOfLine; ++place)
          sum = fuse(left[line * kLanesOfLine + place], columns[place], sum);
        results[index][line] = sum;
      }
    }
  }
  for (std::size_t index = 0; index < 2 * std::size_t{in.form.tall}; ++index)
    copy_lanes<double>(cells(in.result[index]), results[index]);
}

void multiply_doubles_slowly(const Instruction& instruction, Registers registers, Mask /*active*/,
                             Warp& warp) {
  const ProductOperands in{instruction, registers, warp};
  const auto rounding = static_cast<Rounding>(in.form.variant);
  multiply_doubles_with(in, [rounding](double a, Doubles b, Doubles c) {
    for (unsigned at = 0; at < 4; ++at)
      c[at] = std::bit_cast<double>(Unrounded::fused(a, b[at], c[at], rounding).rounded(kF64, rounding));
    return c;
  });
}

void multiply_doubles(const Instruction& instruction, Registers registers, Mask /*active*/, Warp& warp) {
  multiply_doubles_with({instruction, registers, warp}, [](double a, Doubles b, Doubles c) {
    return Doubles{std::fma(a, b[0], c[0]), std::fma(a, b[1], c[1]), std::fma(a, b[2], c[2]),
                   std::fma(a, b[3], c[3])};
  });
}

}  // namespace
}  // namespace exact_products

Handler integer_product() noexcept { return vectorised<exact_products::multiply_integers>(); }

Handler double_product(Rounding rounding) noexcept {
  return rounding == Rounding::nearest ? vectorised<exact_products::multiply_doubles>()
                                       : exact_products::multiply_doubles_slowly;
}

}  // namespace misfire::ptx
