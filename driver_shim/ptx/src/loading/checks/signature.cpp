#include "loading/checks/signature.h"

#include "loading/checks/form_table.h"
#include "loading/vocabulary.h"

#include <algorithm>

namespace misfire::ptx {
namespace {

bool is_among(std::string_view choices, std::string_view modifier) {
  if (choices.ends_with('?') || choices.ends_with('*')) choices.remove_suffix(1);
  while (!choices.empty()) {
    const std::string_view choice = take_item(choices, '|');
    if (choice.starts_with('$') ? is_among(choices_named(choice), modifier) : choice == modifier) return true;
  }
  return false;
}

bool fits_types(std::string_view items, std::span<const std::string_view> types) {
  for (const std::string_view type : types) {
    if (!is_among(take_item(items, ' '), type)) return false;
  }
  return items.empty();
}

bool fits_modifiers(std::string_view items, std::vector<std::string_view> modifiers) {
  while (!items.empty()) {
    const std::string_view item = take_item(items, ' ');
    const auto taken =
        std::erase_if(modifiers, [item](std::string_view each) { return is_among(item, each); });
    if (!item.ends_with('*') && (taken > 1 || (taken == 0 && !item.ends_with('?')))) return false;
  }
  return modifiers.empty();
}

Type type_in_rule(std::string_view name, std::span<const std::string_view> types) {
  if (name == "wide") return types.front().ends_with("16") ? Type::u32 : Type::u64;
  if (name.size() == 1) name = types[static_cast<std::size_t>(name.front() - '1')];
  return type_named(name).value_or(Type::b32);
}

OperandRule rule_of(std::string_view item, std::span<const std::string_view> types, unsigned elements) {
  const std::string_view name = item.substr(0, item.find_first_of("=+*?&%"));
  if (name == "any") return {};
  if (name == "address") return {.kind = OperandRule::Kind::address};
  if (name == "label") return {.kind = OperandRule::Kind::label};
  const auto is_marked = [item](char mark) { return item.find(mark) != std::string_view::npos; };
  return {.kind = OperandRule::Kind::value,
          .type = type_in_rule(name, types),
          .elements = is_marked('*') ? elements : 1,
          .is_written = is_marked('='),
          .may_be_wider = is_marked('+'),
          .may_be_variable = is_marked('&'),
          .may_be_special = is_marked('%')};
}

Signature signature_from(const Form& form, const Word& word, std::span<const std::string_view> types) {
  Signature signature{.is_known = true};
  unsigned elements = 1;
  for (const std::string_view modifier : word.modifiers) {
    if (is_among("$vector", modifier)) elements = static_cast<unsigned>(modifier.back() - '0');
    signature.space = space_named(modifier.substr(0, modifier.find(':'))).value_or(signature.space);
  }
  for (std::string_view items = form.operands; !items.empty();) {
    const std::string_view item = take_item(items, ' ');
    signature.operands.push_back(rule_of(item, types, elements));
    if (!item.ends_with('?')) ++signature.fewest_operands;
  }
  return signature;
}

}  // namespace

std::optional<Signature> signature_of(const Word& word) {
  std::vector<std::string_view> types;
  std::vector<std::string_view> others;
  for (const std::string_view modifier : word.modifiers)
    (type_named(modifier) ? types : others).push_back(modifier);
  // The compiler lets many modifiers be repeated.
  std::sort(others.begin(), others.end());
  others.erase(std::unique(others.begin(), others.end()), others.end());

  bool has_forms = false;
  for (const Form& form : forms()) {
    if (!has_item(form.opcodes, ' ', word.opcode)) continue;
    if (fits_types(form.types, types) && fits_modifiers(form.modifiers, others))
      return signature_from(form, word, types);
    has_forms = true;
  }
  return has_forms ? std::nullopt : std::optional{Signature{}};
}

}  // namespace misfire::ptx
