#include <cmath>

#include "instructions/families.h"
#include "instructions/halves.h"
#include "instructions/logic.h"
#include "instructions/relations.h"

namespace misfire::ptx {
namespace comparisons {
namespace {

struct Test {
  Type type;
  Relation relation;
  bool flushes = false;
  /// Of the element, in a pair.
  std::uint8_t shift = 0;
};

// The options of these five say whether to give the opposite.
// clang-format off
template <class T> bool less(T a, T b, Options flips) { return U32{a < b} != flips.bits; }
template <class T> bool at_most(T a, T b, Options flips) { return U32{a <= b} != flips.bits; }
template <class T> bool equal(T a, T b, Options flips) { return U32{a == b} != flips.bits; }
template <class T> bool differ(T a, T b, Options flips) { return (U32{a < b} | U32{a > b}) != flips.bits; }
template <class T> bool in_order(T a, T b, Options flips) { return U32{!std::isunordered(a, b)} != flips.bits; }
template <class T> T select(T a, T b, bool condition) { return pick(condition, a, b); }
// clang-format on

/// The options hold the shift of an element, plus 1 if subnormals are flushed.
template <class Format>
float half_as_float(U32 bits, Options options) {
  bits >>= options.bits & ~1U;
  const bool is_subnormal = (bits & Format::kFormat.infinity()) == 0;
  return Format::widen(bits & ~(U32{is_subnormal} * (options.bits & 1) * 0x7fff));
}

/// Halves, and floats that are flushed, are compared as plain floats.
Row emit_plain_float(Statement& statement, Test test, Row given) {
  if (!is_half(test.type) && (test.type != Type::f32 || !test.flushes)) return given;
  const Row plain_float = statement.temporary(Type::f32);
  const Lanewise meaning = test.type == Type::f32                    ? fast<flushed>()
                           : format_of(test.type).exponent_bits == 5 ? fast<half_as_float<Half>>()
                                                                     : fast<half_as_float<BrainHalf>>();
  meaning.emit(statement, {plain_float, given}, {test.shift + U32{test.flushes}});
  return plain_float;
}

/// One of the five functions, which with swapped operands and flipped results make every relation.
struct Shortcut {
  Lanewise meaning;
  bool swaps;
  bool flips;
};

Shortcut integer_shortcut(Statement& statement, Test test) {
  const bool flips = std::popcount(test.relation.outcomes) == 2;
  const unsigned outcome = flips ? ~test.relation.outcomes & 7U : test.relation.outcomes;
  const Lanewise meaning = by_integer(statement, test.type, [&]<class T>(T) {
    return outcome == Relation::kEqual ? fast<equal<std::make_unsigned_t<T>>>() : fast<less<T>>();
  });
  return {meaning, outcome == Relation::kGreater, flips};
}

template <class T>
Shortcut real_shortcut(Relation relation) {
  const bool flips = (relation.outcomes & Relation::kUnordered) != 0;
  const unsigned outcomes = flips ? ~relation.outcomes & 7U : relation.outcomes;
  const bool swaps = (outcomes & Relation::kGreater) != 0;
  if (swaps && (outcomes & Relation::kLess) != 0)
    return {(outcomes & Relation::kEqual) != 0 ? fast<in_order<T>>() : fast<differ<T>>(), false, flips};
  if (outcomes == Relation::kEqual) return Shortcut{fast<equal<T>>(), false, flips};
  return Shortcut{(outcomes & Relation::kEqual) != 0 ? fast<at_most<T>>() : fast<less<T>>(), swaps, flips};
}

void emit_test(Statement& statement, Test test, Row result, Row a, Row b) {
  const Shortcut shortcut = !is_float(test.type)     ? integer_shortcut(statement, test)
                            : test.type == Type::f64 ? real_shortcut<double>(test.relation)
                                                     : real_shortcut<float>(test.relation);
  if (shortcut.swaps) std::swap(a, b);
  shortcut.meaning.emit(statement,
                        {result, emit_plain_float(statement, test, a), emit_plain_float(statement, test, b)},
                        {shortcut.flips ? 1U : 0U});
}

Test take_test(Statement& statement) {
  const Type type = statement.take_type();
  return {type, take_relation(statement, type), is_float(type) && statement.take("ftz")};
}

/// Fills one predicate or two. The second is for the upper elements of pairs, and otherwise for the opposite.
void emit_tests(Statement& statement, Test test, std::span<const Row> results) {
  const Row a = statement.source(1, test.type);
  const Row b = statement.source(2, test.type);
  const std::optional<Connective> connective = take_connective(statement);
  if (results.size() == 1 && !connective) return emit_test(statement, test, results[0], a, b);

  // A result may be the very register of the last operand, which is therefore used up first.
  const Row other = connective ? statement.source(3, Type::pred) : kTrueRow;
  const std::array outcomes{statement.temporary(Type::pred), statement.temporary(Type::pred)};
  emit_test(statement, test, outcomes[0], a, b);
  if (results.size() == 2) {
    if (is_pair(test.type)) {
      test.shift = 16;
      emit_test(statement, test, outcomes[1], a, b);
    } else {
      emit_connective(statement, Connective::differ, outcomes[1], outcomes[0], kTrueRow);
    }
    emit_connective(statement, connective.value_or(Connective::both), outcomes[1], outcomes[1], other);
  }
  emit_connective(statement, connective.value_or(Connective::both), results[0], outcomes[0], other);
  if (results.size() == 2) emit_connective(statement, Connective::both, results[1], outcomes[1], kTrueRow);
}

void emit_selection(Statement& statement, Type type, Row if_true, Row if_false, Row condition) {
  const std::size_t bytes = size_of(type);
  if (bytes < 2 || bytes > 8) statement.invalid("expected a type of 16 to 64 bits");
  const Lanewise meaning = bytes == 8 ? fast<select<U64>>() : fast<select<U32>>();
  meaning.emit(statement, {statement.destination(0, type), if_true, if_false, condition});
}

void emit_setp(Statement& statement) {
  const Test test = take_test(statement);
  const Operand& target = statement.operand(0);
  std::vector<Row> results;
  for (const Operand& result : statement.elements(target, target.kind == Operand::Kind::pair ? 2 : 1)) {
    results.push_back(statement.destination(result, Type::pred));
  }
  emit_tests(statement, test, results);
}

U32 pack_truths(bool low, bool high, Options truth) {
  return (low ? truth.bits : 0) | (high ? truth.bits << 16 : 0);
}

void emit_set(Statement& statement) {
  const Type type = statement.take_type();
  const Test test = take_test(statement);
  const U64 truth = is_float(type) ? format_of(type).one() : ~U64{0};
  const std::array outcomes{statement.temporary(Type::pred), statement.temporary(Type::pred)};
  emit_tests(statement, test, std::span{outcomes}.first(is_pair(test.type) ? 2 : 1));
  if (!is_pair(test.type)) {
    return emit_selection(statement, type, statement.constant(truth, type), statement.constant(0, type),
                          outcomes[0]);
  }
  if (size_of(type) != 4) statement.invalid("expected a result of 32 bits");
  plain(pack_truths)
      .emit(statement, {statement.destination(0, type), outcomes[0], outcomes[1]}, {static_cast<U16>(truth)});
}

void emit_selp(Statement& statement) {
  const Type type = statement.take_type();
  emit_selection(statement, type, statement.source(1, type), statement.source(2, type),
                 statement.source(3, Type::pred));
}

void emit_slct(Statement& statement) {
  const Type type = statement.take_type();
  const Test test{statement.take_type(), {Relation::kGreater | Relation::kEqual}, statement.take("ftz")};
  if (test.type != Type::s32 && test.type != Type::f32) statement.invalid("expected .s32 or .f32");
  const Row condition = statement.temporary(Type::pred);
  emit_test(statement, test, condition, statement.source(3, test.type), statement.constant(0, test.type));
  emit_selection(statement, type, statement.source(1, type), statement.source(2, type), condition);
}

template <class T>
bool has_property(T a, Options property) {
  const int kind = std::fpclassify(a);
  const bool answers[] = {std::isfinite(a),
                          kind == FP_INFINITE,
                          kind != FP_NAN,
                          kind == FP_NAN,
                          kind == FP_NORMAL || kind == FP_ZERO,
                          kind == FP_SUBNORMAL};
  return answers[property.bits];
}

void emit_testp(Statement& statement) {
  const auto property =
      statement.take_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  const Type type = statement.take_type();
  if (!property || (type != Type::f32 && type != Type::f64))
    statement.invalid("expected a property, and .f32 or .f64");
  (type == Type::f32 ? plain(has_property<float>) : plain(has_property<double>))
      .emit(statement, {static_cast<U32>(*property)});
}

constexpr Decoder kDecoders[] = {
    {"setp", emit_setp}, {"set", emit_set}, {"selp", emit_selp}, {"slct", emit_slct}, {"testp", emit_testp}};

}  // namespace
}  // namespace comparisons

bool decode_comparison(Statement& statement) { return decode_by_opcode(statement, comparisons::kDecoders); }

}  // namespace misfire::ptx
