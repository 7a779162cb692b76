// The start and the end of a context's life. A primary context can have many lives.
#pragma once

#include "system/system.h"

namespace misfire::fake {

void activate(System& system, Context& context, unsigned flags);
/// Completes the context's work, then frees all that it owns.
void deactivate(System& system, Lock& lock, Context& context);

}  // namespace misfire::fake
