// What the names in one function stand for, and the instructions that it has so far.
#pragma once

#include "decoding/code_builder.h"
#include "decoding/hoisting.h"
#include "decoding/rows.h"
#include "loading/operand.h"

namespace misfire::ptx {

struct Register {
  Row row;
  Type type;
};

/// A variable, a parameter or a function. Its address is `offset` from its base.
struct Place {
  enum class Base : std::uint8_t { zero, frame, dynamic_shared };

  Space space;
  Base base = Base::zero;
  std::uint64_t offset = 0;
  std::size_t bytes = 0;
  std::size_t element_bytes = 0;
};

/// Every member may throw `Error`.
class RoutineBuilder {
 public:
  RoutineBuilder(CodeBuilder& code, const Program::Symbol& symbol, Routine& routine);

  [[nodiscard]] CodeBuilder& code() const noexcept { return code_; }
  [[nodiscard]] const Function& function() const noexcept { return *symbol_.function; }
  [[nodiscard]] const Outline& outline() const noexcept {
    return code_.instance().program().units()[symbol_.unit].outline;
  }
  [[nodiscard]] Routine& routine() const noexcept { return routine_; }
  [[nodiscard]] Rows& rows() noexcept { return rows_; }

  void open_scope();
  void close_scope();
  void declare(const Variable& variable, std::uint32_t line);
  /// Lasts until the scope closes.
  [[nodiscard]] Slot reserve_local(std::size_t bytes, std::size_t alignment);

  /// Nothing for a name that is no register, or is a whole vector.
  [[nodiscard]] std::optional<Register> find_register(const Operand& operand);
  /// 0 for a name that is no register. A .b128 is a vector of two.
  [[nodiscard]] unsigned elements_of(std::string_view name);
  [[nodiscard]] std::optional<Place> find_place(std::string_view name);
  [[nodiscard]] const Program::Symbol* find_function(std::string_view name) const;

  void define_label(const Token& label);
  /// Gives what a branch's `immediate` holds until `finish` puts the label's instruction there.
  [[nodiscard]] std::size_t use_label(std::string_view name, std::uint32_t line);
  void define_branch_table(std::string_view name, std::vector<std::size_t> uses);
  [[nodiscard]] std::optional<std::size_t> find_branch_table(std::string_view name) const;

  void append(Step step);
  void finish();

 private:
  struct Declared {
    /// Empty for registers.
    std::optional<Place> place;
    Type type = Type::b32;
    unsigned elements = 1;
    std::size_t count = 0;
    /// By number and element. Compilers declare many more registers than they use.
    std::unordered_map<std::size_t, Row> rows;
  };

  struct Scope {
    std::size_t parent = 0;
    std::size_t local_start = 0;
    std::unordered_map<std::string_view, Declared> names;
    /// Those declared as `%r<count>`, by what comes before the number.
    std::unordered_map<std::string_view, Declared> runs;
    std::unordered_map<std::string_view, std::size_t> labels;
  };

  struct LabelUse {
    std::string_view name;
    std::size_t scope;
    std::uint32_t line;
  };

  void add_name(const Variable& variable, std::optional<Place> place, std::uint32_t line);
  [[nodiscard]] Slot declare_parameter(const Variable& parameter);
  /// Also gives a register's number in its run.
  [[nodiscard]] std::pair<Declared*, std::size_t> find(std::string_view name);
  /// Gives the step.
  [[nodiscard]] std::size_t target_of(std::size_t use) const;
  [[nodiscard]] std::vector<Jump> jumps() const;

  CodeBuilder& code_;
  Program::Symbol symbol_;
  Routine& routine_;
  Rows rows_;
  /// Closed ones stay, for their labels. The first is its own parent.
  std::deque<Scope> scopes_{1};
  std::size_t scope_ = 0;
  std::size_t local_end_ = 0;
  std::vector<Step> steps_;
  std::vector<LabelUse> label_uses_;
  std::unordered_map<std::string_view, std::size_t> branch_tables_;
};

}  // namespace misfire::ptx
