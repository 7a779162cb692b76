// One instruction of the text, as a family's decoder sees it.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>

#include "decoding/hoisting.h"
#include "loading/operand.h"
#include "loading/vocabulary.h"

namespace misfire::ptx {

class RoutineBuilder;

/// A memory operand: each lane's address is its value in the row `base`, plus `offset`.
struct Address {
  Space space;
  Row base;
  std::uint64_t offset;
  /// Only `Statement::access_address` gives a narrow row.
  bool is_narrow = false;

  /// Gives an access its offset. The row `base` is its first.
  Instruction& apply_to(Instruction& access) const noexcept {
    access.immediate = offset;
    access.has_narrow_address = is_narrow;
    return access;
  }
};

/// A decoder takes the modifiers that it understands, turns operands into rows and emits any number of
/// instructions, which all get the statement's guard. A modifier or an operand that it leaves untouched has
/// the statement refused, so nothing is ever ignored by accident. Every member may throw `Error`.
class Statement {
 public:
  Statement(RoutineBuilder& builder, const Token& word, std::vector<Operand> operands);

  /// Such as "add".
  [[nodiscard]] std::string_view opcode() const noexcept { return opcode_; }
  [[nodiscard]] std::uint32_t line() const noexcept { return word_.line; }

  // Modifiers are named without their dot. Each of these takes what it finds, wherever it stands.
  bool take(std::string_view modifier);
  /// Without taking it.
  [[nodiscard]] bool has(std::string_view modifier) const noexcept;
  /// The place in `choices` of the first modifier that is among them.
  std::optional<std::size_t> take_one_of(std::initializer_list<std::string_view> choices);
  /// Takes the first modifier that `read` makes something of.
  template <class Read>
  auto take_by(Read read) -> decltype(read(std::string_view{})) {
    for (const std::string_view modifier : modifiers_) {
      if (const auto meaning = read(modifier); meaning && take(modifier)) return meaning;
    }
    return {};
  }
  /// The first type that is left.
  Type take_type();
  std::optional<Space> take_space();
  /// 2 for .v2, 4 for .v4 and otherwise 1.
  unsigned take_vector();
  /// Takes the memory-order, scope and cache modifiers, which change nothing where threads take turns. Gives
  /// whether they show that the access is meant to meet those of other threads.
  bool take_memory_hints();

  /// The last type, without taking it: the one that says whether "add" is an integer's or a float's.
  [[nodiscard]] std::optional<Type> last_type() const noexcept;

  [[nodiscard]] std::size_t operand_count() const noexcept { return operands_.size(); }
  /// Counts as using it.
  const Operand& operand(std::size_t index);

  /// A row that holds the operand as that type, whether it is a register of any width, a negated predicate, a
  /// literal, a special register or the address of a variable. It must not be written.
  Row source(const Operand& operand, Type type);
  Row source(std::size_t index, Type type) { return source(operand(index), type); }
  /// As `source`, for a value that is only being stored.
  Row stored_source(const Operand& operand, Type type);

  /// The row to write a value of that type to. A value narrower than 32 bits is written extended to 32 by its
  /// type's sign. It may be the same row as a source. `_` gives a row that nothing reads.
  Row destination(const Operand& operand, Type type);
  Row destination(std::size_t index, Type type) { return destination(operand(index), type); }

  /// The `count` operands of `{a, b}`, of a vector register or of `a|b`. With a count of 1, also a plain
  /// operand.
  std::vector<Operand> elements(const Operand& operand, unsigned count);

  /// The space may differ from the one asked for: a function's parameters are in local memory.
  Address address(const Operand& operand, Space space);
  /// As `address`, but the row is narrow for a register that points into shared memory.
  Address access_address(const Operand& operand, Space space);
  /// A wide row that holds the whole address.
  Row address_row(const Address& address);

  /// An operand that has to be a whole number.
  std::uint64_t literal(std::size_t index);
  Row constant(std::uint64_t bits, Type type);
  /// Valid until the statement ends.
  Row temporary(Type type);
  /// The predicate that holds each thread's carry flag.
  Row carry();

  /// The reference is valid until the next `emit`.
  Instruction& emit(Handler handler, std::initializer_list<Row> rows, std::uint32_t options = 0) {
    return emit(handler, std::span{rows.begin(), rows.size()}, options);
  }
  Instruction& emit(Handler handler, std::span<const Row> rows, std::uint32_t options = 0);
  /// With any number of further rows, which the handler gets from `Warp::listed_rows`.
  Instruction& emit(Handler handler, std::initializer_list<Row> rows, std::span<const Row> listed,
                    std::uint32_t options);

  /// It may be valid PTX, but it cannot be run here. The message names the instruction and its line.
  [[noreturn]] void unsupported(std::string_view why = {}) const;
  [[noreturn]] void invalid(const std::string& why) const;

  [[nodiscard]] RoutineBuilder& builder() const noexcept { return builder_; }

  /// Notes that `to` gets the value of `from` unchanged, so that computing with the one is computing with the
  /// other.
  void note_copy(Row to, Row from);

  /// As `Step::is_pure`. The second goes before the first, whichever is said first.
  void note_pure() noexcept { is_pure_ = true; }
  void note_varying() noexcept { is_varying_ = true; }

  /// Checks that all was used.
  [[nodiscard]] Step finish(const std::optional<Operand>& guard) &&;

  /// From a `used_bytes_mask` pragma: a bit for each byte of a load that the program needs.
  std::optional<std::uint64_t> used_bytes;

 private:
  struct Widening {
    Row to;
    Row from;
    Type type;
  };

  void apply_guard(const Operand& guard);
  Row value_of(const Operand& operand, Type type, bool is_computed_with);
  Row named_value(const Operand& operand, Type type, bool is_computed_with);
  /// Of `name[index]`.
  Address element_address(const Operand& element, Space space);
  Row resized(Row row, Width from, Type type);

  RoutineBuilder& builder_;
  Token word_;
  std::string_view opcode_;
  std::vector<std::string_view> modifiers_;
  std::vector<Operand> operands_;
  std::vector<bool> is_used_;
  std::vector<Instruction> emitted_;
  /// Destinations whose registers are not of the width that was written.
  std::vector<Widening> widenings_;
  std::vector<Row> sources_;
  std::vector<Row> destinations_;
  bool is_pure_ = false;
  bool is_varying_ = false;
};

}  // namespace misfire::ptx
