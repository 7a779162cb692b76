#include <misfire/ptx/program.h>

#include "instructions/families.h"
#include "loading/tokens.h"

#include <algorithm>
#include <unordered_set>

namespace misfire::ptx {
namespace {

[[noreturn]] void refuse_symbol(std::string_view name, const char* why) {
  throw Error{Error::Code::invalid_ptx, quoted(name) + why};
}

constexpr const char* kUndefined = " is used, and defined nowhere";

void adopt_external_variables(Outline& outline) {
  std::unordered_set<std::string_view> defined;
  for (const Variable& variable : outline.variables) {
    if (variable.linkage != Linkage::external) defined.insert(variable.name);
  }
  for (Variable& variable : outline.variables) {
    const bool can_be_adopted =
        variable.space == Space::global && variable.size != 0 && variable.initial.empty();
    if (can_be_adopted && defined.insert(variable.name).second) variable.linkage = Linkage::weak;
  }
}

Linkage linkage_of(const Program::Symbol& symbol) {
  return symbol.function != nullptr ? symbol.function->linkage : symbol.variable->linkage;
}

}  // namespace

Result<std::shared_ptr<const Program>> Program::link(std::vector<std::string> texts, bool uses_linker) {
  auto program = std::make_shared<Program>();
  for (std::string& text : texts) {
    Unit& unit = program->units_.emplace_back();
    unit.text = std::move(text);
    Result<Outline> read = outline(unit.text);
    if (!read) return tl::unexpected{std::move(read.error())};
    unit.outline = std::move(*read);
    if (!uses_linker && texts.size() == 1) adopt_external_variables(unit.outline);
  }
  try {
    for (std::size_t unit = 0; unit < texts.size(); ++unit) program->add_symbols(unit);
    program->check_references(uses_linker);
  } catch (Error& error) {
    return tl::unexpected{std::move(error)};
  }
  return program;
}

void Program::add_symbols(std::size_t unit) {
  const Outline& outline = units_[unit].outline;
  for (const Function& function : outline.functions) {
    functions_.push_back({.function = &function, .unit = unit, .index = functions_.size()});
    define(function.name, function.linkage, functions_.back());
  }
  for (const Variable& variable : outline.variables) {
    if (variable.linkage == Linkage::external) continue;
    const Symbol symbol{.variable = &variable, .unit = unit, .index = variables_.size()};
    if (variable.space == Space::global || variable.space == Space::constant) variables_.push_back(symbol);
    define(variable.name, variable.linkage, symbol);
  }
  // Shared memory that no unit defines is the launch's dynamic part.
  for (const Variable& variable : outline.variables) {
    if (variable.linkage != Linkage::external || variable.space != Space::shared) continue;
    units_[unit].symbols.emplace(variable.name, Symbol{.variable = &variable, .unit = unit});
  }
  for (const auto& [alias, name] : outline.aliases) {
    const Symbol* target = find(name, unit);
    if (target == nullptr || target->function == nullptr) refuse_symbol(alias, " is an alias of no function");
    define(alias, Linkage::weak, Symbol{*target});
  }
}

void Program::define(std::string_view name, Linkage linkage, const Symbol& symbol) {
  if (!units_[symbol.unit].symbols.emplace(name, symbol).second) refuse_symbol(name, " is defined twice");
  if (linkage == Linkage::internal) return;
  const auto [known, is_new] = exported_.try_emplace(name, symbol, linkage);
  if (is_new || linkage == Linkage::weak) return;
  if (known->second.second != Linkage::weak) refuse_symbol(name, " is defined twice");
  known->second = {symbol, linkage};
}

std::unordered_set<std::string_view> Program::missing_names(std::size_t unit) const {
  const Outline& outline = units_[unit].outline;
  std::unordered_set<std::string_view> missing;
  for (const Function& function : outline.declared) {
    const std::string_view name = function.name;
    if (find(name, unit) == nullptr && find_builtin(name) == nullptr && !is_of_device_runtime(name))
      missing.insert(name);
    if (function.linkage == Linkage::internal && missing.contains(name))
      refuse_symbol(name, " is declared, and never defined");
  }
  for (const Variable& variable : outline.variables) {
    if (find(variable.name, unit) == nullptr) missing.insert(variable.name);
    for (const Relocation& relocation : variable.relocations) {
      const Symbol* target = find(relocation.symbol, unit);
      if (target == nullptr) refuse_symbol(relocation.symbol, kUndefined);
      if (target->function == nullptr && target->variable->space != Space::global &&
          target->variable->space != Space::constant) {
        refuse_symbol(relocation.symbol, " has no address that an initial value could hold");
      }
    }
  }
  return missing;
}

/// A declaration that nothing uses needs no definition.
void Program::check_references(bool uses_linker) const {
  std::vector<std::unordered_set<std::string_view>> missing;
  missing.reserve(units_.size());
  for (std::size_t unit = 0; unit < units_.size(); ++unit) missing.push_back(missing_names(unit));
  if (std::ranges::all_of(missing, [](const auto& names) { return names.empty(); })) return;

  std::vector<bool> is_reached(functions_.size());
  std::vector<const Symbol*> pending;
  const auto reach = [&](const Symbol* symbol) {
    if (symbol == nullptr || symbol->function == nullptr || is_reached[symbol->index]) return;
    is_reached[symbol->index] = true;
    pending.push_back(symbol);
  };
  for (const Symbol& symbol : functions_) {
    if (!uses_linker || symbol.function->is_kernel) reach(&symbol);
  }
  for (const Symbol& symbol : variables_) {
    for (const Relocation& relocation : symbol.variable->relocations)
      reach(find(relocation.symbol, symbol.unit));
  }
  while (!pending.empty()) {
    const Symbol& symbol = *pending.back();
    pending.pop_back();
    for (Tokens tokens{symbol.function->body, symbol.function->body_line}; !tokens.at_end();) {
      const Token token = tokens.take();
      if (token.kind != Token::Kind::word) continue;
      if (missing[symbol.unit].contains(token.text)) refuse(token.line, quoted(token.text) + kUndefined);
      if (uses_linker) reach(find(token.text, symbol.unit));
    }
  }
}

const Program::Symbol* Program::find(std::string_view name, std::size_t unit) const {
  const auto& symbols = units_[unit].symbols;
  const auto found = symbols.find(name);
  const Symbol* own = found == symbols.end() ? nullptr : &found->second;
  if (own != nullptr && linkage_of(*own) == Linkage::internal) return own;
  const auto linked = exported_.find(name);
  return linked == exported_.end() ? own : &linked->second.first;
}

const Program::Symbol* Program::find(std::string_view name) const {
  if (const auto linked = exported_.find(name); linked != exported_.end()) return &linked->second.first;
  for (const Unit& unit : units_) {
    if (const auto own = unit.symbols.find(name); own != unit.symbols.end()) return &own->second;
  }
  return nullptr;
}

}  // namespace misfire::ptx
