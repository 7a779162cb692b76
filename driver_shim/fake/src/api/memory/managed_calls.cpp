// Managed memory. Its bytes never move, so advice and prefetches are only remembered.
#include "api/bind.h"
#include "api/capture_rules.h"

#include <misfire/detail/text.h>
#include "api/memory/locations.h"

#include <algorithm>
#include <cstring>

namespace misfire::fake {
namespace {

struct ManagedPages {
  AdviceMap& advice;
  AdviceMap::Pages pages;
};

tl::expected<ManagedPages, CUresult> find_managed(Request& request, Range range) {
  const auto& allocation = request.system.memory.find_unfreed(range.address);
  if (range.bytes == 0 || !allocation || allocation->home != Home::managed ||
      !allocation->range.contains(range)) {
    return tl::unexpected{request.fail(
        CUDA_ERROR_INVALID_VALUE, "the " + std::to_string(range.bytes) + " bytes at " +
                                      text::hex(range.address) + " are not within one managed allocation")};
  }
  const std::size_t offset = range.address - allocation->range.address;
  return ManagedPages{allocation->advice,
                      {offset / kHostPageBytes, (offset + range.bytes - 1) / kHostPageBytes + 1}};
}

CUmemLocation location_of(CUdevice device) {
  return {device == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE, device};
}

CUdevice processor_at(CUmemLocation location) {
  return location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA ? CU_DEVICE_CPU : location.id;
}

/// In the one form that is remembered. Empty if there is no such place.
std::optional<CUmemLocation> settled(Request& request, const CUmemLocation& location) {
  const unsigned type = number_in(location.type);
  if (type == CU_MEM_LOCATION_TYPE_HOST) return location_of(CU_DEVICE_CPU);
  if (type == CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT) return CUmemLocation{CU_MEM_LOCATION_TYPE_HOST_NUMA, 0};
  if (is_real_host(location) || is_real_device(request, location)) return location;
  return std::nullopt;
}

CUresult allocate_managed(Request& request, CUdeviceptr* output, std::size_t bytes, unsigned flags) {
  if (output == nullptr || bytes == 0 || (flags != CU_MEM_ATTACH_GLOBAL && flags != CU_MEM_ATTACH_HOST)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const auto current = request.context();
  if (!current) return current.error();
  if (const CUresult code = check_unsafe_call(request); code != CUDA_SUCCESS) return code;
  const auto address =
      request.system.memory.allocate_shared(bytes, (*current)->handle, (*current)->device, Home::managed);
  return address ? answer(output, *address) : CUDA_ERROR_OUT_OF_MEMORY;
}

bool is_about_access(CUmem_advise advice) {
  return advice == CU_MEM_ADVISE_SET_ACCESSED_BY || advice == CU_MEM_ADVISE_UNSET_ACCESSED_BY;
}

bool needs_place(CUmem_advise advice) {
  return advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION || is_about_access(advice);
}

void follow_advice(Advice& kept, CUmem_advise advice, CUmemLocation place) {
  switch (advice) {
    case CU_MEM_ADVISE_SET_READ_MOSTLY: kept.is_read_mostly = true; break;
    case CU_MEM_ADVISE_UNSET_READ_MOSTLY: kept.is_read_mostly = false; break;
    case CU_MEM_ADVISE_SET_PREFERRED_LOCATION: kept.preferred = place; break;
    case CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION: kept.preferred = Advice::kNowhere; break;
    case CU_MEM_ADVISE_SET_ACCESSED_BY: kept.accessed_by.insert(place.id); break;
    case CU_MEM_ADVISE_UNSET_ACCESSED_BY: kept.accessed_by.erase(place.id); break;
  }
}

CUresult advise(Request& request, CUdeviceptr address, std::size_t bytes, CUmem_advise advice,
                CUmemLocation location) {
  const auto is_from_one_to = [](unsigned number, unsigned last) { return number >= 1 && number <= last; };
  if (!is_from_one_to(number_in(advice), CU_MEM_ADVISE_UNSET_ACCESSED_BY) ||
      !is_from_one_to(number_in(location.type), CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (const auto current = request.context(); !current) return current.error();
  if (const CUresult code = check_unsafe_call(request); code != CUDA_SUCCESS) return code;
  const auto found = find_managed(request, {address, bytes});
  if (!found) return found.error();
  const CUmemLocation place = settled(request, location).value_or(Advice::kNowhere);
  if ((needs_place(advice) && place.type == CU_MEM_LOCATION_TYPE_INVALID) ||
      (is_about_access(advice) && place.type == CU_MEM_LOCATION_TYPE_HOST_NUMA)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  found->advice.change(found->pages, [&](Advice& kept) { follow_advice(kept, advice, place); });
  return CUDA_SUCCESS;
}

CUresult advise_v1(Request& request, Context& /*current*/, CUdeviceptr address, std::size_t bytes,
                   CUmem_advise advice, CUdevice device) {
  if (needs_place(advice) && !settled(request, location_of(device))) return CUDA_ERROR_INVALID_DEVICE;
  return advise(request, address, bytes, advice, location_of(device));
}

CUresult prefetch(Request& request, CUdeviceptr address, std::size_t bytes, CUmemLocation location,
                  unsigned flags, CUstream handle) {
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  const auto place = settled(request, location);
  if (!place) return names_a_device(location) ? CUDA_ERROR_INVALID_DEVICE : CUDA_ERROR_INVALID_VALUE;
  const auto found = find_managed(request, {address, bytes});
  if (!found) return found.error();
  found->advice.change(found->pages, [&](Advice& kept) { kept.prefetched = *place; });
  request.enqueue(**stream, Marker{});
  return CUDA_SUCCESS;
}

CUresult prefetch_v1(Request& request, CUdeviceptr address, std::size_t bytes, CUdevice device,
                     CUstream stream) {
  return prefetch(request, address, bytes, location_of(device), 0, stream);
}

/// The host and this device can use managed memory at the same time, so an attachment restricts nothing.
CUresult attach_managed(Request& request, CUstream handle, CUdeviceptr address, std::size_t bytes,
                        unsigned flags) {
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  const bool is_single = flags == CU_MEM_ATTACH_SINGLE && !(*stream)->is_legacy;
  if (!is_single && flags != CU_MEM_ATTACH_GLOBAL && flags != CU_MEM_ATTACH_HOST)
    return CUDA_ERROR_INVALID_VALUE;
  const auto& allocation = request.system.memory.find_unfreed(address);
  if (!allocation || allocation->home != Home::managed || allocation->range.address != address ||
      (bytes != 0 && bytes != allocation->range.bytes)) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, "only a whole managed allocation can be attached");
  }
  request.enqueue(**stream, Marker{});
  return CUDA_SUCCESS;
}

std::optional<int> single_value(const Advice& advice, unsigned attribute) {
  switch (attribute) {
    case CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY: return advice.is_read_mostly ? 1 : 0;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION: return processor_at(advice.preferred);
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE: return advice.preferred.type;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID: return advice.preferred.id;
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION: return processor_at(advice.prefetched);
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE: return advice.prefetched.type;
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID: return advice.prefetched.id;
    default: return std::nullopt;
  }
}

CUresult describe_range(const Advice& advice, unsigned attribute, void* output, std::size_t bytes) {
  if (output == nullptr || bytes == 0 || bytes % sizeof(int) != 0) return CUDA_ERROR_INVALID_VALUE;
  std::vector<int> values;
  if (attribute == CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY) {
    values.assign(advice.accessed_by.begin(), advice.accessed_by.end());
    std::stable_partition(values.begin(), values.end(), [](int user) { return user != CU_DEVICE_CPU; });
  } else if (const auto value = single_value(advice, attribute); value && bytes == sizeof(int)) {
    values.push_back(*value);
  } else {
    return CUDA_ERROR_INVALID_VALUE;
  }
  for (std::size_t index = 0; index < bytes / sizeof(int); ++index) {
    const int value = index < values.size() ? values[index] : CU_DEVICE_INVALID;
    std::memcpy(static_cast<std::byte*>(output) + index * sizeof value, &value, sizeof value);
  }
  return CUDA_SUCCESS;
}

CUresult get_range_attributes(Request& request, Context& /*current*/, void** outputs,
                              const std::size_t* sizes, const CUmem_range_attribute* attributes,
                              std::size_t count, CUdeviceptr address, std::size_t bytes) {
  if (outputs == nullptr || sizes == nullptr || attributes == nullptr || count == 0)
    return CUDA_ERROR_INVALID_VALUE;
  const auto found = find_managed(request, {address, bytes});
  if (!found) return found.error();
  const Advice advice = found->advice.common(found->pages);
  for (std::size_t index = 0; index < count; ++index) {
    const CUresult code = describe_range(advice, number_in(attributes[index]), outputs[index], sizes[index]);
    if (code != CUDA_SUCCESS) return code;
  }
  return CUDA_SUCCESS;
}

CUresult get_range_attribute(Request& request, Context& current, void* output, std::size_t size,
                             CUmem_range_attribute attribute, CUdeviceptr address, std::size_t bytes) {
  return get_range_attributes(request, current, &output, &size, &attribute, 1, address, bytes);
}

}  // namespace

void bind_managed_calls(Bindings& bindings) {
  bindings.bind<allocate_managed, Entry::cuMemAllocManaged>();
  bindings.bind<advise_v1, Entry::cuMemAdvise_v1>();
  bindings.bind<advise, Entry::cuMemAdvise_v2>();
  bindings.bind<prefetch_v1, Entry::cuMemPrefetchAsync_v1>();
  bindings.bind<prefetch, Entry::cuMemPrefetchAsync_v2>();
  bindings.bind<attach_managed, Entry::cuStreamAttachMemAsync>();
  bindings.bind<get_range_attribute, Entry::cuMemRangeGetAttribute>();
  bindings.bind<get_range_attributes, Entry::cuMemRangeGetAttributes>();
}

}  // namespace misfire::fake
