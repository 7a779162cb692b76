// Stream-ordered allocation, and its pools.
#include "api/bind.h"

#include <misfire/detail/text.h>
#include "api/captured_memory.h"
#include "api/memory/freeing.h"
#include "api/memory/locations.h"
#include "base/raw_values.h"

#include <span>

namespace misfire::fake {
namespace {

Found<Pool> find_pool(Request& request, CUmemoryPool handle) {
  if (Pool* pool = request.system.memory.find_pool(handle)) return pool;
  return tl::unexpected{
      request.fail(CUDA_ERROR_INVALID_VALUE, "there is no pool " + text::hex(address_of(handle)))};
}

/// An imported pool only holds the pointers that are imported into it.
Found<Pool> find_own_pool(Request& request, CUmemoryPool handle) {
  const auto pool = find_pool(request, handle);
  if (!pool || !(*pool)->is_imported) return pool;
  return tl::unexpected{request.fail(CUDA_ERROR_INVALID_VALUE, "the pool was imported")};
}

std::optional<PoolPlace> pool_place(Request& request, const CUmemLocation* location,
                                    const CUmemAllocationType& type) {
  const bool is_managed = number_in(type) == CU_MEM_ALLOCATION_TYPE_MANAGED;
  if (location == nullptr || (!is_managed && number_in(type) != CU_MEM_ALLOCATION_TYPE_PINNED))
    return std::nullopt;
  if (is_real_device(request, *location)) return PoolPlace{type, location->type, location->id};
  if (is_real_host(*location) || (is_managed && number_in(location->type) == CU_MEM_LOCATION_TYPE_NONE)) {
    return PoolPlace{type, location->type};
  }
  return std::nullopt;
}

StreamPosition position_of(const System& system, const Stream& stream) {
  if (!stream.hold) return {};
  return {stream.hold->lane, system.order.latest(stream.hold->lane), stream.context,
          stream.legacy != nullptr};
}

CUresult take_from_pool(Request& request, CUdeviceptr* output, std::size_t bytes, Pool& pool,
                        Stream& stream) {
  if (stream.capture != nullptr) return capture_allocation(request, stream, output, bytes, pool);
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (bytes == 0) return answer(output, CUdeviceptr{0});
  System& system = request.system;
  // The allocation takes its turn with the legacy stream, and so can follow a free across that.
  const bool takes_turns = stream.is_legacy || (stream.legacy && !stream.legacy->is_idle());
  if (takes_turns && pool.free_blocks.pending_bytes() != 0 && !system.scheduler.is_clear(stream))
    system.scheduler.submit(stream, {Marker{}});
  if (const auto address =
          system.memory.allocate_from(pool, bytes, position_of(system, stream), system.order))
    return answer(output, *address);
  return request.fail(CUDA_ERROR_OUT_OF_MEMORY, "a pool with " + std::to_string(pool.used.now) +
                                                    " bytes in use cannot grow by " + std::to_string(bytes));
}

CUresult allocate_in_order(Request& request, CUdeviceptr* output, std::size_t bytes, CUstream handle) {
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  const auto context = request.context((*stream)->context);
  if (!context) return context.error();
  return take_from_pool(request, output, bytes,
                        request.system.memory.current_pool({.device = (*context)->device}), **stream);
}

CUresult allocate_from_pool(Request& request, CUdeviceptr* output, std::size_t bytes, CUmemoryPool handle,
                            CUstream stream_handle) {
  const auto stream = request.stream(stream_handle);
  if (!stream) return stream.error();
  const auto pool = find_own_pool(request, handle);
  return pool ? take_from_pool(request, output, bytes, **pool, **stream) : pool.error();
}

CUresult free_in_order(Request& request, CUdeviceptr address, CUstream handle) {
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  if ((*stream)->capture != nullptr) return capture_free(request, **stream, address);
  if (address == 0) return CUDA_SUCCESS;
  Allocation* allocation = allocation_starting_at(request, address);
  if (allocation == nullptr || (!allocation->pool && allocation->use != Use::graph &&
                                (allocation->is_pinned() || allocation->use != Use::buffer))) {
    return refuse_free(request, "device allocation", address);
  }
  if (!allocation->pool && allocation->home == Home::managed) {
    return request.fail(CUDA_ERROR_NOT_SUPPORTED, "memory from cuMemAllocManaged is freed by cuMemFree");
  }
  const std::shared_ptr<Allocation> freed = request.system.memory.find_latest(address);
  request.enqueue(**stream, Release{freed});
  request.system.memory.queue_free(*freed, position_of(request.system, **stream));
  return CUDA_SUCCESS;
}

CUresult create_pool(Request& request, CUmemoryPool* output, const CUmemPoolProps* properties) {
  if (output == nullptr || properties == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto place = pool_place(request, &properties->location, properties->allocType);
  if (!place || !are_handle_types(properties->handleTypes, properties->location))
    return CUDA_ERROR_INVALID_VALUE;
  Pool& pool = request.system.memory.create_pool(*place);
  pool.handle_types = properties->handleTypes;
  if (properties->maxSize != 0) pool.most_bytes = properties->maxSize;
  return answer(output, pool.handle);
}

CUresult destroy_pool(Request& request, CUmemoryPool handle) {
  const auto pool = find_pool(request, handle);
  if (!pool) return pool.error();
  if (*pool == &request.system.memory.default_pool((*pool)->place)) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, "a default pool cannot be destroyed");
  }
  request.system.memory.destroy_pool(**pool);
  return CUDA_SUCCESS;
}

CUresult get_default_pool(Request& request, CUmemoryPool* output, const CUmemLocation* location,
                          CUmemAllocationType type) {
  const auto place = pool_place(request, location, type);
  return place ? answer(output, request.system.memory.default_pool(*place).handle) : CUDA_ERROR_INVALID_VALUE;
}

CUresult get_current_pool(Request& request, CUmemoryPool* output, const CUmemLocation* location,
                          CUmemAllocationType type) {
  const auto place = pool_place(request, location, type);
  return place ? answer(output, request.system.memory.current_pool(*place).handle) : CUDA_ERROR_INVALID_VALUE;
}

CUresult set_current_pool(Request& request, const CUmemLocation* location, CUmemAllocationType type,
                          CUmemoryPool handle) {
  const auto pool = find_own_pool(request, handle);
  if (!pool) return pool.error();
  if (pool_place(request, location, type) != (*pool)->place) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the pool's memory is somewhere else");
  }
  request.system.memory.make_current(**pool);
  return CUDA_SUCCESS;
}

CUresult get_device_default_pool(Request& request, CUmemoryPool* output, CUdevice ordinal) {
  if (const auto device = request.device(ordinal); !device) return device.error();
  return answer(output, request.system.memory.default_pool({.device = ordinal}).handle);
}

CUresult get_device_pool(Request& request, CUmemoryPool* output, CUdevice ordinal) {
  const CUmemLocation location{CU_MEM_LOCATION_TYPE_DEVICE, ordinal};
  return get_current_pool(request, output, &location, CU_MEM_ALLOCATION_TYPE_PINNED);
}

CUresult set_device_pool(Request& request, CUdevice ordinal, CUmemoryPool handle) {
  const CUmemLocation location{CU_MEM_LOCATION_TYPE_DEVICE, ordinal};
  return set_current_pool(request, &location, CU_MEM_ALLOCATION_TYPE_PINNED, handle);
}

CUresult trim_pool(Request& request, CUmemoryPool handle, std::size_t kept) {
  const auto pool = find_own_pool(request, handle);
  if (!pool) return pool.error();
  request.system.memory.trim(**pool, kept);
  return CUDA_SUCCESS;
}

/// Null unless the attribute is a switch, which callers hold in an int.
bool* pool_switch(Pool& pool, unsigned attribute) {
  const std::size_t index = attribute - std::size_t{CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES};
  return index < pool.reuse.size() ? &pool.reuse[index] : nullptr;
}

CUresult get_pool_attribute(Request& request, CUmemoryPool handle, CUmemPool_attribute attribute,
                            void* output) {
  const auto found = find_own_pool(request, handle);
  if (!found) return found.error();
  Pool& pool = **found;
  if (const bool* on = pool_switch(pool, number_in(attribute))) return answer_raw(output, *on ? 1 : 0);
  switch (number_in(attribute)) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: return answer_raw(output, pool.release_threshold);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: return answer_raw(output, pool.reserved.now);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: return answer_raw(output, pool.reserved.highest);
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT: return answer_raw(output, pool.used.now);
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH: return answer_raw(output, pool.used.highest);
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult reset_highest(Pool::Gauge& gauge, const void* value) {
  if (read_raw<std::uint64_t>(value) != 0) return CUDA_ERROR_INVALID_VALUE;
  gauge.highest = gauge.now;
  return CUDA_SUCCESS;
}

CUresult set_pool_attribute(Request& request, CUmemoryPool handle, CUmemPool_attribute attribute,
                            const void* value) {
  const auto found = find_own_pool(request, handle);
  if (!found) return found.error();
  if (value == nullptr) return CUDA_ERROR_INVALID_VALUE;
  Pool& pool = **found;
  if (bool* on = pool_switch(pool, number_in(attribute))) return answer(on, read_raw<int>(value) != 0);
  switch (number_in(attribute)) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
      return answer(&pool.release_threshold, read_raw<std::uint64_t>(value));
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: return reset_highest(pool.reserved, value);
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH: return reset_highest(pool.used, value);
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult get_pool_access(Request& request, CUmemAccess_flags* output, CUmemoryPool handle,
                         const CUmemLocation* location) {
  const auto pool = find_pool(request, handle);
  if (!pool) return pool.error();
  if (location == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (is_real_device(request, *location)) return answer(output, (*pool)->rights_of(location->id));
  if (!is_real_host(*location)) return CUDA_ERROR_INVALID_VALUE;
  return answer(output, (*pool)->place.home() == Home::device ? CU_MEM_ACCESS_FLAGS_PROT_NONE
                                                              : CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
}

CUresult check_pool_access(Request& request, const Pool& pool, const CUmemAccessDesc& wanted) {
  if (!are_rights(wanted.flags)) return CUDA_ERROR_INVALID_VALUE;
  const bool is_full = wanted.flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  if (wanted.flags == CU_MEM_ACCESS_FLAGS_PROT_READ) return CUDA_ERROR_NOT_SUPPORTED;
  if (is_real_host(wanted.location)) {
    return is_full && pool.place.home() != Home::device ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
  }
  if (!names_a_device(wanted.location)) return CUDA_ERROR_INVALID_VALUE;
  const bool is_own = pool.place.home() == Home::device && pool.place.device == wanted.location.id;
  return is_real_device(request, wanted.location) && (is_full || !is_own) ? CUDA_SUCCESS
                                                                          : CUDA_ERROR_INVALID_DEVICE;
}

CUresult set_pool_access(Request& request, CUmemoryPool handle, const CUmemAccessDesc* wishes,
                         std::size_t count) {
  const auto pool = find_pool(request, handle);
  if (!pool) return pool.error();
  if (wishes == nullptr) return CUDA_ERROR_INVALID_VALUE;
  for (const CUmemAccessDesc& wanted : std::span{wishes, count}) {
    if (const CUresult code = check_pool_access(request, **pool, wanted); code != CUDA_SUCCESS) return code;
  }
  for (const CUmemAccessDesc& wanted : std::span{wishes, count}) {
    if (names_a_device(wanted.location)) (*pool)->grants.set(wanted.location.id, wanted.flags);
  }
  return CUDA_SUCCESS;
}

}  // namespace

void bind_pool_calls(Bindings& bindings) {
  bindings.bind<allocate_in_order, Entry::cuMemAllocAsync>();
  bindings.bind<allocate_from_pool, Entry::cuMemAllocFromPoolAsync>();
  bindings.bind<free_in_order, Entry::cuMemFreeAsync>();
  bindings.bind<create_pool, Entry::cuMemPoolCreate>();
  bindings.bind<destroy_pool, Entry::cuMemPoolDestroy>();
  bindings.bind<get_default_pool, Entry::cuMemGetDefaultMemPool>();
  bindings.bind<get_current_pool, Entry::cuMemGetMemPool>();
  bindings.bind<set_current_pool, Entry::cuMemSetMemPool>();
  bindings.bind<get_device_default_pool, Entry::cuDeviceGetDefaultMemPool>();
  bindings.bind<get_device_pool, Entry::cuDeviceGetMemPool>();
  bindings.bind<set_device_pool, Entry::cuDeviceSetMemPool>();
  bindings.bind<trim_pool, Entry::cuMemPoolTrimTo>();
  bindings.bind<get_pool_attribute, Entry::cuMemPoolGetAttribute>();
  bindings.bind<set_pool_attribute, Entry::cuMemPoolSetAttribute>();
  bindings.bind<get_pool_access, Entry::cuMemPoolGetAccess>();
  bindings.bind<set_pool_access, Entry::cuMemPoolSetAccess>();
}

}  // namespace misfire::fake
