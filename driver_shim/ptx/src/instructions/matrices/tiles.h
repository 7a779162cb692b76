// What the handlers of matrix products share.
//
// A product's listed rows are the tiles of its taller factor, of its other factor, of what is added and of
// the result. `immediate` holds its form.
#pragma once

#include "instructions/matrices/fragments.h"
#include "instructions/numbers.h"
#include "running/soft_float.h"
#include "running/warp.h"

namespace misfire::ptx {

struct ProductForm {
  /// The result has `tall` by `wide` tiles, and each line of a factor has `deep`.
  std::uint8_t tall;
  std::uint8_t wide;
  std::uint8_t deep;
  Element left;
  Element right;
  Element addend;
  Element result;
  /// What it means depends on the type.
  std::uint8_t variant;
};

/// The variants of products of integers. Those of f64 are the roundings.
enum class IntegerProduct : std::uint8_t { wrapping, saturating, count_both, count_differing };
/// That of other floats.
enum class FloatProduct : std::uint8_t { at_once, tile_by_tile };

[[nodiscard]] Handler float_product(Element factors) noexcept;
[[nodiscard]] Handler double_product(Rounding rounding) noexcept;
[[nodiscard]] Handler integer_product() noexcept;

struct ProductOperands {
  ProductOperands(const Instruction& instruction, Registers in, const Warp& warp) noexcept
      : form{std::bit_cast<ProductForm>(instruction.immediate)},
        registers{in},
        left{warp.listed_rows(instruction)},
        right{left + std::size_t{form.tall} * form.deep},
        addend{right + std::size_t{form.wide} * form.deep},
        result{addend + tiles() * (form.addend == Element::f16 ? 1 : 2)} {}

  [[nodiscard]] std::size_t tiles() const noexcept { return std::size_t{form.tall} * form.wide; }
  /// Of a result's tile, down and across. No result is more than two tiles wide.
  [[nodiscard]] std::pair<std::size_t, std::size_t> place_of(std::size_t tile) const noexcept {
    return {tile >> (form.wide - 1), tile & (form.wide - 1U)};
  }

  ProductForm form;
  Registers registers;
  const Row* left;
  const Row* right;
  const Row* addend;
  const Row* result;
};

/// The most tiles in a factor, and in a result.
inline constexpr std::size_t kMostFactorTiles = 8;
inline constexpr std::size_t kMostResultTiles = 4;

// One line of a result's tile. Its even columns come first, since one register holds those.
using WordLine [[gnu::vector_size(32)]] = U32;
using IntegerLine [[gnu::vector_size(32)]] = S32;
using FloatLine [[gnu::vector_size(32)]] = float;

/// Turns a register of the second factor into one line for each place along the sum.
inline void lines_of_factor(const U32* cells, U32* lines) noexcept {
  const auto* const in = reinterpret_cast<const WordLine*>(cells);
  const WordLine pairs[] = {__builtin_shufflevector(in[0], in[1], 0, 8, 1, 9, 4, 12, 5, 13),
                            __builtin_shufflevector(in[2], in[3], 0, 8, 1, 9, 4, 12, 5, 13),
                            __builtin_shufflevector(in[0], in[1], 2, 10, 3, 11, 6, 14, 7, 15),
                            __builtin_shufflevector(in[2], in[3], 2, 10, 3, 11, 6, 14, 7, 15)};
  const WordLine out[] = {__builtin_shufflevector(pairs[0], pairs[1], 0, 1, 8, 9, 4, 5, 12, 13),
                          __builtin_shufflevector(pairs[0], pairs[1], 2, 3, 10, 11, 6, 7, 14, 15),
                          __builtin_shufflevector(pairs[2], pairs[3], 0, 1, 8, 9, 4, 5, 12, 13),
                          __builtin_shufflevector(pairs[2], pairs[3], 2, 3, 10, 11, 6, 7, 14, 15)};
  copy_lanes<U32>(lines, out);
}

/// A tile of 32-bit results, line after line.
template <class T>
struct ResultTile {
  static constexpr unsigned kSize = 2 * kLanes;

  /// From the registers of its even and of its odd columns.
  void load(const void* even, const void* odd) noexcept {
#pragma GCC unroll 4
    for (std::size_t pair = 0; pair < 4; ++pair) {
      const WordLine a = static_cast<const WordLine*>(even)[pair];
      const WordLine b = static_cast<const WordLine*>(odd)[pair];
      reinterpret_cast<WordLine*>(at)[2 * pair] = __builtin_shufflevector(a, b, 0, 1, 2, 3, 8, 9, 10, 11);
      reinterpret_cast<WordLine*>(at)[2 * pair + 1] =
          __builtin_shufflevector(a, b, 4, 5, 6, 7, 12, 13, 14, 15);
    }
  }

  void store(void* even, void* odd) const noexcept {
#pragma GCC unroll 4
    for (std::size_t pair = 0; pair < 4; ++pair) {
      const WordLine a = reinterpret_cast<const WordLine*>(at)[2 * pair];
      const WordLine b = reinterpret_cast<const WordLine*>(at)[2 * pair + 1];
      static_cast<WordLine*>(even)[pair] = __builtin_shufflevector(a, b, 0, 1, 2, 3, 8, 9, 10, 11);
      static_cast<WordLine*>(odd)[pair] = __builtin_shufflevector(a, b, 4, 5, 6, 7, 12, 13, 14, 15);
    }
  }

  alignas(32) T at[kSize];
};

/// One element of each lane's piece of a tile.
template <class T>
struct FactorSlice {
  alignas(32) T at[kLanes];
};

/// A tile of the products of that many slices, in the arithmetic of the type. The slices of the second factor
/// come from `lines_of_factor`.
template <class Line, class T>
[[nodiscard]] auto sum_of_products(const FactorSlice<T>* left, const FactorSlice<T>* right,
                                   std::size_t slices) noexcept {
  struct {
    const Line& operator[](unsigned line) const noexcept { return lines[line]; }
    Line lines[kTileLines]{};
  } sums;
  for (std::size_t slice = 0; slice < slices; ++slice) {
#pragma GCC unroll 4
    for (unsigned place = 0; place < kLanesOfLine; ++place) {
      const Line columns = reinterpret_cast<const Line*>(right[slice].at)[place];
#pragma GCC unroll 8
      for (unsigned line = 0; line < kTileLines; ++line)
        sums.lines[line] += left[slice].at[line * kLanesOfLine + place] * columns;
    }
  }
  return sums;
}

}  // namespace misfire::ptx
