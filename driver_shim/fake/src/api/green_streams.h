// The streams of green contexts. They belong to the primary context, as does all else that is made in a green
// one.
#pragma once

#include "api/request.h"

namespace misfire::fake {

/// Gives a new stream to the context, which may be a green one.
void adopt_stream(Context& context, Stream& stream, const hazards::Order& order);

/// Whether the program still had the stream when it destroyed its green context.
[[nodiscard]] bool is_abandoned(const System& system, CUstream handle);

/// Records the event after all the work of a green context.
[[nodiscard]] CUresult record_after_green(Request& request, Context& context, Event& event);
/// As `Scheduler::wait`.
CUresult wait_for_green(System& system, Lock& lock, const Green& green);

/// How many a context's kernels may use. Any handle that is not a green context's stands for the whole
/// device.
[[nodiscard]] unsigned multiprocessors_of(const System& system, CUcontext handle);

}  // namespace misfire::fake
