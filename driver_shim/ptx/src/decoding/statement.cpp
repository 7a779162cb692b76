// A statement's modifiers, and the instructions that it becomes.
#include "decoding/statement.h"

#include "decoding/routine_builder.h"
#include "instructions/move.h"

#include <algorithm>

namespace misfire::ptx {

Statement::Statement(RoutineBuilder& builder, const Token& word, std::vector<Operand> operands)
    : builder_{builder}, word_{word}, operands_{std::move(operands)}, is_used_(operands_.size()) {
  std::string_view rest = word.text;
  opcode_ = rest.substr(0, rest.find('.'));
  for (rest.remove_prefix(opcode_.size()); !rest.empty(); rest.remove_prefix(modifiers_.back().size())) {
    rest.remove_prefix(1);
    modifiers_.push_back(rest.substr(0, rest.find('.')));
  }
}

bool Statement::take(std::string_view modifier) { return take_one_of({modifier}).has_value(); }

bool Statement::has(std::string_view modifier) const noexcept {
  return std::ranges::count(modifiers_, modifier) != 0;
}

std::optional<std::size_t> Statement::take_one_of(std::initializer_list<std::string_view> choices) {
  const auto found = std::find_first_of(modifiers_.begin(), modifiers_.end(), choices.begin(), choices.end());
  if (found == modifiers_.end()) return std::nullopt;
  const auto place = std::find(choices.begin(), choices.end(), *found) - choices.begin();
  modifiers_.erase(found);
  return static_cast<std::size_t>(place);
}

Type Statement::take_type() {
  const std::optional<Type> type = take_by(type_named);
  if (!type) unsupported("it names no type that is known");
  return *type;
}

std::optional<Space> Statement::take_space() {
  return take_by([](std::string_view modifier) {
    return modifier == "reg"               ? std::nullopt
           : modifier == "shared::cluster" ? Space::shared
                                           : space_named(modifier);
  });
}

unsigned Statement::take_vector() {
  const auto choice = take_one_of({"v2", "v4"});
  return choice ? 2U << *choice : 1;
}

bool Statement::take_memory_hints() {
  // The policy is the last operand.
  if (take("L2::cache_hint") && !is_used_.empty()) is_used_.back() = true;
  std::erase_if(modifiers_,
                [](std::string_view word) { return word.starts_with("L1::") || word.starts_with("L2::"); });
  while (take_one_of({"weak", "cta", "cluster", "gpu", "sys", "nc", "ca", "cs", "lu", "wb", "wt"})) {
  }
  bool synchronises = false;
  while (take_one_of({"volatile", "relaxed", "acquire", "release", "acq_rel", "sc", "mmio", "cg", "cv"}))
    synchronises = true;
  return synchronises;
}

std::optional<Type> Statement::last_type() const noexcept {
  std::optional<Type> last;
  for (const std::string_view modifier : modifiers_) {
    if (const std::optional<Type> type = type_named(modifier)) last = type;
  }
  return last;
}

Instruction& Statement::emit(Handler handler, std::span<const Row> rows, std::uint32_t options) {
  if (rows.size() > Instruction::kMaxRows) unsupported("it has too many operands");
  Instruction& instruction =
      emitted_.emplace_back(Instruction{.run = handler, .line = word_.line, .options = options});
  std::copy(rows.begin(), rows.end(), instruction.rows.begin());
  return instruction;
}

Instruction& Statement::emit(Handler handler, std::initializer_list<Row> rows, std::span<const Row> listed,
                             std::uint32_t options) {
  std::vector<Row>& all = builder_.routine().listed_rows;
  Instruction& instruction = emit(handler, rows, options);
  instruction.first_listed = static_cast<std::uint32_t>(all.size());
  all.insert(all.end(), listed.begin(), listed.end());
  return instruction;
}

void Statement::unsupported(std::string_view why) const {
  refuse(word_.line, quoted(word_.text) + " is not supported" + (why.empty() ? "" : ": ") + std::string{why},
         Error::Code::not_supported);
}

void Statement::invalid(const std::string& why) const { refuse(word_.line, quoted(word_.text) + ": " + why); }

Step Statement::finish(const std::optional<Operand>& guard) && {
  if (!modifiers_.empty()) unsupported("modifier " + quoted(modifiers_.front()) + " is not known here");
  if (std::find(is_used_.begin(), is_used_.end(), false) != is_used_.end())
    invalid("it has too many operands");
  for (const auto& [to, from, type] : widenings_) emit_widening(*this, to, from, is_signed(type));
  if (guard) apply_guard(*guard);
  return {std::move(emitted_), std::move(sources_), std::move(destinations_),
          is_pure_ && !is_varying_ && !guard, guard.has_value()};
}

void Statement::apply_guard(const Operand& guard) {
  const std::optional<Register> predicate = builder_.find_register(guard);
  if (!predicate || predicate->type != Type::pred) invalid(quoted(guard.name) + " is not a predicate");
  const bool overwrites_guard =
      emitted_.size() > 1 && std::count(destinations_.begin(), destinations_.end(), predicate->row) != 0;
  const Row row = overwrites_guard ? temporary(Type::pred) : predicate->row;
  for (Instruction& instruction : emitted_) {
    instruction.guard = row;
    instruction.guard_flip = guard.is_negated ? kAllLanes : 0;
  }
  if (overwrites_guard) {
    emit_copy(*this, row, predicate->row, Width::predicate);
    std::rotate(emitted_.begin(), emitted_.end() - 1, emitted_.end());
  }
}

}  // namespace misfire::ptx
