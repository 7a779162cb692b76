// What the parsers of rules, plans and units share.
#pragma once

#include <misfire/detail/quoting.h>
#include <misfire/detail/text.h>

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

/// A word of the syntax in its one spelling: trimmed, in lower case, and with `joiner` for '-' and '_'.
[[nodiscard]] std::string keyword(std::string_view text, char joiner);

/// "unknown WHAT 'word'", with the nearest choice if one is near, or else all the choices if they are few.
[[nodiscard]] std::string unknown(std::string_view what, std::string_view word,
                                  std::span<const std::string_view> choices);

}  // namespace misfire::text
