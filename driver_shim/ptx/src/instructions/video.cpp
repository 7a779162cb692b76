// Instructions on the bytes and half-words of registers, one at a time or side by side.
//
// Recent GPUs imitate these with other instructions, and not always as the ISA says. The GPU is followed
// where its rule is plain, and the other such forms are refused.
#include "instructions/families.h"
#include "instructions/relations.h"

namespace misfire::ptx {
namespace video {
namespace {

enum class Operation : std::uint8_t { add, sub, absdiff, min, max, set, avrg, shl, shr, mad };
constexpr std::string_view kOperations[] = {"vadd", "vsub",  "vabsdiff", "vmin", "vmax",
                                            "vset", "vavrg", "vshl",     "vshr", "vmad"};

/// How the result meets the last operand.
enum class Sequel : std::uint8_t { add, min, max, merge };

struct Form {
  Relation relation;
  Operation operation : 4 = Operation::add;
  /// A bit for each element of the result that is written.
  std::uint8_t mask : 4 = 0;
  Sequel sequel : 2 = Sequel::merge;
  /// Of an element of the result.
  std::uint8_t bits : 6 = 32;
  bool has_sign : 1 = false;
  bool a_has_sign : 1 = false;
  bool b_has_sign : 1 = false;
  bool saturates : 1 = false;
  bool clamps : 1 = false;
  bool adds_one : 1 = false;
  /// 1 for .shr7 and 2 for .shr15.
  std::uint8_t scale : 2 = 0;
};

S64 operate(Form form, S64 a, S64 b) {
  const S64 count = form.clamps ? std::min<S64>(b, 32) : b & 31;
  switch (form.operation) {
    case Operation::add: return a + b;
    case Operation::sub: return a - b;
    case Operation::absdiff: return std::abs(a - b);
    case Operation::min: return std::min(a, b);
    case Operation::max: return std::max(a, b);
    case Operation::set: return form.relation.holds(a, b) ? 1 : 0;
    case Operation::avrg: return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case Operation::shl: return extended(static_cast<U64>(a) << count, 34, true);
    default: return a >> count;
  }
}

S64 result_of(Form form, U32 a, U32 b, unsigned source_bits) {
  const S64 value =
      operate(form, extended(a, source_bits, form.a_has_sign), extended(b, source_bits, form.b_has_sign));
  if (!form.saturates) return value;
  // An unsigned word is held only at its lower end, except after a shift.
  if (form.bits == 32 && !form.has_sign && form.operation != Operation::shl) return std::max<S64>(value, 0);
  return saturated(value, form.bits, form.has_sign);
}

U32 merged(U32 base, S64 value, unsigned start, unsigned bits) {
  const U64 field = low_bits(bits) << start;
  return static_cast<U32>((base & ~field) | (static_cast<U64>(value) << start & field));
}

U32 scalar(U32 a, U32 b, U32 c, Options options) {
  const auto form = form_of<Form>(options);
  const S64 value = result_of(form, a, b, 32);
  const S64 other = extended(c, 32, form.has_sign);
  switch (form.sequel) {
    case Sequel::add: return static_cast<U32>(value + other);
    case Sequel::min: return static_cast<U32>(std::min(value, other));
    case Sequel::max: return static_cast<U32>(std::max(value, other));
    default:
      return merged(c, value, static_cast<unsigned>(std::countr_zero(unsigned{form.mask})) * form.bits,
                    form.bits);
  }
}

/// The GPU takes every word as signed, whatever the types say.
U32 multiply_add(U32 a, U32 b, U32 c, Options options) {
  const auto form = form_of<Form>(options);
  const bool has_sign = form.a_has_sign || form.b_has_sign;
  const S64 sum =
      extended(a, 32, true) * extended(b, 32, true) + extended(c, 32, true) + (form.adds_one ? 1 : 0);
  const unsigned shift = form.scale == 0 ? 0 : form.scale * 8U - 1;
  const S64 scaled = has_sign ? sum >> shift : static_cast<S64>(static_cast<U64>(sum) >> shift);
  return static_cast<U32>(form.saturates ? saturated(scaled, 32, has_sign) : scaled);
}

U32 side_by_side(U32 a, U32 b, U32 c, Options options) {
  const auto form = form_of<Form>(options);
  for (unsigned index = 0; index < 32U / form.bits; ++index) {
    if ((form.mask >> index & 1) == 0) continue;
    const unsigned start = index * form.bits;
    const S64 value = result_of(form, a >> start, b >> start, form.bits);
    c = form.sequel == Sequel::add ? c + static_cast<U32>(value) : merged(c, value, start, form.bits);
  }
  return c;
}

/// An operand, without its ending such as `.b1` or `.h32`.
struct Selection {
  Operand whole;
  /// 32 if nothing is selected.
  std::uint8_t bits = 32;
  /// Of the selected elements, from the most significant one.
  std::string_view digits;
};

/// `reach` is the number of bits to select from.
Selection read_selection(Statement& statement, std::size_t index, unsigned reach) {
  Selection selection{statement.operand(index)};
  std::string_view& name = selection.whole.name;
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return selection;
  const std::string_view ending = name.substr(dot + 1);
  if (ending.size() < 2 || (ending[0] != 'b' && ending[0] != 'h')) return selection;
  name = name.substr(0, dot);
  selection.bits = ending[0] == 'b' ? 8 : 16;
  selection.digits = ending.substr(1);
  for (const char digit : selection.digits) {
    if (static_cast<unsigned>(digit - '0') >= reach / selection.bits)
      statement.invalid("there is no such part of a register");
  }
  return selection;
}

struct Picking {
  /// Four bits for each element, which count in the two sources together.
  U16 places;
  std::uint8_t bits;
  bool has_sign;
};

Options picking_of(const Selection& selection, bool has_sign) {
  U16 places = 0;
  for (const char digit : selection.digits) places = static_cast<U16>(places << 4 | (digit - '0'));
  return options_of(Picking{places, selection.bits, has_sign});
}

U32 pick_one(U32 a, Options options) {
  const auto picking = form_of<Picking>(options);
  return static_cast<U32>(extended(a >> picking.places * picking.bits, picking.bits, picking.has_sign));
}

U32 pick_each(U32 a, U32 b, Options options) {
  const auto picking = form_of<Picking>(options);
  U32 result = 0;
  for (unsigned index = 0; index < 32U / picking.bits; ++index) {
    const U64 element = (U64{b} << 32 | a) >> (picking.places >> index * 4 & 7) * picking.bits;
    result = merged(result, static_cast<S64>(element), index * picking.bits, picking.bits);
  }
  return result;
}

Row scalar_source(Statement& statement, std::size_t index, bool has_sign) {
  const Selection selection = read_selection(statement, index, 32);
  const Row whole = statement.source(selection.whole, Type::b32);
  if (selection.digits.empty()) return whole;
  if (selection.digits.size() != 1) statement.invalid("expected one part of a register");
  const Row part = statement.temporary(Type::b32);
  plain(pick_one).emit(statement, {part, whole}, picking_of(selection, has_sign));
  return part;
}

std::array<Row, 2> side_by_side_sources(Statement& statement, unsigned bits) {
  const std::array selections{read_selection(statement, 1, 64), read_selection(statement, 2, 64)};
  const std::array wholes{statement.source(selections[0].whole, Type::b32),
                          statement.source(selections[1].whole, Type::b32)};
  std::array rows = wholes;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Selection& selection = selections[index];
    if (selection.digits.empty()) continue;
    if (selection.bits != bits || selection.digits.size() != 32 / bits)
      statement.invalid("expected a part for each element");
    rows[index] = statement.temporary(Type::b32);
    plain(pick_each).emit(statement, {rows[index], wholes[0], wholes[1]}, picking_of(selection, false));
  }
  return rows;
}

std::uint8_t mask_of(const Selection& selection) {
  if (selection.digits.empty()) return 0xf;
  unsigned mask = 0;
  for (const char digit : selection.digits) mask |= 1U << (digit - '0');
  return static_cast<std::uint8_t>(mask);
}

Form take_form(Statement& statement, Operation operation) {
  Form form{.operation = operation};
  const bool compares = operation == Operation::set;
  form.has_sign = !compares && take_word_sign(statement);
  form.a_has_sign = take_word_sign(statement);
  form.b_has_sign = take_word_sign(statement);
  if (compares) form.relation = take_relation(statement, Type::s32);
  form.saturates = !compares && statement.take("sat");
  if (operation == Operation::shl || operation == Operation::shr) {
    if (form.b_has_sign) statement.invalid("a shift's count is .u32");
    form.clamps = take_clamp(statement);
  }
  if (operation == Operation::mad) {
    form.adds_one = statement.take("po");
    if (const auto scale = statement.take_one_of({"shr7", "shr15"})) form.scale = (*scale + 1) & 3;
  }
  return form;
}

bool is_erratic(Form form) {
  if (form.bits < 32)
    return form.saturates || form.sequel != Sequel::merge || (form.bits == 16 && form.mask == 2);
  if (form.sequel != Sequel::min && form.sequel != Sequel::max) return false;
  const bool stays_in_range = form.operation == Operation::absdiff || form.operation == Operation::min ||
                              form.operation == Operation::max;
  return !stays_in_range || form.a_has_sign != form.has_sign || form.b_has_sign != form.has_sign;
}

void emit_scalar(Statement& statement, Form form) {
  const Selection target = read_selection(statement, 0, 32);
  form.bits = target.bits & 63;
  form.mask = mask_of(target) & 0xf;
  const bool multiplies = form.operation == Operation::mad;
  if (multiplies && !target.digits.empty()) statement.invalid("vmad writes a whole register");
  if (const auto sequel = multiplies ? std::nullopt : statement.take_one_of({"add", "min", "max"}))
    form.sequel = static_cast<Sequel>(*sequel);
  if (is_erratic(form)) statement.unsupported("the GPU does not follow the ISA in this form");
  const bool has_third = multiplies || form.sequel != Sequel::merge || !target.digits.empty();
  const Row a = scalar_source(statement, 1, form.a_has_sign);
  const Row b = scalar_source(statement, 2, form.b_has_sign);
  const Row c = has_third ? statement.source(3, Type::b32) : a;
  plain(multiplies ? multiply_add : scalar)
      .emit(statement, {statement.destination(target.whole, Type::b32), a, b, c}, options_of(form));
}

void emit_side_by_side(Statement& statement, Form form, unsigned count) {
  const Selection target = read_selection(statement, 0, 32);
  form.bits = (32 / count) & 63;
  form.mask = mask_of(target) & 0xf;
  if (statement.take("add")) form.sequel = Sequel::add;
  const auto [a, b] = side_by_side_sources(statement, form.bits);
  plain(side_by_side)
      .emit(statement, {statement.destination(target.whole, Type::b32), a, b, statement.source(3, Type::b32)},
            options_of(form));
}

}  // namespace
}  // namespace video

bool decode_video(Statement& statement) {
  std::string_view name = statement.opcode();
  const unsigned count = name.ends_with('2') ? 2 : name.ends_with('4') ? 4 : 1;
  if (count > 1) name.remove_suffix(1);
  const auto* const found = std::find(std::begin(video::kOperations), std::end(video::kOperations), name);
  if (found == std::end(video::kOperations)) return false;
  const video::Form form =
      video::take_form(statement, static_cast<video::Operation>(found - std::begin(video::kOperations)));
  count == 1 ? video::emit_scalar(statement, form) : video::emit_side_by_side(statement, form, count);
  return true;
}

}  // namespace misfire::ptx
