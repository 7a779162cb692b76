#include <misfire/ptx/program.h>

#include "instructions/families.h"
#include "loading/tokens.h"

#include <unordered_set>

namespace misfire::ptx {
namespace {

[[noreturn]] void refuse_symbol(std::string_view name, const char* why) {
  throw Error{Error::Code::invalid_ptx, quoted(name) + why};
}

Linkage linkage_of(const Program::Symbol& symbol) {
  return symbol.function != nullptr ? symbol.function->linkage : symbol.variable->linkage;
}

}  // namespace

Result<std::shared_ptr<const Program>> Program::link(std::vector<std::string> texts) {
  auto program = std::make_shared<Program>();
  for (std::string& text : texts) {
    Unit& unit = program->units_.emplace_back();
    unit.text = std::move(text);
    Result<Outline> read = outline(unit.text);
    if (!read) return tl::unexpected{std::move(read.error())};
    unit.outline = std::move(*read);
  }
  try {
    for (std::size_t unit = 0; unit < texts.size(); ++unit) program->add_symbols(unit);
    for (std::size_t unit = 0; unit < texts.size(); ++unit) program->check_references(unit);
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

/// A declaration that nothing uses needs no definition.
void Program::check_references(std::size_t unit) const {
  constexpr const char* kUndefined = " is used, and defined nowhere";
  const Outline& outline = units_[unit].outline;
  std::unordered_set<std::string_view> missing;
  for (const std::string_view name : outline.declared) {
    if (find(name, unit) == nullptr && find_builtin(name) == nullptr && !is_of_device_runtime(name))
      missing.insert(name);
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
  if (missing.empty()) return;
  for (const Function& function : outline.functions) {
    for (Tokens tokens{function.body}; !tokens.at_end();) {
      if (const std::string_view word = tokens.take().text; missing.contains(word))
        refuse_symbol(word, kUndefined);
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
