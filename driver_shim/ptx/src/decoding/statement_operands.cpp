// Turns a statement's operands into rows.
#include "decoding/routine_builder.h"
#include "decoding/statement.h"
#include "instructions/indexing.h"
#include "instructions/move.h"
#include "instructions/special.h"

#include <utility>

namespace misfire::ptx {

const Operand& Statement::operand(std::size_t index) {
  if (index >= operands_.size()) invalid("it has too few operands");
  is_used_[index] = true;
  return operands_[index];
}

Row Statement::source(const Operand& operand, Type type) { return value_of(operand, type, true); }

Row Statement::stored_source(const Operand& operand, Type type) { return value_of(operand, type, false); }

Row Statement::value_of(const Operand& operand, Type type, bool is_computed_with) {
  if (operand.kind == Operand::Kind::literal) return constant(operand.literal.as(type), type);
  if (operand.kind == Operand::Kind::element) {
    const Address element = element_address(operand, Space::generic);
    const Row sum = temporary(Type::u64);
    emit_offset(*this, sum, element.base, element.offset);
    note_varying();
    return resized(sum, Width::wide, type);
  }
  if (operand.kind != Operand::Kind::name) invalid("expected a register or a number");
  const Row row = named_value(operand, type, is_computed_with);
  if (!operand.is_negated) return row;
  if (type != Type::pred) unsupported("a register is negated");
  const Row inverse = temporary(Type::pred);
  emit_inversion(*this, inverse, row);
  return inverse;
}

Row Statement::named_value(const Operand& operand, Type type, bool is_computed_with) {
  if (const std::optional<Register> named = builder_.find_register(operand)) {
    if (operand.literal.bits != 0) invalid("only an address can have an offset");
    if (is_computed_with) builder_.rows().note_computed_with(named->row);
    sources_.push_back(named->row);
    return resized(named->row, width_of(named->type), type);
  }
  if (const std::optional<Place> place = builder_.find_place(operand.name)) {
    if (type == Type::pred) invalid(quoted(operand.name) + " is not a predicate");
    const std::uint64_t offset = place->offset + operand.literal.bits;
    if (place->base != Place::Base::frame) {
      return builder_.rows().constant(offset, width_of(type), place->base == Place::Base::dynamic_shared);
    }
    note_varying();
    const Row address = temporary(Type::u64);
    emit_offset(*this, address, builder_.routine().frame_pointer, offset);
    return resized(address, Width::wide, type);
  }
  if (const Special* special = find_special(operand.name)) {
    const Row value = temporary(special->type);
    special->emit(*this, value);
    return resized(value, width_of(special->type), type);
  }
  if (is_special_of_hardware(operand.name)) unsupported("it reads " + std::string{operand.name});
  invalid(quoted(operand.name) + " is not a register or a variable");
}

Row Statement::resized(Row row, Width from, Type type) {
  const Width to = width_of(type);
  if (from == to) return row;
  if (from == Width::predicate || to == Width::predicate) invalid("a predicate and a number are mixed up");
  const Row result = temporary(type);
  if (to == Width::wide) {
    emit_widening(*this, result, row, false);
  } else {
    emit_narrowing(*this, result, row);
  }
  return result;
}

Row Statement::destination(const Operand& operand, Type type) {
  const bool is_plain =
      operand.kind == Operand::Kind::name && !operand.is_negated && operand.literal.bits == 0;
  if (is_plain && operand.name == "_") return builder_.rows().fresh(width_of(type));
  const std::optional<Register> named = is_plain ? builder_.find_register(operand) : std::nullopt;
  if (!named) invalid("the destination " + quoted(operand.name) + " is not a register");
  destinations_.push_back(named->row);
  if (width_of(named->type) == width_of(type)) return named->row;
  if (width_of(named->type) != Width::wide || type == Type::pred)
    invalid(quoted(operand.name) + " cannot hold the result");
  // A row of its own, so that what becomes of this value is not mixed up with what becomes of others.
  widenings_.push_back({named->row, builder_.rows().fresh(Width::narrow), type});
  note_copy(named->row, widenings_.back().from);
  return widenings_.back().from;
}

std::vector<Operand> Statement::elements(const Operand& operand, unsigned count) {
  if (operand.kind == Operand::Kind::vector || operand.kind == Operand::Kind::pair) {
    if (operand.parts.size() == count) return operand.parts;
  } else if (count == 1) {
    return {operand};
  } else if (operand.kind == Operand::Kind::name && builder_.elements_of(operand.name) == count) {
    std::vector<Operand> parts(count, operand);
    for (unsigned index = 0; index < count; ++index) parts[index].component = index;
    return parts;
  }
  invalid("expected " + std::to_string(count) + " elements");
}

Address Statement::element_address(const Operand& element, Space space) {
  const std::optional<Place> array = builder_.find_place(element.name);
  if (!array) invalid(quoted(element.name) + " is not an array");
  const Operand& index = element.parts.front();
  Address found = address({.kind = Operand::Kind::address, .name = element.name}, space);
  found.offset += index.literal.bits * array->element_bytes;
  if (index.name.empty()) return found;

  const std::optional<Register> named = builder_.find_register({.name = index.name});
  if (!named || size_of(named->type) < size_of(Type::u32))
    unsupported("its index is not a register of 32 or 64 bits");
  Row steps = source({.name = index.name}, named->type);
  if (width_of(named->type) != Width::wide) {
    const Row narrow = std::exchange(steps, temporary(Type::u64));
    emit_widening(*this, steps, narrow, is_signed(named->type));
  }
  const Row start = std::exchange(found.base, temporary(Type::u64));
  emit_indexing(*this, found.base, start, steps, array->element_bytes);
  return found;
}

Address Statement::address(const Operand& operand, Space space) {
  if (operand.kind == Operand::Kind::element) return element_address(operand, space);
  if (operand.kind != Operand::Kind::address || operand.is_negated)
    invalid("expected an address in brackets");
  const std::uint64_t offset = operand.literal.bits;
  const std::optional<Place> place = builder_.find_place(operand.name);
  if (!place) {
    const Row base =
        operand.name.empty() ? constant(0, Type::u64) : source({.name = operand.name}, Type::u64);
    return {space == Space::param && !builder_.function().is_kernel ? Space::local : space, base, offset};
  }
  const bool fits = space == Space::generic || space == place->space ||
                    (space == Space::param && place->space == Space::local);
  if (!fits) invalid(quoted(operand.name) + " is in another state space");
  const Row base = place->base == Place::Base::frame
                       ? builder_.routine().frame_pointer
                       : builder_.rows().constant(0, Width::wide, place->base == Place::Base::dynamic_shared);
  return {place->space, base, place->offset + offset};
}

Address Statement::access_address(const Operand& operand, Space space) {
  const std::optional<Register> named = builder_.find_register({.name = operand.name});
  if (space != Space::shared || operand.kind != Operand::Kind::address || operand.is_negated || !named)
    return address(operand, space);
  return {space, source({.name = operand.name}, Type::u32), operand.literal.bits, true};
}

Row Statement::address_row(const Address& address) {
  if (address.offset == 0) return address.base;
  const Row sum = temporary(Type::u64);
  emit_offset(*this, sum, address.base, address.offset);
  return sum;
}

std::uint64_t Statement::literal(std::size_t index) {
  const Operand& number = operand(index);
  if (number.kind != Operand::Kind::literal || number.literal.kind != Literal::Kind::integer)
    invalid("expected a whole number");
  return number.literal.bits;
}

Row Statement::constant(std::uint64_t bits, Type type) {
  return builder_.rows().constant(type == Type::pred && bits != 0 ? 1 : bits, width_of(type));
}

Row Statement::temporary(Type type) { return builder_.rows().temporary(width_of(type)); }

Row Statement::carry() {
  note_varying();
  return builder_.rows().carry();
}

void Statement::note_copy(Row to, Row from) { builder_.rows().note_copy(to, from); }

}  // namespace misfire::ptx
