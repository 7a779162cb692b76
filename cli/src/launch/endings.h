// How a run ended, from its exit and from what its processes recorded.
#pragma once

#include "launch/child.h"

#include <misfire/detail/journal_reader.h>

namespace misfire::cli {

/// Those of every process, even one whose death the program hid behind an ordinary status.
[[nodiscard]] std::vector<detail::Crash> crashes_of(const Exit& exit, const detail::Journals& journals);

/// With the words that complete "the program ...".
[[nodiscard]] std::pair<detail::Run::Ending, std::string> ending_of(const Exit& exit,
                                                                    const detail::Journals& journals,
                                                                    const Child& child);

}  // namespace misfire::cli
