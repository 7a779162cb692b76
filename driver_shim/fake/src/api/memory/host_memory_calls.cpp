// Pinned memory, whether the driver allocates it or the program registers its own.
#include "api/bind.h"
#include "api/memory/freeing.h"

#include <misfire/detail/text.h>
#include <sys/mman.h>
#include <unistd.h>

namespace misfire::fake {
namespace {

/// The driver carves small allocations from a block of 2 MiB, and reports the flags of the one that began it.
unsigned flags_of_block(Memory& memory, Context& current, Range range, unsigned flags) {
  constexpr std::size_t kBlock = std::size_t{2} << 20;
  CUdeviceptr& block = current.pinned_blocks[(flags & CU_MEMHOSTALLOC_WRITECOMBINED) != 0 ? 1 : 0];
  const auto& first = memory.find(block);
  if (first && range.bytes <= kBlock / 2) return first->host_flags;
  if (!first && range.bytes < kBlock) block = range.address;
  return flags;
}

CUresult allocate_host_with_flags(Request& request, Context& current, void** output, std::size_t bytes,
                                  unsigned flags) {
  constexpr unsigned kKnown =
      CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
  if (output == nullptr || (flags & ~kKnown) != 0) return CUDA_ERROR_INVALID_VALUE;
  if (bytes == 0) return answer(output, nullptr);
  Memory& memory = request.system.memory;
  const auto address = memory.allocate_shared(bytes, current.handle, current.device, Home::host);
  if (!address) return CUDA_ERROR_OUT_OF_MEMORY;
  memory.find(*address)->host_flags |= flags_of_block(memory, current, {*address, bytes}, flags);
  return answer(output, reinterpret_cast<void*>(*address));
}

CUresult allocate_host(Request& request, Context& current, void** output, std::size_t bytes) {
  return allocate_host_with_flags(request, current, output, bytes, 0);
}

CUresult free_host(Request& request, void* host) {
  if (host == nullptr) return CUDA_SUCCESS;
  const Allocation* allocation = allocation_starting_at(request, address_of(host));
  if (allocation == nullptr || !allocation->is_pinned() || allocation->use != Use::buffer) {
    return refuse_free(request, "pinned allocation", address_of(host));
  }
  return wait_and_release(request, *allocation);
}

bool is_in_process(Range range) {
  if (range.bytes > SIZE_MAX - range.address) return false;
  const std::size_t lead = range.address % static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  // This does nothing, except to fail if a page is not mapped.
  return msync(reinterpret_cast<void*>(range.address - lead), lead + range.bytes, MS_ASYNC) == 0;
}

CUresult register_host(Request& request, Context& current, void* host, std::size_t bytes, unsigned flags) {
  constexpr unsigned kKnown = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP |
                              CU_MEMHOSTREGISTER_IOMEMORY | CU_MEMHOSTREGISTER_READ_ONLY;
  if (host == nullptr || bytes == 0 || (flags & ~kKnown) != 0) return CUDA_ERROR_INVALID_VALUE;
  if ((flags & CU_MEMHOSTREGISTER_IOMEMORY) != 0) return request.unmodelled("the memory of other hardware");
  const Range range{address_of(host), bytes};
  if (!is_in_process(range)) return request.fail(CUDA_ERROR_INVALID_VALUE, "the process has no such memory");
  Memory& memory = request.system.memory;
  if (const auto& other = memory.find_overlap(range)) {
    return request.fail(
        other->use == Use::registered ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED : CUDA_ERROR_INVALID_VALUE,
        "the range overlaps the " + std::to_string(other->range.bytes) + " bytes at " +
            text::hex(other->range.address));
  }
  Allocation* registered = memory.register_host(range, current.handle, current.device);
  if (registered == nullptr) return CUDA_ERROR_OUT_OF_MEMORY;
  registered->host_flags |= flags & CU_MEMHOSTREGISTER_PORTABLE;
  registered->is_read_only = (flags & CU_MEMHOSTREGISTER_READ_ONLY) != 0;
  return CUDA_SUCCESS;
}

CUresult unregister_host(Request& request, void* host) {
  if (host == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto& allocation = request.system.memory.find_unfreed(address_of(host));
  if (!allocation) return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
  if (allocation->use != Use::registered || allocation->range.address != address_of(host)) {
    return refuse_free(request, "registered range", address_of(host));
  }
  return wait_and_release(request, *allocation);
}

CUresult get_device_pointer(Request& request, Context& /*current*/, CUdeviceptr* output, void* host,
                            unsigned flags) {
  const auto& allocation = request.system.memory.find_unfreed(address_of(host));
  if (flags != 0 || !allocation || !allocation->is_pinned()) return CUDA_ERROR_INVALID_VALUE;
  return answer(output, address_of(host));
}

CUresult get_host_flags(Request& request, unsigned* output, void* host) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (const auto current = request.context(); !current) return current.error();
  const auto& allocation = request.system.memory.find_unfreed(address_of(host));
  if (!allocation || allocation->home == Home::device) return CUDA_ERROR_INVALID_VALUE;
  return answer(output, allocation->host_flags);
}

}  // namespace

void bind_host_memory_calls(Bindings& bindings) {
  bindings.bind<allocate_host, Entry::cuMemAllocHost_v1, Entry::cuMemAllocHost>();
  bindings.bind<allocate_host_with_flags, Entry::cuMemHostAlloc>();
  bindings.bind<free_host, Entry::cuMemFreeHost>();
  bindings.bind<register_host, Entry::cuMemHostRegister_v1, Entry::cuMemHostRegister>();
  bindings.bind<unregister_host, Entry::cuMemHostUnregister>();
  bindings.bind<get_device_pointer, Entry::cuMemHostGetDevicePointer>();
  bindings.bind<get_host_flags, Entry::cuMemHostGetFlags>();
}

}  // namespace misfire::fake
