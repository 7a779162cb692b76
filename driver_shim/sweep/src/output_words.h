// Splits a line of output into words, and marks those that tell the time.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace misfire::detail {

/// A run of letters, digits and their like, a run of '=', or any one other character. It points into its
/// line.
struct Word {
  std::string_view space_before;
  std::string_view text;
  /// Whether it differs from run to run for no fault of the program.
  bool is_noise = false;

  [[nodiscard]] bool has_digit() const noexcept {
    return text.find_first_of("0123456789") != std::string_view::npos;
  }
};

/// Clock times, dates, durations and rates are noise, even where two runs happen to agree on them.
[[nodiscard]] std::vector<Word> words_of(std::string_view line);

/// Equal for two lines that differ only in their noise, and in the padding around it.
[[nodiscard]] std::string without_noise(const std::vector<Word>& words);

}  // namespace misfire::detail
