// What the calls that share memory between processes have in common.
#pragma once

#include "api/request.h"

#include <cstring>
#include <system_error>

namespace misfire::fake {

/// For the driver's opaque handles. The rest of the bytes are zeros, so that equal tickets give equal
/// handles.
template <class Handle>
[[nodiscard]] CUresult answer_ticket(Handle* output, const SharedTicket& ticket) noexcept {
  static_assert(sizeof ticket <= sizeof(Handle));
  *output = {};
  std::memcpy(output, &ticket, sizeof ticket);
  return CUDA_SUCCESS;
}

/// Gives what `body` gives, unless the system refuses it a file.
template <class Body>
[[nodiscard]] CUresult with_shared_files(Request& request, Body body) {
  try {
    return body();
  } catch (const std::system_error& error) {
    return request.report(
        CUDA_ERROR_OPERATING_SYSTEM,
        std::string{"the fake driver needs an open file for each thing that it shares: "} + error.what());
  }
}

/// Before memory is first shared, this runs the work in flight if any of that uses it: the bytes are about to
/// move, and no grace period covers such work. The caller then looks its objects up again.
[[nodiscard]] CUresult prepare_to_share(Request& request, CUdeviceptr address);

/// Shares the allocation's bytes, and gives the ticket that opens them.
[[nodiscard]] SharedTicket share_allocation(Memory& memory, const Allocation& allocation);

/// Each fails as the driver does, and also if the memory is on a device that this process lacks.
[[nodiscard]] OrError<SharedFile> open_ticket(Request& request, const SharedTicket& ticket, SharedKind kind);
[[nodiscard]] OrError<SharedFile> open_descriptor(Request& request, const void* handle,
                                                  const CUmemAllocationHandleType& type, SharedKind kind);

}  // namespace misfire::fake
