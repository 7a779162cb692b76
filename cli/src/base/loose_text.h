// Words and numbers as people write them.
#pragma once

#include <misfire/detail/text.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace misfire::cli {

/// Zero bytes go too: a machine that crashes can leave them at the end of a file.
[[nodiscard]] inline std::string_view without_blanks(std::string_view text) noexcept {
  constexpr std::string_view kBlanks{" \t\r\n\0", 5};
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

/// In lower case, without the blanks around it.
[[nodiscard]] inline std::string folded_word(std::string_view text) {
  return text::lower(without_blanks(text));
}

}  // namespace misfire::cli
