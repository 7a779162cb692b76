// Virtual memory: addresses and physical memory that are obtained apart, and joined by mappings.
#include "api/bind.h"

#include <misfire/detail/text.h>
#include "api/memory/locations.h"

#include <algorithm>
#include <bit>
#include <span>

namespace misfire::fake {
namespace {

bool is_whole_granules(std::size_t bytes) { return bytes != 0 && bytes % kGranularity == 0; }

Found<Physical> find_physical(Request& request, CUmemGenericAllocationHandle handle) {
  if (Physical* physical = request.system.memory.find_physical(handle)) return physical;
  return tl::unexpected{
      request.fail(CUDA_ERROR_INVALID_VALUE, "there is no physical memory " + text::hex(handle))};
}

/// The mappings in the range. Empty if the range leaves reserved addresses, or splits a mapping.
std::optional<std::vector<Allocation*>> whole_mappings(const Memory& memory, Range range) {
  if (range.bytes == 0 || !Memory::kDeviceSpace.contains(range)) return std::nullopt;
  for (CUdeviceptr next = range.address; range.contains(next);) {
    const Range reserved = memory.find_reservation({next, 1});
    if (reserved.bytes == 0) return std::nullopt;
    next = reserved.address + reserved.bytes;
  }
  std::vector<Allocation*> mappings;
  for (Range rest = range; Allocation* mapping = memory.find_overlap(rest).get();) {
    if (!rest.contains(mapping->range)) return std::nullopt;
    mappings.push_back(mapping);
    const CUdeviceptr end = mapping->range.address + mapping->range.bytes;
    rest = {end, range.address + range.bytes - end};
  }
  return mappings;
}

CUresult get_granularity(Request& /*request*/, std::size_t* output, const CUmemAllocationProp* properties,
                         CUmemAllocationGranularity_flags option) {
  if (properties == nullptr || number_in(option) > CU_MEM_ALLOC_GRANULARITY_RECOMMENDED)
    return CUDA_ERROR_INVALID_VALUE;
  return answer(output, kGranularity);
}

CUresult reserve_addresses(Request& request, CUdeviceptr* output, std::size_t bytes, std::size_t alignment,
                           CUdeviceptr hint, unsigned long long flags) {
  if (output == nullptr || !is_whole_granules(bytes) || std::popcount(alignment) > 1 ||
      hint % kHostPageBytes != 0 || flags != 0) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const auto start = request.system.memory.reserve(bytes, std::max(alignment, kGranularity), hint);
  return start ? answer(output, *start) : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult free_addresses(Request& request, CUdeviceptr start, std::size_t bytes) {
  Memory& memory = request.system.memory;
  const Range range{start, bytes};
  if (bytes == 0 || memory.find_reservation(range) != range) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, "this is not the whole of one reservation");
  }
  if (const auto& mapping = memory.find_overlap(range)) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, text::hex(mapping->range.address) + " is still mapped");
  }
  memory.unreserve(start);
  return CUDA_SUCCESS;
}

CUresult create_physical(Request& request, CUmemGenericAllocationHandle* output, std::size_t bytes,
                         const CUmemAllocationProp* properties, unsigned long long flags) {
  if (output == nullptr || properties == nullptr || flags != 0 || !is_whole_granules(bytes) ||
      number_in(properties->type) != CU_MEM_ALLOCATION_TYPE_PINNED ||
      !are_handle_types(properties->requestedHandleTypes, properties->location)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const CUmemLocation& location = properties->location;
  if (!is_real_host(location) && !is_real_device(request, location)) {
    return names_a_device(location) ? CUDA_ERROR_INVALID_DEVICE : CUDA_ERROR_INVALID_VALUE;
  }
  if ((properties->requestedHandleTypes & CU_MEM_HANDLE_TYPE_FABRIC) != 0)
    return request.fail(CUDA_ERROR_NOT_PERMITTED, "the machine has no channel for fabric handles");
  if ((properties->allocFlags.usage & CU_MEM_CREATE_USAGE_TILE_POOL) != 0) {
    return request.unmodelled("tile pools for sparse arrays");
  }
  const Physical* physical = request.system.memory.create_physical(bytes, *properties);
  return physical != nullptr ? answer(output, address_of(physical->handle)) : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult release_physical(Request& request, CUmemGenericAllocationHandle handle) {
  const auto physical = find_physical(request, handle);
  if (!physical) return physical.error();
  if ((*physical)->references == 0) {
    return request.fail(CUDA_ERROR_INVALID_VALUE,
                        "physical memory " + text::hex(handle) + " is already released");
  }
  request.system.memory.drop_reference(**physical);
  return CUDA_SUCCESS;
}

CUresult retain_physical(Request& request, CUmemGenericAllocationHandle* output, void* address) {
  const auto& mapping = request.system.memory.find(address_of(address));
  if (output == nullptr || !mapping || !mapping->physical) return CUDA_ERROR_INVALID_VALUE;
  ++mapping->physical->references;
  return answer(output, address_of(mapping->physical->handle));
}

CUresult describe_physical(Request& request, CUmemAllocationProp* output,
                           CUmemGenericAllocationHandle handle) {
  const auto physical = find_physical(request, handle);
  return physical ? answer(output, (*physical)->properties) : physical.error();
}

CUresult map_physical(Request& request, CUdeviceptr start, std::size_t bytes, std::size_t offset,
                      CUmemGenericAllocationHandle handle, unsigned long long flags) {
  if (bytes == 0 || flags != 0) return CUDA_ERROR_INVALID_VALUE;
  const auto physical = find_physical(request, handle);
  if (!physical) return physical.error();
  if (offset != 0 || bytes != (*physical)->bytes) {
    return request.fail(CUDA_ERROR_NOT_SUPPORTED, "physical memory can only be mapped whole");
  }
  const auto existing = whole_mappings(request.system.memory, {start, bytes});
  if (start % kGranularity != 0 || !existing || !existing->empty()) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, "a mapping needs aligned, reserved and unmapped addresses");
  }
  request.system.memory.map(start, **physical);
  return CUDA_SUCCESS;
}

/// Waits for nothing, so a kernel that is still queued faults.
CUresult unmap_physical(Request& request, CUdeviceptr start, std::size_t bytes) {
  const auto mappings = whole_mappings(request.system.memory, {start, bytes});
  if (!mappings)
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the range is not reserved, or splits a mapping");
  for (const Allocation* mapping : *mappings) request.system.memory.release(mapping->range.address);
  return CUDA_SUCCESS;
}

CUresult check_mapping_access(Request& request, const Allocation& mapping, const CUmemAccessDesc& wanted) {
  if (!are_rights(wanted.flags)) return CUDA_ERROR_INVALID_VALUE;
  if (is_real_device(request, wanted.location)) return CUDA_SUCCESS;
  if (!is_real_host(wanted.location)) return CUDA_ERROR_INVALID_VALUE;
  return mapping.is_pinned() ? request.unmodelled("the host's access to mappings") : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult set_mapping_access(Request& request, CUdeviceptr start, std::size_t bytes,
                            const CUmemAccessDesc* wishes, std::size_t count) {
  if (wishes == nullptr || count == 0) return CUDA_ERROR_INVALID_VALUE;
  const auto mappings =
      whole_mappings(request.system.memory, {start, bytes}).value_or(std::vector<Allocation*>{});
  std::size_t mapped = 0;
  for (const Allocation* mapping : mappings) {
    mapped += mapping->range.bytes;
    for (const CUmemAccessDesc& wanted : std::span{wishes, count}) {
      if (const CUresult code = check_mapping_access(request, *mapping, wanted); code != CUDA_SUCCESS)
        return code;
    }
  }
  if (mapped == 0 || mapped != bytes) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the range is not made of whole mappings");
  }
  for (Allocation* mapping : mappings) {
    for (const CUmemAccessDesc& wanted : std::span{wishes, count})
      mapping->grants.set(wanted.location.id, wanted.flags);
  }
  return CUDA_SUCCESS;
}

CUresult get_mapping_access(Request& request, unsigned long long* output, const CUmemLocation* location,
                            CUdeviceptr address) {
  const auto& allocation = request.system.memory.find_unfreed(address);
  if (location == nullptr || !allocation) return CUDA_ERROR_INVALID_VALUE;
  if (is_real_host(*location)) return answer(output, CU_MEM_ACCESS_FLAGS_PROT_NONE);
  if (is_real_device(request, *location)) return answer(output, allocation->grants.of(location->id));
  return names_a_device(*location) ? CUDA_ERROR_INVALID_DEVICE : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

void bind_virtual_calls(Bindings& bindings) {
  bindings.bind<get_granularity, Entry::cuMemGetAllocationGranularity>();
  bindings.bind<reserve_addresses, Entry::cuMemAddressReserve>();
  bindings.bind<free_addresses, Entry::cuMemAddressFree>();
  bindings.bind<create_physical, Entry::cuMemCreate>();
  bindings.bind<release_physical, Entry::cuMemRelease>();
  bindings.bind<retain_physical, Entry::cuMemRetainAllocationHandle>();
  bindings.bind<describe_physical, Entry::cuMemGetAllocationPropertiesFromHandle>();
  bindings.bind<map_physical, Entry::cuMemMap>();
  bindings.bind<unmap_physical, Entry::cuMemUnmap>();
  bindings.bind<set_mapping_access, Entry::cuMemSetAccess>();
  bindings.bind<get_mapping_access, Entry::cuMemGetAccess>();
}

}  // namespace misfire::fake
