#include "api/memory/freeing.h"

#include <misfire/detail/text.h>

#include "api/call_checks.h"

namespace misfire::fake {

Allocation* allocation_starting_at(Request& request, CUdeviceptr address) {
  Allocation* found = request.system.memory.find_latest(address).get();
  return found != nullptr && found->range.address == address && found->is_held() ? found : nullptr;
}

CUresult refuse_free(Request& request, const char* noun, CUdeviceptr address) {
  check_refused_free(request, address);
  return request.fail(CUDA_ERROR_INVALID_VALUE,
                      std::string{"no "} + noun + " starts at " + text::hex(address));
}

CUresult wait_and_release(Request& request, const Allocation& allocation) {
  System& system = request.system;
  const CUdeviceptr address = allocation.range.address;
  const std::uint64_t id = allocation.id;
  const bool is_private = allocation.home == Home::device && !system.memory.has_peers(allocation.context);
  const CUresult waited = system.scheduler.wait(request.lock, is_private ? allocation.context : nullptr);
  if (waited != CUDA_SUCCESS) return waited;
  // Another thread may have freed it during the wait, and a host address can come round again.
  const Allocation* still = allocation_starting_at(request, address);
  if (still == nullptr || still->id != id) return refuse_free(request, "allocation", address);
  system.memory.release(address);
  return CUDA_SUCCESS;
}

}  // namespace misfire::fake
