// PTX texts, linked; and the same with their variables placed in memory.
#pragma once

#include <misfire/ptx/outline.h>

#include <deque>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>

namespace misfire::ptx {

struct Code;

/// Immutable, and so safe to use from any thread.
class Program {
 public:
  /// A function or a variable of some unit. Exactly one of the two is set.
  struct Symbol {
    const Function* function = nullptr;
    const Variable* variable = nullptr;
    std::size_t unit = 0;
    /// Its place in `functions()`, or in `variables()` if it is there.
    std::size_t index = 0;
  };

  struct Unit {
    std::string text;
    Outline outline;
    std::unordered_map<std::string_view, Symbol> symbols;
  };

  /// Fails on a name that two texts define, or that is used and that none defines. A linker first drops the
  /// functions that no kernel or variable leads to. Without one, an external variable is the text's own.
  [[nodiscard]] static Result<std::shared_ptr<const Program>> link(std::vector<std::string> texts,
                                                                   bool uses_linker = false);

  [[nodiscard]] const std::deque<Unit>& units() const noexcept { return units_; }
  [[nodiscard]] std::span<const Symbol> functions() const noexcept { return functions_; }
  /// The global and constant ones, which need memory.
  [[nodiscard]] std::span<const Symbol> variables() const noexcept { return variables_; }

  /// What the name means in a unit, or null.
  [[nodiscard]] const Symbol* find(std::string_view name, std::size_t unit) const;
  /// What it means to the host: the linked symbol, or else the first unit's own. Null if there is none.
  [[nodiscard]] const Symbol* find(std::string_view name) const;

 private:
  void add_symbols(std::size_t unit);
  void define(std::string_view name, Linkage linkage, const Symbol& symbol);
  /// The names that the unit declares and no unit defines.
  [[nodiscard]] std::unordered_set<std::string_view> missing_names(std::size_t unit) const;
  void check_references(bool uses_linker) const;

  std::deque<Unit> units_;
  std::vector<Symbol> functions_;
  std::vector<Symbol> variables_;
  std::unordered_map<std::string_view, std::pair<Symbol, Linkage>> exported_;
};

/// What a decoded kernel takes of a device.
struct Footprint {
  std::size_t shared_bytes = 0;  ///< the static part
  std::size_t local_bytes = 0;   ///< a thread's, without the functions that it calls
};

[[nodiscard]] Footprint footprint_of(const Code& code) noexcept;

/// A program in one context's memory. Not thread-safe.
class Instance {
 public:
  /// `addresses` has one for each of the program's `variables()`.
  Instance(std::shared_ptr<const Program> program, std::vector<std::uint64_t> addresses) noexcept
      : program_{std::move(program)}, addresses_{std::move(addresses)} {}

  [[nodiscard]] const Program& program() const noexcept { return *program_; }
  /// Of a function, or of a global or constant variable.
  [[nodiscard]] std::uint64_t address_of(const Program::Symbol& symbol) const noexcept;

  /// The start of the variable's initial value. The rest is zeros.
  [[nodiscard]] std::vector<std::byte> initial_value(const Program::Symbol& variable) const;

  /// Decodes the kernel and what it calls, the first time. `Error::Code::not_supported` names an instruction
  /// that cannot be run, with its line. The code does not refer to this object.
  [[nodiscard]] const Result<std::shared_ptr<const Code>>& decode(const Program::Symbol& kernel);

 private:
  std::shared_ptr<const Program> program_;
  std::vector<std::uint64_t> addresses_;
  std::unordered_map<std::size_t, Result<std::shared_ptr<const Code>>> decoded_;
};

}  // namespace misfire::ptx
