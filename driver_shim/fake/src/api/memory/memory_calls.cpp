// Allocating and freeing device memory.
#include "api/bind.h"
#include "api/memory/freeing.h"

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

CUresult free_device(Request& request, CUdeviceptr address) {
  if (address == 0) return CUDA_SUCCESS;
  const Allocation* allocation = allocation_starting_at(request, address);
  if (allocation != nullptr && (allocation->use == Use::pooled || allocation->use == Use::graph)) {
    // The driver takes the program's word that all work on it is done.
    request.system.checks.before_release(*allocation);
    request.system.memory.release(address);
    return CUDA_SUCCESS;
  }
  if (allocation == nullptr || allocation->is_pinned() || allocation->use != Use::buffer) {
    return refuse_free(request, "device allocation", address);
  }
  return wait_and_release(request, *allocation);
}

CUresult get_memory_info(Request& request, Context& current, std::size_t* free, std::size_t* total) {
  if (free != nullptr) *free = request.system.memory.free_bytes(current.device);
  if (total != nullptr) *total = request.system.options.device_memory;
  return CUDA_SUCCESS;
}

CUresult get_address_range(Request& request, Context& current, CUdeviceptr* base, std::size_t* bytes,
                           CUdeviceptr address) {
  // A graph's memory keeps its addresses between launches.
  const auto& latest = request.system.memory.find_latest(address);
  const auto& allocation =
      latest && latest->use == Use::graph ? latest : request.system.memory.find_unfreed(address);
  if (!allocation) return CUDA_ERROR_NOT_FOUND;
  if ((allocation->physical || allocation->pool) &&
      request.system.memory.rights(*allocation, {current.handle, current.device}) ==
          CU_MEM_ACCESS_FLAGS_PROT_NONE) {
    return CUDA_ERROR_NOT_FOUND;
  }
  if (base != nullptr) *base = allocation->range.address;
  if (bytes != nullptr) *bytes = allocation->range.bytes;
  return CUDA_SUCCESS;
}

}  // namespace

void bind_memory_calls(Bindings& bindings) {
  bindings.bind<allocate_device, Entry::cuMemAlloc>();
  bindings.bind<allocate_pitched, Entry::cuMemAllocPitch>();
  bindings.bind<free_device, Entry::cuMemFree>();
  bindings.bind<get_memory_info, Entry::cuMemGetInfo>();
  bindings.bind<get_address_range, Entry::cuMemGetAddressRange>();
}

}  // namespace misfire::fake
