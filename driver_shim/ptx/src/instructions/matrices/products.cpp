// mma and wmma.mma.
#include "instructions/families.h"
#include "instructions/halves.h"
#include "instructions/matrices/tiles.h"
#include "instructions/move.h"

#include <cmath>

namespace misfire::ptx {
namespace products {
namespace {

struct Types {
  Element result;
  Element a;
  Element b;
  Element addend;
};

Types take_types(Statement& statement) {
  std::vector<Element> named;
  while (const std::optional<Element> element = take_element(statement)) named.push_back(*element);
  if (named.size() == 2) return {named[0], Element::f16, Element::f16, named[1]};
  if (named.size() != 4) statement.unsupported("its types are not known");
  return {named[0], named[1], named[2], named[3]};
}

bool is_byte_float(Element element) { return element == Element::e4m3 || element == Element::e5m2; }
bool is_whole_number(Element element) { return element >= Element::s8 && element <= Element::b1; }

bool go_together(Types types) {
  const auto suits = [&](Element sum) {
    if (is_whole_number(types.a)) return sum == Element::s32;
    if (types.a == Element::f64) return sum == Element::f64;
    return sum == Element::f32 ||
           (sum == Element::f16 && (types.a == Element::f16 || is_byte_float(types.a)));
  };
  const bool are_alike =
      types.a == types.b || (is_byte_float(types.a) && is_byte_float(types.b)) ||
      (is_whole_number(types.a) && is_whole_number(types.b) && bits_of(types.a) == bits_of(types.b));
  return are_alike && suits(types.result) && suits(types.addend);
}

/// The oldest shape makes four products, each in two groups of four lanes that lie 16 apart.
struct QuadForm {
  bool is_a_by_columns;
  bool is_b_by_rows;
  bool adds_halves;
  bool gives_halves;
};

/// The listed rows are the two registers of each factor, then the addend and the result.
void multiply_in_quads(const Instruction& instruction, Registers registers, Mask /*active*/, Warp& warp) {
  const auto form = form_of<QuadForm>({instruction.options});
  const Row* const rows = warp.listed_rows(instruction);
  const auto half = [&](const Row* vector, unsigned lane, unsigned index) {
    return Half::widen(registers.lanes<U32>(vector[index / 2])[lane] >> index % 2 * 16);
  };
  const auto place_of = [](bool are_halves, unsigned lane, unsigned index) {
    const unsigned low = are_halves ? lane % 4 : (lane & 1) + (index & 2);
    return std::pair{low + lane / 16 * 4, are_halves ? index : (index & 5) + (lane & 2)};
  };
  float sums[4][8][8];
  for (unsigned at = 0; at < kLanes * 8; ++at) {
    const unsigned lane = at / 8;
    const auto [row, column] = place_of(form.adds_halves, lane, at % 8);
    const auto factor = [&](const Row* vector, bool is_turned, unsigned line, unsigned k) {
      const unsigned first = (lane & 12) + line / 4 * 16;
      return is_turned ? half(vector, first + k, line % 4) : half(vector, first + line % 4, k);
    };
    const float addend =
        form.adds_halves ? half(rows + 4, lane, at % 8) : registers.lanes<float>(rows[4 + at % 8])[lane];
    float sum = form.gives_halves ? -0.0F : 0;
    for (unsigned k = 0; k < 4; ++k)
      sum = std::fma(factor(rows, form.is_a_by_columns, row, k),
                     factor(rows + 2, form.is_b_by_rows, column, k), sum);
    sums[lane / 4 % 4][row][column] = canonical(sum + addend);
  }
  const Row* const results = rows + (form.adds_halves ? 8 : 12);
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const auto sum = [&](unsigned index) {
      const auto [row, column] = place_of(form.gives_halves, lane, index);
      return sums[lane / 4 % 4][row][column];
    };
    for (unsigned index = 0; index < (form.gives_halves ? 4U : 8U); ++index) {
      registers.lanes<U32>(results[index])[lane] =
          form.gives_halves ? Half::narrow(sum(2 * index)) | Half::narrow(sum(2 * index + 1)) << 16
                            : std::bit_cast<U32>(sum(index));
    }
  }
}

void emit_in_quads(Statement& statement, Types types, bool is_a_by_columns, bool is_b_by_rows) {
  const QuadForm form{is_a_by_columns, is_b_by_rows, types.addend == Element::f16,
                      types.result == Element::f16};
  std::vector<Row> rows;
  for (const unsigned index : {1U, 2U, 3U}) {
    const bool is_f32 = index == 3 && !form.adds_halves;
    for (const Operand& part : statement.elements(statement.operand(index), index < 3 ? 2 : is_f32 ? 8 : 4))
      rows.push_back(statement.stored_source(part, is_f32 ? Type::f32 : Type::b32));
  }
  for (const Operand& part : statement.elements(statement.operand(0), form.gives_halves ? 4 : 8))
    rows.push_back(statement.destination(part, Type::b32));
  statement.emit(multiply_in_quads, {}, rows, options_of(form).bits).flow = Flow::whole_warp;
}

std::uint8_t take_variant(Statement& statement, Element factors) {
  const auto as_byte = [](auto variant) { return static_cast<std::uint8_t>(variant); };
  if (factors == Element::f64) return as_byte(take_rounding(statement).value_or(Rounding::nearest));
  if (factors == Element::b1) {
    const auto operation = statement.take_one_of({"and", "xor"});
    if (!operation || !statement.take("popc")) statement.invalid("expected .and or .xor, and .popc");
    return as_byte(operation == 0 ? IntegerProduct::count_both : IntegerProduct::count_differing);
  }
  if (is_whole_number(factors))
    return as_byte(statement.take("satfinite") ? IntegerProduct::saturating : IntegerProduct::wrapping);
  return as_byte(factors == Element::tf32 && statement.opcode() == "wmma" ? FloatProduct::tile_by_tile
                                                                          : FloatProduct::at_once);
}

void emit_product(Statement& statement, ProductForm form,
                  std::initializer_list<std::span<const Row>> matrices) {
  std::vector<Row> rows;
  for (const std::span<const Row> matrix : matrices) rows.insert(rows.end(), matrix.begin(), matrix.end());
  const Handler handler = is_whole_number(form.left)  ? integer_product()
                          : form.left == Element::f64 ? double_product(static_cast<Rounding>(form.variant))
                                                      : float_product(form.left);
  Instruction& instruction = statement.emit(handler, {}, rows, 0);
  instruction.immediate = std::bit_cast<U64>(form);
  instruction.flow = Flow::whole_warp;
}

/// The options hold the shift of the two bytes, plus 1 for e4m3.
U32 two_bytes_as_halves(U32 word, Options options) {
  const auto half = [&](U32 shift) {
    return byte_float_as_half(word >> shift & 0xff, options.bits % 2 != 0);
  };
  return half(options.bits & ~1U) | half((options.bits & ~1U) + 8) << 16;
}

float plus(float a, float b) { return canonical(a + b); }

/// The GPU has no such product. It widens the factors to halves, multiplies those in two goes, and adds the
/// addend last.
void emit_of_byte_floats(Statement& statement, ProductForm form, std::span<const Row> left,
                         std::span<const Row> right, std::span<const Row> addend,
                         std::span<const Row> result) {
  if (form.addend != form.result) statement.unsupported("its addend and its result differ in type");
  std::vector<Row> sums(addend.size(), statement.constant(0, Type::b32));
  for (const U32 shift : {0U, 16U}) {
    const auto widened = [&](std::span<const Row> bytes, Element element) {
      std::vector<Row> rows;
      for (const Row row : bytes) {
        plain(two_bytes_as_halves)
            .emit(statement, {rows.emplace_back(statement.temporary(Type::b32)), row},
                  {shift + U32{element == Element::e4m3}});
      }
      return rows;
    };
    std::vector<Row> next(sums.size());
    for (Row& row : next) row = statement.temporary(Type::b32);
    ProductForm of_halves = form;
    of_halves.left = of_halves.right = Element::f16;
    emit_product(statement, of_halves, {widened(left, form.left), widened(right, form.right), sums, next});
    sums = next;
  }
  const Lanewise add = form.result == Element::f16 ? plain(halves::two<Half, plus, U32, U32>) : plain(plus);
  for (std::size_t index = 0; index < sums.size(); ++index)
    add.emit(statement, {sums[index], sums[index], addend[index]});
  for (std::size_t index = 0; index < sums.size(); ++index)
    emit_copy(statement, result[index], sums[index], Width::narrow);
}

void decode_product(Statement& statement) {
  if (statement.has("sp") || statement.has("sp::ordered_metadata"))
    statement.unsupported("its first factor is sparse");
  statement.take("sync");
  statement.take("aligned");
  // The layouts say how the factors were in memory, which only the oldest shape's registers still show.
  const bool is_a_by_columns = statement.take_one_of({"row", "col"}) == 1;
  const bool is_b_by_rows = statement.take_one_of({"row", "col"}) == 0;
  const MatrixShape shape = take_matrix_shape(statement);
  const Types types = take_types(statement);
  if (!go_together(types)) statement.unsupported("its types do not go together");
  if (types.a == Element::f16 && shape.m == 8 && shape.n == 8 && shape.k == 4)
    return emit_in_quads(statement, types, is_a_by_columns, is_b_by_rows);

  using Role = Fragment::Role;
  const bool swaps = shape.is_transposed();
  const Fragment left{statement, shape, swaps ? Role::b : Role::a, swaps ? types.b : types.a};
  const Fragment right{statement, shape, swaps ? Role::a : Role::b, swaps ? types.a : types.b};
  if (std::size_t{left.outer_tiles} * right.outer_tiles > kMostResultTiles || right.outer_tiles > 2 ||
      (types.a == Element::f64 ? shape.n != 8 || shape.m > 16 : left.inner_tiles > 2))
    statement.unsupported("no product of that shape is known");
  const auto small = [](unsigned count) { return static_cast<std::uint8_t>(count); };
  const ProductForm form{small(left.outer_tiles),
                         small(right.outer_tiles),
                         small(left.inner_tiles),
                         left.element,
                         right.element,
                         types.addend,
                         types.result,
                         take_variant(statement, types.a)};
  const std::vector<Row> first = left.sources(statement, statement.operand(swaps ? 2 : 1));
  const std::vector<Row> second = right.sources(statement, statement.operand(swaps ? 1 : 2));
  const std::vector<Row> addend =
      Fragment{statement, shape, Role::accumulator, types.addend}.sources(statement, statement.operand(3));
  const std::vector<Row> result = Fragment{statement, shape, Role::accumulator, types.result}.destinations(
      statement, statement.operand(0));
  if (is_byte_float(types.a)) return emit_of_byte_floats(statement, form, first, second, addend, result);
  emit_product(statement, form, {first, second, addend, result});
}

}  // namespace
}  // namespace products

bool decode_matrix_product(Statement& statement) {
  if (statement.opcode() != "mma" && !(statement.opcode() == "wmma" && statement.take("mma"))) return false;
  products::decode_product(statement);
  return true;
}

}  // namespace misfire::ptx
