// The parameters of the node that a copy on a capturing stream becomes.
#pragma once

#include "memory/transfer.h"

#include <misfire/call.h>

namespace misfire::fake {

/// `copy` is what the call has made of its arguments.
[[nodiscard]] CUDA_MEMCPY3D description_of(const Call& call, const Copy& copy);

}  // namespace misfire::fake
