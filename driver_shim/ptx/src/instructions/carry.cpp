// Extended precision. As on the GPU, a subtraction adds the complement, so its carry means "no borrow".
#include "instructions/families.h"
#include "instructions/numbers.h"

namespace misfire::ptx {
namespace carry {
namespace {

/// The rows are the sum, two terms, the carry in and the carry out. The options say whether to subtract.
template <class T>
void add_with_carry(const Instruction& instruction, Registers registers, Mask active, Warp& /*warp*/) {
  const auto& rows = instruction.rows;
  const T flip = instruction.options != 0 ? ~T{0} : 0;
  Mask carries = 0;
  for_each_lane(active, [&](unsigned lane) {
    const Doubled<T> sum = Doubled<T>{registers.lanes<T>(rows[1])[lane]} +
                           (registers.lanes<T>(rows[2])[lane] ^ flip) +
                           (registers.predicate(rows[3]) >> lane & 1);
    registers.lanes<T>(rows[0])[lane] = static_cast<T>(sum);
    carries |= static_cast<Mask>(sum >> kBitsOf<T>) << lane;
  });
  registers.set_predicate(rows[4], active, carries);
}

template <class T>
T low_product(T a, T b) {
  return static_cast<T>(whole_product(a, b));
}

Row emit_product(Statement& statement, Type type) {
  const bool is_high = statement.take_one_of({"lo", "hi"}) == 1U;
  const Row product = statement.temporary(type);
  by_integer(statement, type, [&]<class T>(T) {
    return plain(is_high ? high_product<T> : low_product<T>);
  }).emit(statement, {product, statement.source(1, type), statement.source(2, type)});
  return product;
}

}  // namespace
}  // namespace carry

bool decode_carry(Statement& statement) {
  const std::string_view opcode = statement.opcode();
  const bool reads = opcode == "addc" || opcode == "subc" || opcode == "madc";
  if (!reads && opcode != "add" && opcode != "sub" && opcode != "mad") return false;
  const bool writes = statement.take("cc");
  if (!reads && !writes) return false;

  const Type type = statement.take_type();
  if (!is_integer(type) || size_of(type) < 4) statement.invalid("expected an integer type of 32 or 64 bits");
  const bool multiplies = opcode.starts_with("mad");
  const bool subtracts = opcode.starts_with("sub");
  const Row first = multiplies ? carry::emit_product(statement, type) : statement.source(1, type);
  const Row second = statement.source(multiplies ? 3 : 2, type);
  const Row in = reads ? statement.carry() : statement.constant(subtracts ? 1 : 0, Type::pred);
  const Row out = writes ? statement.carry() : statement.temporary(Type::pred);
  statement.emit(size_of(type) == 4 ? carry::add_with_carry<U32> : carry::add_with_carry<U64>,
                 {statement.destination(0, type), first, second, in, out}, subtracts ? 1 : 0);
  return true;
}

}  // namespace misfire::ptx
