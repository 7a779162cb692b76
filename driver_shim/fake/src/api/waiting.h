// What the calls that synchronize a context, a stream or an event have in common.
#pragma once

#include "api/request.h"

namespace misfire::fake {

/// Passes on the wait's code. Only these calls make pools give memory back; a query does not.
[[nodiscard]] inline CUresult finish_wait(System& system, CUresult code) {
  if (code == CUDA_SUCCESS)
    system.memory.give_back_idle_pool_memory(
        [&](const hazards::Stamp& freed) { return system.order.is_known(freed); });
  return code;
}

}  // namespace misfire::fake
