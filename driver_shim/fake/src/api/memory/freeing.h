// What the calls that give memory back have in common.
#pragma once

#include "api/request.h"

namespace misfire::fake {

/// Null unless the program holds one that starts there.
[[nodiscard]] Allocation* allocation_starting_at(Request& request, CUdeviceptr address);

/// Fails because no `noun` starts at the address.
[[nodiscard]] CUresult refuse_free(Request& request, const char* noun, CUdeviceptr address);

/// Waits for every context that can reach the allocation.
[[nodiscard]] CUresult wait_and_release(Request& request, const Allocation& allocation);

}  // namespace misfire::fake
