// How the lanes of a warp hold a matrix. The layouts of wmma are those that an H200 shows.
//
// A matrix is cut into tiles. Along its outer axis a tile has eight lines, and each belongs to four
// neighbouring lanes. Along its inner axis those four hold one piece each. The inner axis of both factors is
// the one that the product sums over.
#pragma once

#include "decoding/statement.h"

namespace misfire::ptx {

// clang-format off
enum class Element : std::uint8_t { f16, bf16, tf32, e4m3, e5m2, s8, u8, s4, u4, b1, f64, f32, s32 };
// clang-format on

[[nodiscard]] constexpr unsigned bits_of(Element element) noexcept {
  constexpr unsigned kBits[] = {16, 16, 32, 8, 8, 8, 8, 4, 4, 1, 64, 32, 32};
  return kBits[static_cast<std::size_t>(element)];
}

inline constexpr unsigned kTileLines = 8;
inline constexpr unsigned kLanesOfLine = 4;

/// The product of an m x k matrix and a k x n one.
struct MatrixShape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;

  /// The GPU computes a wide product as the transpose of a tall one.
  [[nodiscard]] bool is_transposed() const noexcept { return n > m; }
};

/// Each takes the first such modifier.
[[nodiscard]] MatrixShape take_matrix_shape(Statement& statement);
[[nodiscard]] std::optional<Element> take_element(Statement& statement);

struct Fragment {
  enum class Role : std::uint8_t { a, b, accumulator };

  /// Refuses a shape that is no whole number of tiles.
  Fragment(const Statement& statement, MatrixShape shape, Role role, Element type);

  /// The rows of a vector of registers, tile by tile with the inner axis first.
  [[nodiscard]] std::vector<Row> sources(Statement& statement, const Operand& operand) const;
  /// Where the vector repeats the matrix, so do these rows.
  [[nodiscard]] std::vector<Row> destinations(Statement& statement, const Operand& operand) const;

  Element element;
  /// How many elements a lane has of each tile, and how many registers they take.
  unsigned piece;
  unsigned tile_registers;
  unsigned outer_tiles;
  unsigned inner_tiles;
  /// Whether the outer axis counts the matrix's rows.
  bool has_rows_outside;

 private:
  [[nodiscard]] Type register_type() const noexcept;
  /// For each row, the register's place in the vector.
  [[nodiscard]] std::vector<unsigned> places() const;
  /// wmma has eight registers for each factor of halves, and repeats what needs fewer.
  [[nodiscard]] unsigned vector_size(const Statement& statement) const noexcept;

  bool is_factor_;
  /// Whether the registers go through two tiles of the outer axis before each step along the inner one.
  bool alternates_;
};

}  // namespace misfire::ptx
