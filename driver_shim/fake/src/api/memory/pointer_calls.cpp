// What the driver can tell about an address.
#include "api/bind.h"
#include "base/raw_values.h"

namespace misfire::fake {
namespace {

/// All zeros, or nearly, for an address that the driver does not know.
struct PointerFacts {
  CUcontext context = nullptr;
  unsigned type = 0;
  CUdeviceptr on_device = 0;
  CUdeviceptr on_host = 0;
  std::uint64_t id = 0;
  CUdevice device = CU_DEVICE_INVALID;
  /// For a mapping, its whole reservation.
  Range range;
  Range mapping;
  std::uint64_t handle_types = 0;
  unsigned rights = CU_MEM_ACCESS_FLAGS_PROT_NONE;
  CUmemoryPool pool = nullptr;
  bool syncs_transfers = false;
  bool is_managed = false;
  /// From cuMemAlloc, and so open to other processes and other hardware.
  bool is_plain = false;
  bool allows_rdma = false;
};

/// The pages that hold it. A driver packs small allocations into one page, where the fake gives each its own.
Range pages_of(const Allocation& allocation) {
  const Range range = allocation.range;
  if (allocation.use != Use::registered) {
    return {range.address, rounded_up(range.bytes, allocation.pool ? Pool::kStep : kGranularity)};
  }
  const std::size_t lead = range.address % kHostPageBytes;
  return {range.address - lead, rounded_up(lead + range.bytes, kHostPageBytes)};
}

PointerFacts facts_about(Request& request, CUdeviceptr address) {
  const Memory& memory = request.system.memory;
  const Allocation* allocation = memory.find_unfreed(address).get();
  PointerFacts facts{.on_host = address, .range = memory.find_reservation({address, 1})};
  if (allocation == nullptr) return facts;

  facts.context = allocation->context;
  facts.type = allocation->is_pinned() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  facts.id = allocation->id;
  facts.device = allocation->device;
  facts.mapping = pages_of(*allocation);
  facts.syncs_transfers = allocation->syncs_transfers || allocation->home == Home::managed;
  facts.is_managed = allocation->home == Home::managed;
  facts.is_plain = allocation->home == Home::device && allocation->use == Use::buffer;
  facts.allows_rdma = facts.is_plain;
  if (allocation->home == Home::device || allocation->physical) facts.on_host = 0;

  const auto& stack = request.system.thread().stack;
  if (!stack.empty()) {
    facts.rights = memory.rights(*allocation, {stack.back()->handle, stack.back()->device});
    if (facts.rights != CU_MEM_ACCESS_FLAGS_PROT_NONE) facts.on_device = address;
  } else if (!allocation->physical) {
    facts.rights = memory.rights(*allocation, {allocation->context, allocation->device});
  }
  if (allocation->physical) {
    facts.handle_types = allocation->physical->properties.requestedHandleTypes;
    facts.allows_rdma = allocation->physical->properties.allocFlags.gpuDirectRDMACapable != 0;
  } else {
    facts.range = allocation->range;
  }
  if (allocation->pool) {
    facts.pool = allocation->pool->handle;
    facts.handle_types = allocation->pool->handle_types;
  }
  return facts;
}

CUresult answer_yes_or_no(void* output, bool yes) { return answer_raw(output, yes ? 1U : 0U); }

CUresult describe_pointer(const PointerFacts& facts, unsigned attribute, void* output) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const bool has_range = facts.range.bytes != 0;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return answer_raw(output, address_of(facts.context));
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: return answer_raw(output, facts.type);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return answer_raw(output, facts.on_device);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: return answer_raw(output, facts.on_host);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS: return answer_yes_or_no(output, facts.syncs_transfers);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID: return answer_raw(output, facts.id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return answer_yes_or_no(output, facts.is_managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return answer_raw(output, facts.device);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE: return answer_yes_or_no(output, facts.is_plain);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return has_range ? answer_raw(output, facts.range.address) : CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return has_range ? answer_raw(output, facts.range.bytes) : CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_MAPPED: return answer_yes_or_no(output, facts.type != 0);
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES: return answer_raw(output, facts.handle_types);
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE: return answer_yes_or_no(output, facts.allows_rdma);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS: return answer_raw(output, facts.rights);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: return answer_raw(output, address_of(facts.pool));
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE: return answer_raw(output, facts.mapping.bytes);
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR: return answer_raw(output, facts.mapping.address);
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult get_pointer_attribute(Request& request, void* output, CUpointer_attribute attribute,
                               CUdeviceptr address) {
  const PointerFacts facts = facts_about(request, address);
  if (output == nullptr || facts.type == 0) return CUDA_ERROR_INVALID_VALUE;
  const unsigned asked = number_in(attribute);
  if (asked == CU_POINTER_ATTRIBUTE_P2P_TOKENS) {
    const CUresult code = answer_raw(output, CUDA_POINTER_ATTRIBUTE_P2P_TOKENS{});
    if (facts.type != CU_MEMORYTYPE_DEVICE) return CUDA_ERROR_INVALID_VALUE;
    // The driver takes the question for a sign that other hardware will use the memory.
    request.system.memory.find_unfreed(address)->syncs_transfers = true;
    return code;
  }
  const CUresult code = describe_pointer(facts, asked, output);
  if (asked == CU_POINTER_ATTRIBUTE_HOST_POINTER && facts.on_host == 0) return CUDA_ERROR_INVALID_VALUE;
  if (asked == CU_POINTER_ATTRIBUTE_DEVICE_POINTER && facts.on_device == 0) {
    return request.system.thread().stack.empty() ? CUDA_ERROR_INVALID_CONTEXT : CUDA_ERROR_INVALID_VALUE;
  }
  return code;
}

CUresult get_pointer_attributes(Request& request, unsigned count, const CUpointer_attribute* attributes,
                                void** outputs, CUdeviceptr address) {
  if (count == 0 || attributes == nullptr || outputs == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const PointerFacts facts = facts_about(request, address);
  for (unsigned index = 0; index < count; ++index) {
    const CUresult code = describe_pointer(facts, number_in(attributes[index]), outputs[index]);
    if (code != CUDA_SUCCESS) return code;
  }
  return CUDA_SUCCESS;
}

CUresult set_pointer_attribute(Request& request, const void* value, CUpointer_attribute attribute,
                               CUdeviceptr address) {
  const auto& allocation = request.system.memory.find_unfreed(address);
  if (value == nullptr || !allocation || number_in(attribute) != CU_POINTER_ATTRIBUTE_SYNC_MEMOPS) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (allocation->physical)
    return request.fail(CUDA_ERROR_NOT_SUPPORTED, "a mapping has no attribute to set");
  allocation->syncs_transfers = read_raw<unsigned>(value) != 0;
  return CUDA_SUCCESS;
}

}  // namespace

void bind_pointer_calls(Bindings& bindings) {
  bindings.bind<get_pointer_attribute, Entry::cuPointerGetAttribute>();
  bindings.bind<get_pointer_attributes, Entry::cuPointerGetAttributes>();
  bindings.bind<set_pointer_attribute, Entry::cuPointerSetAttribute>();
}

}  // namespace misfire::fake
