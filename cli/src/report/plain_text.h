// Makes text from the program, or from a file, fit to show.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace misfire::cli {

/// The length of the UTF-8 character that `text` starts with, or 0 if there is none.
[[nodiscard]] std::size_t character_length(std::string_view text) noexcept;

/// Writes as \xNN each byte of a control character, of a mark that reorders text, and of invalid UTF-8. The
/// characters in `kept` stay.
[[nodiscard]] std::string printable(std::string_view text, std::string_view kept = {});

/// Printable, but for tabs and line breaks, and with entities: for the text and the quoted attributes of XML
/// and HTML.
[[nodiscard]] std::string markup(std::string_view text);

/// One word for a shell, printable and quoted if it has to be.
[[nodiscard]] std::string shell_word(std::string_view text);
[[nodiscard]] std::string shell_words(const std::vector<std::string>& words);

/// Cut between characters, and then ending in "...".
[[nodiscard]] std::string clipped(std::string_view text, std::size_t most_bytes);

/// For a message: in quotes, short and printable.
[[nodiscard]] std::string cite(std::string_view text);

/// Lines end in LF, CRLF or CR.
[[nodiscard]] std::vector<std::string_view> lines_of(std::string_view text);

/// Such as "1 run" or "2 runs".
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

}  // namespace misfire::cli
