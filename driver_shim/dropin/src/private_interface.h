// What the fake says to a caller of cuGetExportTable, the way in to the driver's undocumented interface.
#pragma once

#include <misfire/call.h>

namespace misfire::dropin {

/// Names the library that called, and the way out. NVIDIA's runtime finds the function through
/// cuGetProcAddress, so a caller that linked it is taken for one that only probes.
void refuse_private_interface(const Call& call, bool was_looked_up);

}  // namespace misfire::dropin
