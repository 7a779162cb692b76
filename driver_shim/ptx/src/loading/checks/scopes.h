// The names that are visible at one place in a text.
#pragma once

#include <misfire/ptx/outline.h>

#include <deque>
#include <unordered_map>

namespace misfire::ptx {

struct Meaning {
  enum class Kind : std::uint8_t { variable, parameter, result, function, label };

  [[nodiscard]] static Meaning of(const Variable& variable, Kind kind = Kind::variable) noexcept;
  [[nodiscard]] bool is_register() const noexcept { return space == Space::reg; }

  Kind kind = Kind::label;
  /// Generic for a function or a label.
  Space space = Space::generic;
  Type type = Type::b8;
  unsigned vector = 1;
  bool is_array = false;
  std::size_t size = 0;
  std::size_t count = 0;  ///< for `%r<count>`
  /// Set for what is declared outside any function.
  const Variable* variable = nullptr;
  const Function* function = nullptr;
};

/// The outermost scope is the module's. Every member may throw `Error`.
class Scopes {
 public:
  void open();
  /// Closing a function's own scope refuses the labels that were expected in it and never came.
  void close();

  /// Refuses a name that the innermost scope has already.
  void declare(std::string_view name, const Meaning& meaning, std::uint32_t line);
  /// For a name that means nothing yet, and so has to be a label further on.
  void expect_label(std::string_view name, std::uint32_t line) { expected_.push_back({name, line}); }

  /// Null if there is none. Valid until its scope closes.
  [[nodiscard]] Meaning* find(std::string_view name);

 private:
  struct Entry {
    std::string_view name;
    Meaning meaning;
    std::size_t depth;
    /// The entry of the same name in an outer scope, if any.
    Entry* hidden;
  };
  struct Expected {
    std::string_view name;
    std::uint32_t line;
  };
  /// The sizes of `entries_` and `expected_` when a scope opened.
  struct Start {
    std::size_t entries;
    std::size_t expected;
  };
  using Index = std::unordered_map<std::string_view, Entry*>;

  [[nodiscard]] Index& index_for(const Meaning& meaning) { return meaning.count == 0 ? names_ : runs_; }
  [[nodiscard]] Entry* find_entry(std::string_view name);

  std::deque<Entry> entries_;
  Index names_;
  /// By what comes before the number.
  Index runs_;
  std::vector<Expected> expected_;
  std::vector<Start> starts_;
};

}  // namespace misfire::ptx
