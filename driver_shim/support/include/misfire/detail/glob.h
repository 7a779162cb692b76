// Globs, as rules and suppressions have them.
#pragma once

#include <string>
#include <string_view>

namespace misfire::text {

/// `*` stands for any run of characters and `?` for one. No other character is special.
class Glob {
 public:
  enum class Case { exact, ignored };

  explicit Glob(std::string_view glob, Case letter_case = Case::exact);

  /// Whether it matches the whole of the text.
  [[nodiscard]] bool matches(const std::string& text) const noexcept;

 private:
  std::string pattern_;
  int flags_;
};

/// Whether the text has a `*` or a `?`.
[[nodiscard]] bool is_glob(std::string_view text) noexcept;

}  // namespace misfire::text
