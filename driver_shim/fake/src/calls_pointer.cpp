// What the driver can tell about an address.
#include "bind.h"

#include <cstring>

namespace misfire::fake {
namespace {

template <class Value>
CUresult store_attribute(void* output, Value value) {
  std::memcpy(output, &value, sizeof value);
  return CUDA_SUCCESS;
}

/// `allocation` is null for an address that the driver does not know.
CUresult describe_pointer(Request& request, const Allocation* allocation, CUdeviceptr address,
                          CUpointer_attribute attribute, void* output) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const bool known = allocation != nullptr;
  const bool on_device = known && !allocation->pinned;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return store_attribute(output, known ? address_of(allocation->context) : 0);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      if (!known) return store_attribute(output, 0U);
      return store_attribute(output, on_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return store_attribute(output, known ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: return store_attribute(output, on_device ? 0 : address);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID: return store_attribute(output, known ? allocation->id : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return store_attribute(output, 0U);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return store_attribute(output, known ? allocation->device : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return known ? store_attribute(output, allocation->range.address) : CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return known ? store_attribute(output, allocation->range.bytes) : CUDA_SUCCESS;
    default: return request.unmodelled("pointer attribute " + std::to_string(attribute));
  }
}

CUresult get_pointer_attribute(Request& request, void* output, CUpointer_attribute attribute,
                               CUdeviceptr address) {
  const Allocation* allocation = request.system.memory.find(address).get();
  if (allocation == nullptr || (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && !allocation->pinned)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  return describe_pointer(request, allocation, address, attribute, output);
}

CUresult get_pointer_attributes(Request& request, unsigned count, CUpointer_attribute* attributes,
                                void** outputs, CUdeviceptr address) {
  if (count == 0 || attributes == nullptr || outputs == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const Allocation* allocation = request.system.memory.find(address).get();
  for (unsigned index = 0; index < count; ++index) {
    const CUresult code = describe_pointer(request, allocation, address, attributes[index], outputs[index]);
    if (code != CUDA_SUCCESS) return code;
  }
  return CUDA_SUCCESS;
}

}  // namespace

void bind_pointer_calls(Bindings& bindings) {
  bindings.bind<get_pointer_attribute, Entry::cuPointerGetAttribute>();
  bindings.bind<get_pointer_attributes, Entry::cuPointerGetAttributes>();
}

}  // namespace misfire::fake
