// The start and the end of a context's life. A primary context can have many lives.
#pragma once

#include "system/system.h"

namespace misfire::fake {

void activate(System& system, Context& context, unsigned flags);
/// Completes the context's work, then frees all that it owns.
void deactivate(System& system, Lock& lock, Context& context);

/// Each changes the count of the primary context's users, and starts or ends that context if it has to.
Context& retain_primary_of(System& system, CUdevice ordinal);
void release_primary_of(System& system, Lock& lock, Device& device);

}  // namespace misfire::fake
