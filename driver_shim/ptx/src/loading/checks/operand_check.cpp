#include "loading/checks/operand_check.h"

#include "loading/checks/features.h"
#include "loading/vocabulary.h"

#include <misfire/detail/text.h>

namespace misfire::ptx {
namespace {

bool register_fits(Type held, const OperandRule& rule) {
  if (held == Type::pred || rule.type == Type::pred) return held == rule.type;
  if (rule.may_be_wider ? size_of(held) < size_of(rule.type) : size_of(held) != size_of(rule.type))
    return false;
  if (is_untyped(held) || is_untyped(rule.type) || held == rule.type) return true;
  if (is_integer(rule.type)) return is_integer(held) || held == Type::f16x2;
  // No register can be declared with one of the other types.
  return rule.type != Type::f16 && rule.type != Type::f32 && rule.type != Type::f64;
}

std::string dotted(Type type) { return "." + std::string{name_of(type)}; }

/// Without the element or the part that it selects, as in "%tid.x".
std::string_view declared_part(std::string_view name) {
  return name.substr(0, name.find_first_of(". \t\r\n/"));
}

}  // namespace

void OperandCheck::fail(const std::string& why) const { refuse(word_.line, quoted(word_.text) + ": " + why); }

const Meaning* OperandCheck::resolve(std::string_view name) {
  name = declared_part(name);
  if (const Meaning* meaning = scopes_.find(name)) {
    if (meaning->function != nullptr || (meaning->variable != nullptr && meaning->space == Space::shared))
      used_.push_back(*meaning);
    return meaning;
  }
  const std::optional<Since> since = special_register_since(name);
  if (!since) fail(quoted(name) + " is not declared");
  require_header(outline_, *since, name, word_.line);
  return nullptr;
}

void OperandCheck::check_guard(std::string_view name) {
  const Meaning* meaning = resolve(name);
  if (meaning != nullptr && meaning->type != Type::pred) fail(quoted(name) + " is not a predicate");
}

void OperandCheck::check_operands(std::span<const Operand> operands, const Signature& signature) {
  if (!signature.is_known) {
    for (const Operand& operand : operands) check_names(operand);
    return;
  }
  if (operands.size() < signature.fewest_operands) fail("it has too few operands");
  if (operands.size() > signature.operands.size()) fail("it has too many operands");
  for (std::size_t index = 0; const Operand& operand : operands) {
    switch (const OperandRule& rule = signature.operands[index++]; rule.kind) {
      case OperandRule::Kind::any: check_names(operand); break;
      case OperandRule::Kind::value: check_value(operand, rule); break;
      case OperandRule::Kind::address: check_address(operand, signature.space); break;
      case OperandRule::Kind::label: check_label(operand); break;
    }
  }
}

void OperandCheck::check_names(const Operand& operand) {
  if (!operand.name.empty() && operand.name != "_") resolve(operand.name);
  for (const Operand& part : operand.parts) check_names(part);
}

void OperandCheck::check_label(const Operand& operand) {
  if (operand.kind != Operand::Kind::name) fail("expected a label");
  const Meaning* meaning = scopes_.find(operand.name);
  if (meaning == nullptr) return scopes_.expect_label(operand.name, word_.line);
  if (meaning->kind != Meaning::Kind::label) fail(quoted(operand.name) + " is not a label");
}

const Meaning* OperandCheck::check_element(const Operand& operand) {
  const Meaning* array = resolve(operand.name);
  if (array == nullptr || !array->is_array) fail(quoted(operand.name) + " is not an array");
  const std::string_view name = operand.parts.front().name;
  const Meaning* index = name.empty() ? nullptr : resolve(name);
  if (index != nullptr && !is_integer(index->type)) fail(quoted(name) + " cannot be an index");
  return array;
}

void OperandCheck::check_address(const Operand& operand, Space space) {
  const bool is_element = operand.kind == Operand::Kind::element;
  if (!is_element && (operand.kind != Operand::Kind::address || !operand.parts.empty()))
    fail("expected an address in brackets");
  if (operand.name.empty()) {
    if (space != Space::local) fail("only an address in local memory can be a plain number");
    return;
  }
  const Meaning* base = is_element ? check_element(operand) : resolve(operand.name);
  if (base == nullptr) return;
  if (base->is_register()) {
    if (!is_integer(base->type)) fail(quoted(operand.name) + " cannot hold an address");
    return;
  }
  const bool has_generic_address =
      base->space == Space::global || base->space == Space::shared || base->space == Space::local;
  if (space == Space::generic ? !has_generic_address : space != base->space)
    fail(quoted(operand.name) + " is in another state space");
  if (base->kind == Meaning::Kind::parameter && word_.text.starts_with("st."))
    fail("parameter " + quoted(operand.name) + " cannot be written");
  if (base->kind == Meaning::Kind::result && word_.text.starts_with("ld."))
    fail("result " + quoted(operand.name) + " cannot be read");
}

void OperandCheck::check_value(const Operand& operand, const OperandRule& rule) {
  switch (operand.kind) {
    case Operand::Kind::name: return check_named_value(operand, rule);
    case Operand::Kind::vector: return check_vector(operand, rule);
    case Operand::Kind::pair:
      check_value(operand.parts.front(), rule);
      return check_value(operand.parts.back(),
                         {.kind = OperandRule::Kind::value, .type = Type::pred, .is_written = true});
    case Operand::Kind::literal:
      if (rule.is_written) fail("a number cannot be written to");
      if (!operand.literal.suits(rule.type)) {
        fail((is_float(rule.type) ? "a whole number cannot be a " : "a float cannot be a ") +
             dotted(rule.type));
      }
      return;
    case Operand::Kind::element:
      if (!rule.may_be_variable) break;
      check_element(operand);
      return;
    case Operand::Kind::address:
    case Operand::Kind::list: break;
  }
  fail("expected a register or a number");
}

void OperandCheck::check_vector(const Operand& operand, const OperandRule& rule) {
  if (is_only_for_instructions(rule.type)) return check_names(operand);
  const std::size_t count = operand.parts.size();
  // mov packs smaller values into one, and unpacks them.
  const bool packs =
      rule.elements == 1 && count > 1 && is_untyped(rule.type) && word_.text.starts_with("mov.");
  if (!packs && count != rule.elements) fail("expected " + text::counted(rule.elements, "element"));
  const std::size_t bytes = size_of(rule.type) / (packs ? count : 1);
  for (const Operand& part : operand.parts) {
    const Meaning* meaning = part.name.empty() || part.name == "_" ? nullptr : resolve(part.name);
    if (meaning != nullptr && meaning->is_register() && size_of(meaning->type) < bytes)
      fail(quoted(part.name) + " is too narrow");
  }
}

void OperandCheck::check_named_value(const Operand& operand, const OperandRule& rule) {
  const std::string_view name = operand.name;
  if (name == "_" && rule.is_written) return;
  const Meaning* meaning = resolve(name);
  if (meaning == nullptr) {
    if (!rule.may_be_special) fail(quoted(name) + " can only be read, and only by mov or cvt");
    return;
  }
  // The compiler takes a function, and any name with an offset, as a number of whatever type is needed.
  if (!rule.is_written && (operand.has_offset || meaning->kind == Meaning::Kind::function)) return;
  if (!meaning->is_register()) {
    if (!rule.may_be_variable || meaning->kind == Meaning::Kind::label)
      fail(quoted(name) + " is not a register");
    return;
  }
  if (operand.is_negated && meaning->type != Type::pred) fail(quoted(name) + " cannot be negated");
  const unsigned elements = declared_part(name) == name ? meaning->vector : 1;
  if (elements > 1 && rule.elements == 1 && is_only_for_instructions(rule.type)) return;
  if (elements != rule.elements && word_.text.starts_with("mov.")) return;
  if (elements != rule.elements) fail("expected " + text::counted(rule.elements, "element"));
  if (!register_fits(meaning->type, rule))
    fail(quoted(name) + " is a " + dotted(meaning->type) + ", where a " + dotted(rule.type) + " is needed");
}

void OperandCheck::check_call(std::span<const Operand> operands) {
  for (const Operand& operand : operands) check_names(operand);
  const auto take = [&operands]() -> const Operand& {
    const Operand& first = operands.front();
    operands = operands.subspan(1);
    return first;
  };
  const auto take_list = [&]() -> std::span<const Operand> {
    if (operands.empty() || operands.front().kind != Operand::Kind::list) return {};
    return take().parts;
  };
  const std::span<const Operand> results = take_list();
  if (operands.empty() || operands.front().kind != Operand::Kind::name) fail("it names no function");
  const std::string_view name = take().name;
  const std::span<const Operand> arguments = take_list();

  const Meaning* callee = scopes_.find(name);
  if (callee == nullptr || callee->kind != Meaning::Kind::function) {
    if (operands.empty()) fail("a call through " + quoted(name) + " needs a prototype or a list of targets");
  } else if (const Function* function = callee->function) {
    if (function->is_kernel) fail(quoted(name) + " is a kernel, which cannot be called");
    check_arguments(results, function->results, "result");
    check_arguments(arguments, function->parameters, "argument");
  }
}

void OperandCheck::check_arguments(std::span<const Operand> given, std::span<const Variable> declared,
                                   const char* noun) {
  // A last array of unknown size takes any number of bytes, or none.
  const bool may_omit_last = !declared.empty() && declared.back().size == 0;
  if (given.size() != declared.size() && given.size() != declared.size() - (may_omit_last ? 1 : 0))
    fail("the function has " + text::counted(declared.size(), noun) + ", not " +
         std::to_string(given.size()));
  for (std::size_t index = 0; const Operand& operand : given) {
    const std::size_t bytes = declared[index++].size;
    const Meaning* meaning = operand.name.empty() ? nullptr : scopes_.find(operand.name);
    if (meaning == nullptr || (!meaning->is_register() && meaning->space != Space::param)) continue;
    if (bytes != 0 && meaning->size != bytes)
      fail(quoted(operand.name) + " does not have the " + text::counted(bytes, "byte") +
           " that the function declares");
  }
}

}  // namespace misfire::ptx
