#include "instructions/matrices/fragments.h"

#include "loading/literal.h"

#include <algorithm>

namespace misfire::ptx {

MatrixShape take_matrix_shape(Statement& statement) {
  const auto shape = statement.take_by([](std::string_view modifier) -> std::optional<MatrixShape> {
    const std::size_t n = modifier.find('n');
    const std::size_t k = modifier.find('k', n);
    if (!modifier.starts_with('m') || k == std::string_view::npos) return std::nullopt;
    const auto size = [&](std::size_t letter, std::size_t end) {
      constexpr std::uint64_t kTooLarge = 1000;
      return static_cast<unsigned>(
          std::min(whole_number(modifier.substr(letter + 1, end - letter - 1)).value_or(0), kTooLarge));
    };
    const MatrixShape read{.m = size(0, n), .n = size(n, k), .k = size(k, modifier.size())};
    return read.m * read.n * read.k != 0 ? std::optional{read} : std::nullopt;
  });
  if (!shape) statement.unsupported("it names no shape");
  return *shape;
}

std::optional<Element> take_element(Statement& statement) {
  const auto place = statement.take_one_of(
      {"f16", "bf16", "tf32", "e4m3", "e5m2", "s8", "u8", "s4", "u4", "b1", "f64", "f32", "s32"});
  return place ? std::optional{static_cast<Element>(*place)} : std::nullopt;
}

Fragment::Fragment(const Statement& statement, MatrixShape shape, Role role, Element type)
    : element{type},
      piece{role == Role::accumulator ? 2 : std::max(32 / bits_of(type), 1U)},
      tile_registers{role == Role::accumulator && type != Element::f16 ? 2U : 1U},
      has_rows_outside{role == Role::accumulator ? !shape.is_transposed() : role == Role::a},
      is_factor_{role != Role::accumulator},
      alternates_{role != (shape.is_transposed() ? Role::a : Role::b)} {
  const unsigned outer = has_rows_outside ? shape.m : shape.n;
  const unsigned inner = is_factor_ ? shape.k : std::min(shape.m, shape.n);
  outer_tiles = outer / kTileLines;
  inner_tiles = inner / (kLanesOfLine * piece);
  constexpr unsigned kMostTiles = 8;
  const bool is_whole = outer % kTileLines == 0 && inner % (kLanesOfLine * piece) == 0;
  const bool suits_role = is_factor_ ? type <= Element::f64 : type == Element::f16 || type >= Element::f64;
  if (!is_whole || !suits_role || !std::has_single_bit(outer_tiles * inner_tiles) || outer_tiles > 4 ||
      inner_tiles > 4 || outer_tiles * inner_tiles * tile_registers > kMostTiles)
    statement.unsupported("no matrix of that shape and type is known");
}

Type Fragment::register_type() const noexcept {
  if (element == Element::f64) return Type::f64;
  return element == Element::f32 ? Type::f32 : Type::b32;
}

std::vector<unsigned> Fragment::places() const {
  const unsigned group = alternates_ ? std::min(outer_tiles, 2U) : 1;
  std::vector<unsigned> found;
  for (unsigned outer = 0; outer < outer_tiles; ++outer) {
    for (unsigned inner = 0; inner < inner_tiles; ++inner) {
      const unsigned tile = outer % group + group * (inner + outer / group * inner_tiles);
      for (unsigned part = 0; part < tile_registers; ++part) found.push_back(tile * tile_registers + part);
    }
  }
  return found;
}

unsigned Fragment::vector_size(const Statement& statement) const noexcept {
  const bool repeats = statement.opcode() == "wmma" && is_factor_ && element == Element::f16;
  return repeats ? 8 : outer_tiles * inner_tiles * tile_registers;
}

std::vector<Row> Fragment::sources(Statement& statement, const Operand& operand) const {
  const std::vector<Operand> registers = statement.elements(operand, vector_size(statement));
  std::vector<Row> rows;
  // A matrix is often larger than the data in it, so its elements do not count as computed with.
  for (const unsigned place : places())
    rows.push_back(statement.stored_source(registers[place], register_type()));
  return rows;
}

std::vector<Row> Fragment::destinations(Statement& statement, const Operand& operand) const {
  const std::vector<Operand> registers = statement.elements(operand, vector_size(statement));
  const std::vector<unsigned> order = places();
  std::vector<Row> rows;
  for (std::size_t start = 0; start < registers.size(); start += order.size()) {
    for (const unsigned place : order)
      rows.push_back(statement.destination(registers[start + place], register_type()));
  }
  return rows;
}

}  // namespace misfire::ptx
