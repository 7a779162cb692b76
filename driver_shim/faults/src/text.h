// Small tools for text that people wrote. Letter case is ASCII's, whatever the locale.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <tl/expected.hpp>

namespace misfire::text {

/// A value, or the cause of its refusal.
template <class T>
using Parsed = tl::expected<T, std::string>;

[[nodiscard]] inline tl::unexpected<std::string> refuse(std::string cause) {
  return tl::unexpected{std::move(cause)};
}

[[nodiscard]] std::string_view trim(std::string_view text) noexcept;
[[nodiscard]] std::string lower(std::string_view text);
[[nodiscard]] bool is_digits(std::string_view text) noexcept;

/// A word of the syntax in its one spelling: trimmed, in lower case, and with `joiner` for '-' and '_'.
[[nodiscard]] std::string keyword(std::string_view text, char joiner);

/// With backslash escapes for control characters and for those in `special`.
[[nodiscard]] std::string escape(std::string_view text, std::string_view special);

/// For a message: in quotes, short, and on one line.
[[nodiscard]] std::string cite(std::string_view text);

/// "unknown WHAT 'word'", with the nearest choice if one is near, or else all the choices if they are few.
[[nodiscard]] std::string unknown(std::string_view what, std::string_view word,
                                  std::span<const std::string_view> choices);

[[nodiscard]] bool is_glob(std::string_view text) noexcept;

/// `*` stands for any run of characters and `?` for one. Takes at most the product of the two lengths in
/// steps.
[[nodiscard]] bool glob_matches(std::string_view glob, std::string_view text) noexcept;

}  // namespace misfire::text
