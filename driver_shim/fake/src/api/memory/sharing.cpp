#include "api/memory/sharing.h"

#include "api/memory/locations.h"

namespace misfire::fake {
namespace {

OrError<SharedFile> usable_here(Request& request, SharedFile file) {
  const CUmemLocation& location = file.label().properties.location;
  if (is_real_host(location) || is_real_device(request, location)) return file;
  return tl::unexpected{request.fail(
      CUDA_ERROR_INVALID_DEVICE,
      "the memory is on device " + std::to_string(location.id) + ", which this process does not have")};
}

}  // namespace

CUresult prepare_to_share(Request& request, CUdeviceptr address) {
  Scheduler& scheduler = request.system.scheduler;
  const auto& allocation = request.system.memory.find_latest(address);
  if (!allocation || allocation->is_shared()) return CUDA_SUCCESS;
  if (allocation->shadow->launches != 0 || scheduler.is_in_use(allocation->range))
    scheduler.finish(request.lock);
  return scheduler.fault().code;
}

SharedTicket share_allocation(Memory& memory, const Allocation& allocation) {
  const SharedLabel label{.kind = allocation.pool ? SharedKind::pooled : SharedKind::buffer,
                          .pool = allocation.pool ? allocation.pool->file->label().id : 0,
                          .properties = {.location = {CU_MEM_LOCATION_TYPE_DEVICE, allocation.device}}};
  return memory.share(*allocation.storage, label).ticket(memory.exporter_id());
}

OrError<SharedFile> open_ticket(Request& request, const SharedTicket& ticket, SharedKind kind) {
  if (auto file = SharedFile::open(ticket); file && file->label().kind == kind)
    return usable_here(request, std::move(*file));
  return tl::unexpected{
      request.fail(CUDA_ERROR_INVALID_VALUE,
                   "no process on the fake driver that this one may look into shares what the "
                   "handle names; its owner may have released that, or ended")};
}

OrError<SharedFile> open_descriptor(Request& request, const void* handle,
                                    const CUmemAllocationHandleType& type, SharedKind kind) {
  if (handle == nullptr || number_in(type) == CU_MEM_HANDLE_TYPE_NONE)
    return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  if (number_in(type) != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
    return tl::unexpected{request.fail(CUDA_ERROR_NOT_SUPPORTED, "only a file descriptor can be imported")};
  auto file = SharedFile::open(static_cast<int>(address_of(handle)));
  if (!file)
    return tl::unexpected{request.fail(CUDA_ERROR_UNKNOWN, "the fake driver did not export this descriptor")};
  if (file->label().kind != kind)
    return tl::unexpected{
        request.fail(CUDA_ERROR_NOT_SUPPORTED, "the descriptor stands for another kind of object")};
  return usable_here(request, std::move(*file));
}

}  // namespace misfire::fake
