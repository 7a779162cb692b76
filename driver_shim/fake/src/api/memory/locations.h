// The places that a CUmemLocation can name. The host has one memory node.
#pragma once

#include "api/request.h"
#include "base/raw_values.h"

namespace misfire::fake {

[[nodiscard]] inline bool names_a_device(const CUmemLocation& location) noexcept {
  return number_in(location.type) == CU_MEM_LOCATION_TYPE_DEVICE;
}

[[nodiscard]] inline bool is_real_device(Request& request, const CUmemLocation& location) {
  return names_a_device(location) && request.device(location.id).has_value();
}

[[nodiscard]] inline bool is_real_host(const CUmemLocation& location) noexcept {
  const unsigned type = number_in(location.type);
  return type == CU_MEM_LOCATION_TYPE_HOST || (type == CU_MEM_LOCATION_TYPE_HOST_NUMA && location.id == 0);
}

[[nodiscard]] inline bool are_rights(const CUmemAccess_flags& flags) noexcept {
  return number_in(flags) <= CU_MEM_ACCESS_FLAGS_PROT_READ ||
         number_in(flags) == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
}

/// Whether Linux has these kinds of shareable handle for memory in that place.
[[nodiscard]] inline bool are_handle_types(const CUmemAllocationHandleType& types,
                                           const CUmemLocation& location) noexcept {
  constexpr unsigned kKnown = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR | CU_MEM_HANDLE_TYPE_FABRIC;
  return (number_in(types) & ~(number_in(location.type) == CU_MEM_LOCATION_TYPE_HOST ? 0 : kKnown)) == 0;
}

}  // namespace misfire::fake
