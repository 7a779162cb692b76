// The runtime's lazy start: the driver, the devices' primary contexts, and what each thread has chosen.
//
// No lock is held across a driver call, which may take the dynamic linker's or run the program's own code.
#pragma once

#include "last_error.h"
#include "request.h"

namespace misfire::cudart {

struct ThreadState {
  LastError last_error;
  /// The device whose primary context the thread gets if it has no current one.
  int device = 0;
};

[[nodiscard]] ThreadState& this_thread() noexcept;

/// Calls cuInit the first time. A failure lasts, and so is every later call's result.
[[nodiscard]] CUresult start_driver(Request& request);

/// Whether this very process started the driver, and not one that it was forked from.
[[nodiscard]] bool has_started_driver() noexcept;

/// Gives every thread a new state too.
void forget_contexts() noexcept;

/// These need a started driver, as do all that follow.
[[nodiscard]] int device_count() noexcept;
void require_device(int device);

/// Creates it if it is not active.
CUcontext primary_context(Request& request, int device);

/// Gives the thread a context that works, and leaves alone one that the program made current.
void ensure_context(Request& request);

[[nodiscard]] CUcontext current_context(Request& request);

/// That of the current context, or else the thread's choice.
[[nodiscard]] int current_device(Request& request);

/// The device whose primary context is current, active or not. Empty if another context is, or none.
[[nodiscard]] std::optional<int> device_of_current_primary(Request& request);

}  // namespace misfire::cudart
