// The streams of green contexts. They belong to the primary context, as does all else that is made in a green
// one.
#pragma once

#include "system/system.h"

namespace misfire::fake {

/// Gives a new stream to the context, which may be a green one.
void adopt_stream(Context& context, Stream& stream, const hazards::Order& order);

/// The latest point of each of its streams.
[[nodiscard]] std::vector<Point> green_frontier(const Green& green, const hazards::Order& order);
/// As `Scheduler::wait`.
CUresult wait_for_green(System& system, Lock& lock, const Green& green);

/// How many the stream's kernels may use.
[[nodiscard]] unsigned multiprocessors_of(const System& system, const Stream& stream);

}  // namespace misfire::fake
