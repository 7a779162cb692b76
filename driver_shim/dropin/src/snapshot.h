// The drop-in's side of a snapshot: see misfire/detail/snapshot_channel.h.
#pragma once

#include <string>

namespace misfire::dropin {

/// Stops this process, and forks it whenever the command asks. It returns only in those forks, each with its
/// run's folder. No fork handler runs, since the program must not be able to tell.
[[nodiscard]] std::string serve_as_snapshot();

}  // namespace misfire::dropin
