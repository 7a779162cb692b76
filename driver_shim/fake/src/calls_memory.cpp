// Allocating and freeing device and pinned memory.
#include "bind.h"

namespace misfire::fake {
namespace {

CUresult allocate_device(Request& request, Context& current, CUdeviceptr* output, std::size_t bytes) {
  if (output == nullptr || bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  Memory& memory = request.system.memory;
  if (const auto address = memory.allocate(bytes, current.handle, current.device))
    return answer(output, *address);
  return request.fail(CUDA_ERROR_OUT_OF_MEMORY, std::to_string(bytes) + " bytes were asked for and " +
                                                    std::to_string(memory.free_bytes(current.device)) +
                                                    " are free");
}

CUresult allocate_pitched(Request& request, Context& current, CUdeviceptr* output, std::size_t* pitch,
                          std::size_t width, std::size_t rows, unsigned element_bytes) {
  if (pitch == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *pitch = 0;
  if (rows == 0 || (element_bytes != 4 && element_bytes != 8 && element_bytes != 16))
    return CUDA_ERROR_INVALID_VALUE;
  *pitch = (width + Storage::kAlignment - 1) / Storage::kAlignment * Storage::kAlignment;
  const std::size_t bytes = saturated(*pitch, rows);
  return bytes == SIZE_MAX ? CUDA_ERROR_INVALID_VALUE : allocate_device(request, current, output, bytes);
}

CUresult allocate_host_with_flags(Request& request, Context& current, void** output, std::size_t bytes,
                                  unsigned flags) {
  constexpr unsigned kKnown =
      CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
  if (output == nullptr || (flags & ~kKnown) != 0) return CUDA_ERROR_INVALID_VALUE;
  if (bytes == 0) return answer(output, nullptr);
  const auto address = request.system.memory.allocate_pinned(bytes, current.handle, current.device);
  return address ? answer(output, reinterpret_cast<void*>(*address)) : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult allocate_host(Request& request, Context& current, void** output, std::size_t bytes) {
  return allocate_host_with_flags(request, current, output, bytes, 0);
}

CUresult wait_and_release(Request& request, CUdeviceptr address, bool pinned) {
  if (address == 0) return CUDA_SUCCESS;
  System& system = request.system;
  const std::shared_ptr<Allocation> allocation = system.memory.find(address);
  if (!allocation || allocation->range.address != address || allocation->pinned != pinned ||
      allocation->use != Use::buffer) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, std::string{pinned ? "no pinned" : "no device"} +
                                                      " allocation starts at " + hex(address));
  }
  // Every context can reach pinned memory, so all of them have to be done with it.
  const CUresult waited = system.scheduler.wait(request.lock, pinned ? nullptr : allocation->context);
  if (waited != CUDA_SUCCESS) return waited;
  return system.memory.release(address) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult free_device(Request& request, CUdeviceptr address) {
  return wait_and_release(request, address, false);
}

CUresult free_host(Request& request, void* host) { return wait_and_release(request, address_of(host), true); }

CUresult get_memory_info(Request& request, Context& current, std::size_t* free, std::size_t* total) {
  if (free != nullptr) *free = request.system.memory.free_bytes(current.device);
  if (total != nullptr) *total = request.system.options.device_memory;
  return CUDA_SUCCESS;
}

CUresult get_address_range(Request& request, Context& /*current*/, CUdeviceptr* base, std::size_t* bytes,
                           CUdeviceptr address) {
  const auto& allocation = request.system.memory.find(address);
  if (!allocation) return CUDA_ERROR_NOT_FOUND;
  if (base != nullptr) *base = allocation->range.address;
  if (bytes != nullptr) *bytes = allocation->range.bytes;
  return CUDA_SUCCESS;
}

CUresult get_device_pointer(Request& request, Context& /*current*/, CUdeviceptr* output, void* host,
                            unsigned flags) {
  const auto& allocation = request.system.memory.find(address_of(host));
  if (flags != 0 || !allocation || !allocation->pinned) return CUDA_ERROR_INVALID_VALUE;
  return answer(output, address_of(host));
}

}  // namespace

void bind_memory_calls(Bindings& bindings) {
  bindings.bind<allocate_device, Entry::cuMemAlloc>();
  bindings.bind<allocate_pitched, Entry::cuMemAllocPitch>();
  bindings.bind<allocate_host, Entry::cuMemAllocHost_v1, Entry::cuMemAllocHost>();
  bindings.bind<allocate_host_with_flags, Entry::cuMemHostAlloc>();
  bindings.bind<free_device, Entry::cuMemFree>();
  bindings.bind<free_host, Entry::cuMemFreeHost>();
  bindings.bind<get_memory_info, Entry::cuMemGetInfo>();
  bindings.bind<get_address_range, Entry::cuMemGetAddressRange>();
  bindings.bind<get_device_pointer, Entry::cuMemHostGetDevicePointer>();
}

}  // namespace misfire::fake
