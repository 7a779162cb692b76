// A finding that both the fake and a sweep can make. Like a leak, it may show only against a clean run.
#pragma once

#include <string_view>

namespace misfire::detail {

inline constexpr std::string_view kMissingPop =
    "a context was pushed, and the program went on without popping it";

}  // namespace misfire::detail
