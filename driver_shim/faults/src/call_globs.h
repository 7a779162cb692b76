// Matches a glob against the names of all entry points at once, since a plan may hold 250,000 globs.
#pragma once

#include <misfire/detail/call_set.h>

#include <string_view>

namespace misfire::detail {

/// The entry points whose base name matches. The glob is in lower case.
[[nodiscard]] EntryBits entries_matching(std::string_view glob);

}  // namespace misfire::detail
