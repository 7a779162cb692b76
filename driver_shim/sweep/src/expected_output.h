// What a faulted run has to print: the clean run's lines, in order, apart from their noise. It may print
// more.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "output_words.h"

namespace misfire::detail {

class ExpectedOutput {
 public:
  /// Threads and processes that run side by side may print in any order, whatever the clean runs happened to
  /// do.
  ExpectedOutput(std::string clean, bool is_ordered);

  /// Takes whatever differs in another clean run for noise, and says whether that changed anything.
  bool learn_from(const std::string& other);

  /// Such as `printed "sum 0" in place of "sum 32"`. Empty if the output is right. Safe to call from several
  /// threads.
  [[nodiscard]] std::optional<std::string> difference_in(const std::string& output) const;

  [[nodiscard]] bool is_empty() const noexcept { return lines_.empty(); }
  /// The first line that was seen to vary, and is compared in part or not at all.
  [[nodiscard]] const std::optional<std::string>& varying_line() const noexcept { return varying_line_; }

 private:
  struct Line {
    std::string text;
    std::string key;
  };
  /// A word of a kind of line: one that it must have, any number, or noise.
  struct Part {
    std::optional<std::string> text;
    bool is_noise = false;
  };
  using Form = std::vector<Part>;

  [[nodiscard]] std::string key_of(std::string_view line) const;
  [[nodiscard]] std::vector<Line> keyed_lines(const std::string& output) const;
  [[nodiscard]] bool learn_form(const Line& ours, const Line& theirs);
  /// The index of the first line of ours that `theirs` lacks, or of none.
  [[nodiscard]] std::size_t first_missing(const std::vector<Line>& theirs) const;
  /// Those of `lines` that `others` lacks, in any order.
  [[nodiscard]] static std::vector<std::size_t> unmatched(const std::vector<Line>& lines,
                                                          const std::vector<Line>& others);

  std::string clean_;
  bool is_ordered_;
  std::vector<Form> forms_;
  std::vector<Line> lines_;
  std::optional<std::string> varying_line_;
};

}  // namespace misfire::detail
