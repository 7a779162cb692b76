// How values are written in rules and settings: each reader beside its writer.
#pragma once

#include <misfire/detail/result_words.h>

#include <string>
#include <string_view>

#include "parsing.h"

namespace misfire::spelling {

/// Takes a bare or quoted value off the front of `rest`, which is left empty or at the ':' of the next key.
/// A comment is dropped. In a name, which is a kernel or a site, "::" and ":LINE" belong to the value.
[[nodiscard]] text::Parsed<std::string> take_value(std::string_view& rest, bool is_name);

/// Quoted if it has to be.
[[nodiscard]] std::string name_text(std::string_view name);

[[nodiscard]] text::Parsed<CUresult> parse_error(std::string_view written);
/// By the name that this API has for it, or else by the driver's, or else by its number.
[[nodiscard]] std::string error_text(detail::Api api, CUresult code);

}  // namespace misfire::spelling
