#include "decoding/body.h"

#include "decoding/routine_builder.h"
#include "instructions/families.h"
#include "instructions/memory.h"
#include "loading/declaration.h"

#include <cstdlib>
#include <map>
#include <utility>

namespace misfire::ptx {
namespace {

class BodyReader {
 public:
  explicit BodyReader(RoutineBuilder& builder)
      : builder_{builder}, tokens_{builder.function().body, builder.function().body_line} {}

  void read() {
    receive_register_parameters();
    while (!tokens_.at_end()) read_statement();
    decode({Token::Kind::word, "ret", tokens_.peek().line}, {}, std::nullopt);
  }

 private:
  /// A file, a line and a column.
  using Position = std::array<std::string_view, 3>;

  void receive_register_parameters() {
    const Function& function = builder_.function();
    if (function.is_kernel) return;
    Statement prologue{builder_, {Token::Kind::word, function.name, function.body_line}, {}};
    for (std::size_t index = 0; const Variable& parameter : function.parameters) {
      const Slot slot = builder_.routine().parameters[index++];
      if (parameter.space == Space::reg)
        emit_slot_load(prologue, {.name = parameter.name}, parameter.type, slot);
    }
    builder_.append(std::move(prologue).finish(std::nullopt));
  }

  void read_statement() {
    const Token next = tokens_.peek();
    if (const auto remark = tokens_.take_remark())
      return remark->directive == ".pragma" ? note_pragma(remark->values[0])
                                            : note_origin(*remark, next.line);
    if (tokens_.accept(";")) return;
    if (tokens_.accept("{")) {
      builder_.open_scope();
    } else if (tokens_.accept("}")) {
      builder_.close_scope();
    } else if (const auto variables = accept_variables(tokens_)) {
      for (const Variable& variable : *variables) builder_.declare(variable, next.line);
    } else if (next.kind == Token::Kind::directive) {
      tokens_.fail(quoted(next.text) + " is not supported inside a function", Error::Code::not_supported);
    } else {
      read_label_or_instruction();
    }
  }

  /// Such as "sum.cu:12", or empty if the file or the line is unknown.
  [[nodiscard]] std::string text_of(const Position& position) const {
    const auto file = builder_.outline().files.find(position[0]);
    if (file == builder_.outline().files.end() || position[1] == "0") return {};
    return std::string{file->second.substr(file->second.find_last_of("/\\") + 1)} + ":" +
           std::string{position[1]};
  }

  void note_pragma(std::string_view quoted_text) {
    constexpr std::string_view kMask = "\"used_bytes_mask ";
    if (quoted_text.starts_with(kMask))
      used_bytes_ = std::strtoull(std::string{quoted_text.substr(kMask.size())}.c_str(), nullptr, 0);
  }

  void note_origin(const Tokens::Remark& remark, std::uint32_t line) {
    if (remark.directive != ".loc") return;
    Position outermost = remark.inlined_at[0].empty() ? remark.values : remark.inlined_at;
    if (const auto known = outermost_.find(remark.inlined_at); known != outermost_.end())
      outermost = known->second;
    outermost_[remark.values] = outermost;
    std::string place = text_of(outermost);
    if (const std::string inner = text_of(remark.values); !inner.empty() && inner != place)
      place = place.empty() ? inner : place + " (in " + inner + ")";
    builder_.routine().origins.push_back({line, std::move(place)});
  }

  void read_label_or_instruction() {
    std::optional<Operand> guard;
    if (tokens_.accept("@")) guard = Operand{.is_negated = tokens_.accept("!"), .name = tokens_.take_name()};
    const Token word = tokens_.peek();
    tokens_.take_name();
    if (!guard && tokens_.accept(":")) return read_labelled(word);
    const Token whole = tokens_.with_modifiers(word, joined_words_);
    decode(whole, read_operands(tokens_, word.text.starts_with("call")), guard);
  }

  void read_labelled(const Token& label) {
    if (tokens_.accept(".callprototype") || tokens_.accept(".calltargets")) return tokens_.skip_statement();
    if (!tokens_.accept(".branchtargets")) return builder_.define_label(label);
    std::vector<std::size_t> uses;
    do {
      uses.push_back(builder_.use_label(tokens_.take_name(), label.line));
    } while (tokens_.accept(","));
    tokens_.expect(";");
    builder_.define_branch_table(label.text, std::move(uses));
  }

  void decode(const Token& word, std::vector<Operand> operands, const std::optional<Operand>& guard) {
    Statement statement{builder_, word, std::move(operands)};
    statement.used_bytes = std::exchange(used_bytes_, std::nullopt);
    decode_statement(statement);
    builder_.append(std::move(statement).finish(guard));
  }

  RoutineBuilder& builder_;
  Tokens tokens_;
  std::deque<std::string> joined_words_;
  /// For the next instruction.
  std::optional<std::uint64_t> used_bytes_;
  /// For each position so far: the one in this function at which it was last inlined.
  std::map<Position, Position> outermost_;
};

}  // namespace

void decode_body(CodeBuilder& code, Program::Symbol function, Routine& routine) {
  if (!function.function->is_kernel) code.require_ptx(function);
  RoutineBuilder builder{code, function, routine};
  BodyReader{builder}.read();
  builder.finish();
}

}  // namespace misfire::ptx
