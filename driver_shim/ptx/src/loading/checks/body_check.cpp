#include "loading/checks/body_check.h"

#include "loading/checks/features.h"
#include "loading/checks/operand_check.h"
#include "loading/declaration.h"
#include "loading/vocabulary.h"

#include <utility>

namespace misfire::ptx {

void check_variable(const Outline& outline, const Variable& variable) {
  constexpr std::size_t kLargestVectorBytes = 16;
  const auto fail = [&](const std::string& why) { refuse(variable.line, quoted(variable.name) + why); };
  const Type type = variable.type;
  if (is_only_for_instructions(type))
    fail(" cannot be declared as ." + std::string{name_of(type)} + ", which only instructions name");
  if (type == Type::b128) require_header(outline, {83, 70}, ".b128", variable.line);
  if (type == Type::pred && variable.space != Space::reg) fail(" is a predicate, and so must be a register");
  if (variable.is_array && variable.space == Space::reg) fail(" is an array, and so cannot be a register");
  if (size_of(type) * variable.vector > kLargestVectorBytes) fail(" is a vector of more than 128 bits");
  if (variable.linkage == Linkage::external) {
    if (!variable.initial.empty()) fail(" is external, and so cannot have an initial value");
  } else if (variable.size == 0 && variable.space != Space::param) {
    fail(" has no size");
  }
}

Usage BodyCheck::check(const Function& function) {
  scopes_.open();
  for (const Variable& result : function.results) declare(result, Meaning::Kind::result);
  for (const Variable& parameter : function.parameters) declare(parameter, Meaning::Kind::parameter);
  for (tokens_ = Tokens{function.body, function.body_line}; !tokens_.at_end();) check_statement();
  scopes_.close();
  return std::exchange(usage_, {});
}

void BodyCheck::declare(const Variable& variable, Meaning::Kind kind) {
  check_variable(outline_, variable);
  scopes_.declare(variable.name, Meaning::of(variable, kind), variable.line);
  if (variable.space == Space::shared) usage_.shared_bytes += variable.size;
  if (variable.space == Space::constant) usage_.constant_bytes += variable.size;
}

void BodyCheck::check_statement() {
  if (tokens_.peek().kind == Token::Kind::directive) return check_directive();
  if (tokens_.accept("{")) return scopes_.open();
  if (tokens_.accept("}")) return scopes_.close();
  std::string_view guard;
  if (tokens_.accept("@")) {
    tokens_.accept("!");
    guard = tokens_.take_name();
  }
  const Token word = tokens_.peek();
  if (word.kind != Token::Kind::word) tokens_.fail_expecting("an instruction");
  tokens_.take();
  if (guard.empty() && tokens_.accept(":")) return check_label(word);
  check_instruction(word, guard);
}

void BodyCheck::check_directive() {
  if (tokens_.take_remark()) return;
  if (const auto variables = accept_variables(tokens_)) {
    for (const Variable& variable : *variables) declare(variable, Meaning::Kind::variable);
    return;
  }
  read_linkage(tokens_);
  if (!tokens_.accept(".func")) tokens_.fail_expecting("a declaration or an instruction");
  const Function function = read_prototype(tokens_, false);
  if (scopes_.find(function.name) == nullptr)
    scopes_.declare(function.name, {.kind = Meaning::Kind::function}, function.line);
  tokens_.skip_statement();
}

void BodyCheck::check_label(const Token& label) {
  scopes_.declare(label.text, {.kind = Meaning::Kind::label}, label.line);
  if (tokens_.accept(".callprototype") || tokens_.accept(".calltargets")) return tokens_.skip_statement();
  if (!tokens_.accept(".branchtargets")) return;
  do {
    const std::string_view target = tokens_.take_name();
    if (tokens_.accept("<")) {
      static_cast<void>(read_count(tokens_));
      tokens_.expect(">");
    } else {
      scopes_.expect_label(target, label.line);
    }
  } while (tokens_.accept(","));
  tokens_.expect(";");
}

void BodyCheck::check_instruction(Token word, std::string_view guard) {
  word = tokens_.with_modifiers(word, joined_words_);
  OperandCheck check{outline_, scopes_, word, usage_.used};
  if (!guard.empty()) check.check_guard(guard);
  if (word.text.starts_with("call")) return check.check_call(read_operands(tokens_, true));
  const Signature& signature = signature_for(word);
  check.check_operands(read_operands(tokens_, false), signature);
}

const Signature& BodyCheck::signature_for(const Token& word) {
  if (const auto known = signatures_.find(word.text); known != signatures_.end()) return known->second;
  const Word parts{word.text};
  require_header(outline_, parts, word.text, word.line);
  std::optional<Signature> signature = signature_of(parts);
  // Older versions and targets had forms that the table lacks, such as those with no rounding mode.
  if (!signature && (outline_.version < 32 || outline_.architecture < 20)) signature.emplace();
  if (!signature) {
    refuse(word.line, quoted(word.text) + " is not a form of " + quoted(parts.opcode) +
                          ": a type or a modifier is missing, or does not belong");
  }
  return signatures_.emplace(word.text, std::move(*signature)).first->second;
}

}  // namespace misfire::ptx
