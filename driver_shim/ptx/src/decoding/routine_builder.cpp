#include "decoding/routine_builder.h"

#include "loading/alignment.h"
#include "loading/vocabulary.h"

#include <algorithm>

namespace misfire::ptx {
namespace {

constexpr unsigned kMostElements = 4;

std::size_t element_bytes_of(const Variable& variable) { return size_of(variable.type) * variable.vector; }

std::optional<unsigned> component_named(std::string_view suffix) {
  const std::size_t place =
      suffix.size() == 1 ? std::string_view{"xyzwrgba"}.find(suffix) : std::string_view::npos;
  if (place == std::string_view::npos) return std::nullopt;
  return static_cast<unsigned>(place % kMostElements);
}

}  // namespace

RoutineBuilder::RoutineBuilder(CodeBuilder& code, const Program::Symbol& symbol, Routine& routine)
    : code_{code}, symbol_{symbol}, routine_{routine}, rows_{routine} {
  routine_.frame_pointer = rows_.fresh(Width::wide);
  for (const Variable& result : function().results) routine_.results.push_back(declare_parameter(result));
  for (const Variable& parameter : function().parameters) {
    if (function().is_kernel) {
      add_name(parameter, Place{Space::param, Place::Base::zero, parameter.offset, parameter.size},
               function().body_line);
    } else {
      routine_.parameters.push_back(declare_parameter(parameter));
    }
  }
}

/// Even a parameter that is a register is passed through memory.
Slot RoutineBuilder::declare_parameter(const Variable& parameter) {
  const Slot slot = reserve_local(parameter.size, parameter.alignment);
  const Place place{Space::local, Place::Base::frame, slot.offset, slot.bytes};
  add_name(parameter, parameter.space == Space::reg ? std::nullopt : std::optional{place},
           function().body_line);
  return slot;
}

void RoutineBuilder::open_scope() {
  scopes_.push_back({.parent = scope_, .local_start = local_end_});
  scope_ = scopes_.size() - 1;
}

void RoutineBuilder::close_scope() {
  Scope& closed = scopes_[scope_];
  closed.names.clear();
  closed.runs.clear();
  local_end_ = closed.local_start;
  scope_ = closed.parent;
}

void RoutineBuilder::declare(const Variable& variable, std::uint32_t line) {
  if (variable.space == Space::reg) return add_name(variable, std::nullopt, line);
  if (variable.space == Space::global || variable.space == Space::constant) {
    refuse(line, "a global or constant variable inside a function is not supported",
           Error::Code::not_supported);
  }
  // The members of a run lie one after another.
  const std::size_t stride =
      variable.count == 0 ? variable.size : align_up(variable.size, variable.alignment);
  Variable whole = variable;
  whole.size = stride * std::clamp<std::size_t>(variable.count, 1, kMaxLocalBytes + 1);
  if (variable.space == Space::shared) {
    return add_name(variable, Place{Space::shared, Place::Base::zero, code_.place_shared(whole), stride},
                    line);
  }
  const Slot slot = reserve_local(whole.size, variable.alignment);
  if (variable.space == Space::local) routine_.own_local_bytes += whole.size;
  add_name(variable, Place{Space::local, Place::Base::frame, slot.offset, stride}, line);
}

void RoutineBuilder::add_name(const Variable& variable, std::optional<Place> place, std::uint32_t line) {
  if (place) place->element_bytes = element_bytes_of(variable);
  const bool is_pair = variable.type == Type::b128;
  const Declared declared{place, is_pair ? Type::b64 : variable.type, is_pair ? 2 : variable.vector,
                          variable.count};
  auto& names = variable.count == 0 ? scopes_[scope_].names : scopes_[scope_].runs;
  if (!names.emplace(variable.name, declared).second)
    refuse(line, quoted(variable.name) + " is declared twice");
}

Slot RoutineBuilder::reserve_local(std::size_t bytes, std::size_t alignment) {
  const Slot slot{align_up(local_end_, alignment), bytes};
  local_end_ = slot.offset + bytes;
  if (local_end_ > kMaxLocalBytes || alignment > kMaxLocalBytes) {
    throw Error{Error::Code::invalid_ptx,
                quoted(routine_.name) + " has more than the limit of 512 KiB of local memory"};
  }
  routine_.local_bytes = std::max(routine_.local_bytes, local_end_);
  routine_.local_alignment = std::max(routine_.local_alignment, alignment);
  return slot;
}

std::pair<RoutineBuilder::Declared*, std::size_t> RoutineBuilder::find(std::string_view name) {
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  const std::optional<std::uint64_t> number = whole_number(name.substr(digits));
  for (std::size_t index = scope_;; index = scopes_[index].parent) {
    Scope& scope = scopes_[index];
    if (const auto found = scope.names.find(name); found != scope.names.end()) return {&found->second, 0};
    if (const auto run = scope.runs.find(name.substr(0, digits)); run != scope.runs.end()) {
      if (number && *number < run->second.count) return {&run->second, *number};
    }
    if (index == 0) return {nullptr, 0};
  }
}

std::optional<Register> RoutineBuilder::find_register(const Operand& operand) {
  const std::size_t dot = operand.name.find('.');
  const auto [declared, number] = find(operand.name.substr(0, dot));
  if (declared == nullptr || declared->place) return std::nullopt;
  const std::optional<unsigned> component =
      dot == std::string_view::npos ? operand.component : component_named(operand.name.substr(dot + 1));
  const bool is_whole = !component && dot == std::string_view::npos;
  if (declared->elements == 1 ? !is_whole : component.value_or(kMostElements) >= declared->elements)
    return std::nullopt;

  const auto [row, is_new] = declared->rows.try_emplace(number * kMostElements + component.value_or(0));
  if (is_new) row->second = rows_.fresh(width_of(declared->type));
  return Register{row->second, declared->type};
}

unsigned RoutineBuilder::elements_of(std::string_view name) {
  const Declared* declared = find(name).first;
  return declared == nullptr || declared->place ? 0 : declared->elements;
}

std::optional<Place> RoutineBuilder::find_place(std::string_view name) {
  if (const auto [declared, number] = find(name); declared != nullptr) {
    std::optional<Place> place = declared->place;
    if (place) place->offset += number * place->bytes;
    return place;
  }
  const Instance& instance = code_.instance();
  const Program::Symbol* symbol = instance.program().find(name, symbol_.unit);
  if (symbol == nullptr) return std::nullopt;
  if (symbol->function != nullptr)
    return Place{Space::generic, Place::Base::zero, instance.address_of(*symbol)};

  const Variable& variable = *symbol->variable;
  if (variable.space == Space::global || variable.space == Space::constant) {
    return Place{variable.space, Place::Base::zero, instance.address_of(*symbol), variable.size,
                 element_bytes_of(variable)};
  }
  if (variable.space != Space::shared) return std::nullopt;
  if (variable.linkage != Linkage::external) {
    return Place{Space::shared, Place::Base::zero, code_.place_shared_once(variable), variable.size,
                 element_bytes_of(variable)};
  }
  code_.align_dynamic_shared(variable.alignment);
  return Place{Space::shared, Place::Base::dynamic_shared, 0, 0, element_bytes_of(variable)};
}

const Program::Symbol* RoutineBuilder::find_function(std::string_view name) const {
  const Program::Symbol* symbol = code_.instance().program().find(name, symbol_.unit);
  if (symbol == nullptr || symbol->function == nullptr || symbol->function->is_kernel) return nullptr;
  code_.require_ptx(*symbol);
  return symbol;
}

void RoutineBuilder::define_label(const Token& label) {
  if (!scopes_[scope_].labels.emplace(label.text, steps_.size()).second) {
    refuse(label.line, "label " + quoted(label.text) + " is defined twice");
  }
}

std::size_t RoutineBuilder::use_label(std::string_view name, std::uint32_t line) {
  label_uses_.push_back({name, scope_, line});
  return label_uses_.size() - 1;
}

void RoutineBuilder::define_branch_table(std::string_view name, std::vector<std::size_t> uses) {
  branch_tables_[name] = routine_.branch_tables.size();
  routine_.branch_tables.push_back(std::move(uses));
}

std::optional<std::size_t> RoutineBuilder::find_branch_table(std::string_view name) const {
  const auto found = branch_tables_.find(name);
  return found == branch_tables_.end() ? std::nullopt : std::optional{found->second};
}

std::size_t RoutineBuilder::target_of(std::size_t use) const {
  const auto& [name, scope, line] = label_uses_[use];
  for (std::size_t index = scope;; index = scopes_[index].parent) {
    const auto& labels = scopes_[index].labels;
    if (const auto found = labels.find(name); found != labels.end()) return found->second;
    if (index == 0) refuse(line, "there is no label " + quoted(name));
  }
}

void RoutineBuilder::append(Step step) {
  steps_.push_back(std::move(step));
  rows_.release_temporaries();
}

std::vector<Jump> RoutineBuilder::jumps() const {
  std::vector<Jump> found;
  for (std::size_t step = 0; step < steps_.size(); ++step) {
    for (const Instruction& instruction : steps_[step].instructions) {
      if (instruction.flow == Flow::branch) found.push_back({step, target_of(instruction.immediate)});
      if (instruction.flow != Flow::indexed_branch) continue;
      for (const std::size_t use : routine_.branch_tables[instruction.immediate])
        found.push_back({step, target_of(use)});
    }
  }
  return found;
}

void RoutineBuilder::finish() {
  const std::vector<std::size_t> starts = lay_out(steps_, routine_);
  const std::unordered_map<Row, Stretch> lifetimes = lifetimes_in(steps_, jumps());
  for (Instruction& instruction : routine_.instructions) {
    instruction.is_plain = instruction.flow == Flow::next && instruction.guard == kTrueRow;
    if (instruction.flow == Flow::branch) instruction.immediate = starts[target_of(instruction.immediate)];
  }
  for (std::vector<std::size_t>& table : routine_.branch_tables) {
    for (std::size_t& target : table) target = starts[target_of(target)];
  }
  rows_.mark_loads(routine_.instructions);
  rows_.pack(lifetimes);
}

}  // namespace misfire::ptx
