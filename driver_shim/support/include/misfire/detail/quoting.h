// Makes text from the program, or from a file, fit for a terminal, a shell, JSON, XML or HTML.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace misfire::text {

inline constexpr std::size_t kLongestCitation = 64;

/// Writes ASCII control characters as \xNN, and puts a backslash before those in `special`. Other bytes stay.
[[nodiscard]] std::string escape(std::string_view text, std::string_view special);

/// Writes as \xNN each byte of a control character, of a mark that reorders text, and of invalid UTF-8. The
/// characters in `kept` stay.
[[nodiscard]] std::string printable(std::string_view text, std::string_view kept = {});

/// Printable, but for tabs and line breaks, and with entities: for the text and the quoted attributes of XML
/// and HTML.
[[nodiscard]] std::string markup(std::string_view text);

/// One word for a shell, printable and quoted if it has to be.
[[nodiscard]] std::string shell_word(std::string_view text);
[[nodiscard]] std::string shell_words(const std::vector<std::string>& words);

/// For a message: in quotes, printable, and clipped to `kLongestCitation` bytes.
[[nodiscard]] std::string cite(std::string_view text);

/// In quotes, and valid JSON whatever the bytes: each one that is not part of a UTF-8 character becomes
/// U+FFFD. Control characters are escaped, so the result is also safe to show on a terminal. It is for the
/// drop-in, which cannot afford a JSON library.
[[nodiscard]] std::string json_string(std::string_view text);

}  // namespace misfire::text
