// wmma.load, wmma.store, ldmatrix, stmatrix and movmatrix.
#include "instructions/addresses.h"
#include "instructions/families.h"
#include "instructions/matrices/fragments.h"

namespace misfire::ptx {
namespace matrix_moves {
namespace {

/// Of a line of a tile whose pieces are words.
constexpr std::size_t kLineBytes = 16;

struct MoveForm {
  Space space;
  Element element;
  std::uint8_t outer_tiles;
  std::uint8_t inner_tiles;
  std::uint8_t tile_registers;
  /// Whether neighbours in memory are neighbours along the outer axis.
  bool is_crosswise;
  std::uint8_t repeats;
  std::uint8_t unused = 0;

  [[nodiscard]] unsigned register_count() const noexcept {
    return unsigned{outer_tiles} * inner_tiles * tile_registers;
  }
  [[nodiscard]] unsigned cell_bytes() const noexcept { return element == Element::f64 ? 8 : 4; }
  [[nodiscard]] unsigned piece_bytes() const noexcept { return cell_bytes() * tile_registers; }
};

template <Access access>
void move_bytes(std::byte* cell, std::byte* memory, std::size_t bytes) noexcept {
  std::memcpy(access == Access::read ? cell : memory, access == Access::read ? memory : cell, bytes);
}

/// Between a register and eight lines. The register is written in the largest pieces, as in `copy_lanes`.
template <Access access, std::size_t line_bytes, class Place>
void move_lines(void* cells, Place place_of) noexcept {
  using Narrow [[gnu::vector_size(16), gnu::aligned(1)]] = U64;
  using Wide [[gnu::vector_size(32), gnu::aligned(1)]] = U64;
  Wide* const pieces = static_cast<Wide*>(cells);
#pragma GCC unroll 8
  for (unsigned line = 0; line < kTileLines; ++line) {
    if (access == Access::write) {
      std::memcpy(place_of(line), static_cast<std::byte*>(cells) + line * line_bytes, line_bytes);
    } else if (line_bytes == sizeof(Wide)) {
      pieces[line] = *reinterpret_cast<const Wide*>(place_of(line));
    } else if (line % 2 == 0) {
      pieces[line / 2] =
          __builtin_shufflevector(*reinterpret_cast<const Narrow*>(place_of(line)),
                                  *reinterpret_cast<const Narrow*>(place_of(line + 1)), 0, 1, 2, 3);
    }
  }
}

/// Moves a matrix between its registers and lines of bytes that are `pitch` apart.
template <Access access, std::size_t cell_bytes>
void move_along(MoveForm form, const Row* rows, Registers registers, std::byte* data, std::size_t pitch) {
  for (unsigned outer = 0; outer < form.outer_tiles; ++outer) {
    for (unsigned inner = 0; inner < form.inner_tiles; ++inner) {
      std::byte* const tile =
          data + outer * pitch * kTileLines + std::size_t{inner} * kLanesOfLine * form.piece_bytes();
      for (unsigned part = 0; part < form.tile_registers; ++part) {
        auto* const cells = reinterpret_cast<std::byte*>(registers.lanes<U32>(*rows++));
        if (form.tile_registers == 1) {
          move_lines<access, kLanesOfLine * cell_bytes>(cells,
                                                        [&](unsigned line) { return tile + line * pitch; });
          continue;
        }
        for (unsigned lane = 0; lane < kLanes; ++lane) {
          move_bytes<access>(
              cells + lane * cell_bytes,
              tile + lane / kLanesOfLine * pitch + (lane % kLanesOfLine * 2 + part) * cell_bytes, cell_bytes);
        }
      }
    }
  }
}

template <Access access, std::size_t element_bytes>
void move_across(MoveForm form, const Row* rows, Registers registers, std::byte* data, std::size_t pitch) {
  constexpr std::size_t kInCell = std::max<std::size_t>(4 / element_bytes, 1);
  const std::size_t piece = kInCell * form.tile_registers;
  for (unsigned index = 0; index < form.register_count(); ++index) {
    const unsigned tile = index / form.tile_registers;
    std::byte* const start =
        data + std::size_t{tile} / form.inner_tiles * kTileLines * element_bytes +
        (std::size_t{tile} % form.inner_tiles * kLanesOfLine * piece + index % form.tile_registers) * pitch;
    auto* const cells = reinterpret_cast<std::byte*>(registers.lanes<U32>(rows[index]));
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      for (std::size_t part = 0; part < kInCell; ++part) {
        move_bytes<access>(
            cells + (lane * kInCell + part) * element_bytes,
            start + (lane % kLanesOfLine * piece + part) * pitch + lane / kLanesOfLine * element_bytes,
            element_bytes);
      }
    }
  }
}

template <Access access>
void move_matrix(MoveForm form, const Row* rows, Registers registers, std::byte* data, std::size_t pitch) {
  if (!form.is_crosswise) {
    return form.cell_bytes() == 4 ? move_along<access, 4>(form, rows, registers, data, pitch)
                                  : move_along<access, 8>(form, rows, registers, data, pitch);
  }
  constexpr decltype(&move_across<access, 1>) kBySize[] = {move_across<access, 1>, move_across<access, 2>,
                                                           move_across<access, 4>, move_across<access, 8>};
  kBySize[std::countr_zero(bits_of(form.element) / 8)](form, rows, registers, data, pitch);
}

/// Rows 0 and 1 hold the address, without `options`, and the stride in elements. All lanes agree on them.
template <Access access>
void move_fragment(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const auto form = std::bit_cast<MoveForm>(instruction.immediate);
  const Row* const rows = warp.listed_rows(instruction);
  const unsigned lane = first_lane(active);
  const U64 address = registers.lanes<U64>(instruction.rows[0])[lane] +
                      static_cast<U64>(S64{static_cast<S32>(instruction.options)});
  const unsigned bits = bits_of(form.element);
  const std::size_t pitch = U64{registers.lanes<U32>(instruction.rows[1])[lane]} * bits / 8;
  const std::size_t inner_bytes = std::size_t{form.inner_tiles} * kLanesOfLine * form.piece_bytes();
  const std::size_t outer = std::size_t{form.outer_tiles} * kTileLines;
  const std::size_t lines = form.is_crosswise ? inner_bytes * 8 / bits : outer;
  const std::size_t line_bytes = form.is_crosswise ? outer * bits / 8 : inner_bytes;
  const std::size_t unit = form.is_crosswise ? bits / 8 : form.cell_bytes();

  const bool is_shared = (form.space == Space::generic ? space_of(address) : form.space) == Space::shared;
  const std::span<std::byte> shared = warp.own_memory(Space::shared, access, 0);
  const auto offset = static_cast<U32>(address);
  if (is_shared && ((offset | pitch) & (unit - 1)) == 0 &&
      offset + (lines - 1) * pitch + line_bytes <= shared.size()) {
    move_matrix<access>(form, rows, registers, &shared[offset], pitch);
  } else {
    std::array<std::byte, 1024> dense;
    if (access == Access::write) move_matrix<access>(form, rows, registers, dense.data(), line_bytes);
    for (std::size_t line = 0; line < lines; ++line)
      warp.transfer(form.space, address + line * pitch, {&dense[line * line_bytes], line_bytes}, unit, access,
                    lane);
    if (access == Access::read) move_matrix<access>(form, rows, registers, dense.data(), line_bytes);
  }
  const unsigned count = form.register_count();
  for (unsigned index = count; index < count * form.repeats; ++index)
    copy_lanes<U32>(registers.lanes<U32>(rows[index]), registers.lanes<U32>(rows[index - count]));
}

/// As `move_fragment`, for the loads of factors in a product's inner loop.
template <std::size_t cell_bytes, unsigned bits>
void load_factor(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  constexpr std::size_t kBytes = kLanesOfLine * cell_bytes;
  const auto form = std::bit_cast<MoveForm>(instruction.immediate);
  const std::size_t pitch = U64{registers.lanes<U32>(instruction.rows[1])[0]} * bits / 8;
  const U64 base = registers.lanes<U64>(instruction.rows[0])[0];
  const std::size_t offset = static_cast<U32>(base) + instruction.options;
  const std::span<std::byte> shared = warp.own_memory(Space::shared, Access::read, 0);
  if (active != kAllLanes || (form.space == Space::generic && space_of(base) != Space::shared) ||
      (offset | pitch) % cell_bytes != 0 ||
      offset + (form.outer_tiles * kTileLines - 1) * pitch + form.inner_tiles * kBytes > shared.size())
    return vectorised<move_fragment<Access::read>>()(instruction, registers, active, warp);
  const Row* rows = warp.listed_rows(instruction);
  for (unsigned copy = 0; copy < form.repeats; ++copy) {
    for (std::size_t outer = 0; outer < form.outer_tiles; ++outer) {
      for (std::size_t inner = 0; inner < form.inner_tiles; ++inner) {
        move_lines<Access::read, kBytes>(registers.lanes<U32>(*rows++), [&](unsigned line) {
          return &shared[offset + (outer * kTileLines + line) * pitch + inner * kBytes];
        });
      }
    }
  }
}

Handler loader_for(MoveForm form) {
  if ((form.space == Space::shared || form.space == Space::generic) && !form.is_crosswise &&
      form.tile_registers == 1) {
    if (bits_of(form.element) == 16) return vectorised<load_factor<4, 16>>();
    if (bits_of(form.element) == 32) return vectorised<load_factor<4, 32>>();
    if (bits_of(form.element) == 64) return vectorised<load_factor<8, 64>>();
  }
  return vectorised<move_fragment<Access::read>>();
}

void take_warp_modifiers(Statement& statement) {
  statement.take("sync");
  statement.take("aligned");
}

void decode_fragment(Statement& statement, bool loads) {
  take_warp_modifiers(statement);
  const auto role = statement.take_one_of({"a", "b", "c", "d"});
  const auto layout = statement.take_one_of({"row", "col"});
  const MatrixShape shape = take_matrix_shape(statement);
  const Space space = statement.take_space().value_or(Space::generic);
  const std::optional<Element> element = take_element(statement);
  if (!role || !layout || !element) statement.invalid("expected a matrix, a layout and a type");
  const Fragment fragment{statement, shape, static_cast<Fragment::Role>(std::min<std::size_t>(*role, 2)),
                          *element};
  const bool is_crosswise = fragment.has_rows_outside != (layout == 0);
  if (is_crosswise && bits_of(*element) < 8) statement.invalid("that type cannot have that layout");

  Address address = statement.address(statement.operand(loads ? 1 : 0), space);
  if (!std::in_range<S32>(static_cast<S64>(address.offset)))
    address = {address.space, statement.address_row(address), 0};
  const unsigned dense_stride =
      is_crosswise ? fragment.outer_tiles * kTileLines : fragment.inner_tiles * kLanesOfLine * fragment.piece;
  const Row stride = statement.operand_count() > 2 ? statement.source(2, Type::u32)
                                                   : statement.constant(dense_stride, Type::u32);
  const std::vector<Row> rows = loads ? fragment.destinations(statement, statement.operand(0))
                                      : fragment.sources(statement, statement.operand(1));
  const auto small = [](std::size_t count) { return static_cast<std::uint8_t>(count); };
  MoveForm form{address.space,
                *element,
                small(fragment.outer_tiles),
                small(fragment.inner_tiles),
                small(fragment.tile_registers),
                is_crosswise,
                1};
  form.repeats = small(rows.size() / form.register_count());
  Instruction& instruction =
      statement.emit(loads ? loader_for(form) : vectorised<move_fragment<Access::write>>(),
                     {address.base, stride}, rows, static_cast<U32>(address.offset));
  instruction.immediate = std::bit_cast<U64>(form);
  instruction.flow = Flow::whole_warp;
}

/// An 8 x 8 matrix of 16-bit elements, as one register holds it.
using Square = std::array<std::array<U16, kTileLines>, kTileLines>;

Square transposed(const Square& square) {
  Square turned;
  for (unsigned line = 0; line < kTileLines; ++line) {
    for (unsigned place = 0; place < kTileLines; ++place) turned[line][place] = square[place][line];
  }
  return turned;
}

/// Each lane gives the address of one line. The rows after the address are the matrices, and `options` is the
/// space.
template <Access access, bool transposes>
void move_squares(const Instruction& instruction, Registers registers, Mask /*active*/, Warp& warp) {
  const auto space = static_cast<Space>(instruction.options);
  const auto lanes = static_cast<Mask>(low_bits(instruction.elements * kTileLines));
  const std::span<std::byte> shared = warp.own_memory(Space::shared, access, 0);
  const OwnOffsets offsets{instruction, registers, lanes, kLineBytes, shared.size()};
  const bool is_direct = space == Space::shared && offsets.are_sound;
  std::array<std::array<std::byte, kLineBytes>, kLanes> copies;
  const auto transfer_copies = [&] {
    for_each_lane(lanes, [&](unsigned lane) {
      warp.transfer(space, address_of_lane(instruction, registers, lane), copies[lane], kLineBytes, access,
                    lane);
    });
  };
  if (!is_direct && access == Access::read) transfer_copies();
  std::array<std::byte*, kLanes> lines;
  for_each_lane(lanes, [&](unsigned lane) {
    lines[lane] = is_direct ? &shared[offsets.at[lane]] : copies[lane].data();
  });
  for (unsigned index = 0; index < instruction.elements; ++index) {
    U32* const cells = registers.lanes<U32>(instruction.rows[1 + index]);
    Square square;
    if (access == Access::write) copy_lanes<U32>(&square, cells);
    if (access == Access::write && transposes) square = transposed(square);
    move_lines<access, kLineBytes>(&square, [&](unsigned line) { return lines[index * kTileLines + line]; });
    if (access == Access::read && transposes) square = transposed(square);
    if (access == Access::read) copy_lanes<U32>(cells, &square);
  }
  if (!is_direct && access == Access::write) transfer_copies();
}

void take_square(Statement& statement) {
  take_warp_modifiers(statement);
  if (!statement.take("m8n8") || !statement.take("b16")) statement.unsupported("it is not of 8 x 8 halves");
}

template <Access access>
void decode_squares(Statement& statement) {
  take_square(statement);
  const unsigned count = 1U << statement.take_one_of({"x1", "x2", "x4"}).value_or(0);
  const std::size_t value = access == Access::read ? 0 : 1;
  const Address address =
      statement.access_address(statement.operand(1 - value), statement.take_space().value_or(Space::generic));
  std::vector<Row> rows{address.base};
  for (const Operand& element : statement.elements(statement.operand(value), count)) {
    rows.push_back(access == Access::read ? statement.destination(element, Type::b32)
                                          : statement.stored_source(element, Type::b32));
  }
  const Handler handler = statement.take("trans") ? vectorised<move_squares<access, true>>()
                                                  : vectorised<move_squares<access, false>>();
  Instruction& instruction = address.apply_to(statement.emit(handler, rows, static_cast<U32>(address.space)));
  instruction.elements = static_cast<std::uint8_t>(count);
  instruction.flow = Flow::whole_warp;
}

void transpose(const Instruction& instruction, Registers registers, Mask /*active*/, Warp& /*warp*/) {
  Square square;
  copy_lanes<U32>(&square, registers.lanes<U32>(instruction.rows[1]));
  square = transposed(square);
  copy_lanes<U32>(registers.lanes<U32>(instruction.rows[0]), &square);
}

void decode_transposition(Statement& statement) {
  take_square(statement);
  if (!statement.take("trans")) statement.invalid("expected .trans");
  statement
      .emit(transpose,
            {statement.destination(0, Type::b32), statement.stored_source(statement.operand(1), Type::b32)})
      .flow = Flow::whole_warp;
}

constexpr Decoder kDecoders[] = {{"ldmatrix", decode_squares<Access::read>},
                                 {"stmatrix", decode_squares<Access::write>},
                                 {"movmatrix", decode_transposition}};

}  // namespace
}  // namespace matrix_moves

bool decode_matrix_move(Statement& statement) {
  const auto way = statement.opcode() == "wmma" ? statement.take_one_of({"load", "store"}) : std::nullopt;
  if (way) matrix_moves::decode_fragment(statement, way == 0);
  return way || decode_by_opcode(statement, matrix_moves::kDecoders);
}

}  // namespace misfire::ptx
