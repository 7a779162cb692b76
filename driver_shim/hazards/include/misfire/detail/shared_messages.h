// Words of findings that more than one part makes or looks for.
#pragma once

#include <string_view>

namespace misfire::detail {

inline constexpr std::string_view kMissingPop =
    "a context was pushed, and the program went on without popping it";

inline constexpr std::string_view kStaleError =
    "a later check read an error from which the program had recovered, since nothing had cleared the "
    "last-error slot";

/// Stands for the call in a step that is a load or a store of the program's own.
inline constexpr std::string_view kByTheHost = "by the host";

}  // namespace misfire::detail
