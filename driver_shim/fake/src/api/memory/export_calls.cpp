// Physical memory and pools that go to another process as file descriptors, and the pointers of such pools.
#include "api/bind.h"

#include <misfire/detail/text.h>
#include "api/memory/freeing.h"
#include "api/memory/sharing.h"
#include "base/raw_values.h"

#include <bit>

namespace misfire::fake {
namespace {

CUresult check_export(Request& request, const void* output, CUmemAllocationHandleType allowed,
                      const CUmemAllocationHandleType& type, unsigned long long flags) {
  if (output == nullptr || flags != 0) return CUDA_ERROR_INVALID_VALUE;
  if (!std::has_single_bit(number_in(type)) || (number_in(type) & number_in(allowed)) == 0)
    return request.fail(CUDA_ERROR_INVALID_VALUE, "this type of handle was not asked for at its creation");
  return type == CU_MEM_HANDLE_TYPE_FABRIC ? request.unmodelled("fabric handles") : CUDA_SUCCESS;
}

CUresult export_physical(Request& request, void* output, CUmemGenericAllocationHandle handle,
                         CUmemAllocationHandleType type, unsigned long long flags) {
  Memory& memory = request.system.memory;
  const Physical* found = memory.find_physical(handle);
  if (found == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const std::shared_ptr<const Physical> physical = found->shared_from_this();
  CUresult code = check_export(request, output, physical->properties.requestedHandleTypes, type, flags);
  for (const CUdeviceptr mapping : std::set{physical->mappings}) {
    if (code == CUDA_SUCCESS) code = prepare_to_share(request, mapping);
  }
  if (code != CUDA_SUCCESS) return code;
  return with_shared_files(request, [&] {
    const SharedLabel label{.kind = SharedKind::physical, .properties = physical->properties};
    return answer_raw(output, memory.share(*physical->storage, label).duplicate());
  });
}

CUresult import_physical(Request& request, CUmemGenericAllocationHandle* output, void* handle,
                         CUmemAllocationHandleType type) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  auto file = open_descriptor(request, handle, type, SharedKind::physical);
  if (!file) return file.error();
  return answer(output, address_of(request.system.memory.import_physical(std::move(*file)).handle));
}

CUresult export_pool(Request& request, void* output, CUmemoryPool handle, CUmemAllocationHandleType type,
                     unsigned long long flags) {
  Pool* pool = request.system.memory.find_pool(handle);
  if (pool == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (const CUresult code = check_export(request, output, pool->handle_types, type, flags);
      code != CUDA_SUCCESS)
    return code;
  if (pool->place.home() != Home::device) return request.unmodelled("the export of a pool of host memory");
  return with_shared_files(request, [&] {
    if (!pool->file) {
      pool->file =
          SharedFile::create({.kind = SharedKind::pool,
                              .properties = {.location = {CU_MEM_LOCATION_TYPE_DEVICE, pool->place.device}}});
    }
    return answer_raw(output, pool->file->duplicate());
  });
}

CUresult import_pool(Request& request, CUmemoryPool* output, void* handle, CUmemAllocationHandleType type,
                     unsigned long long flags) {
  if (output == nullptr || flags != 0) return CUDA_ERROR_INVALID_VALUE;
  auto file = open_descriptor(request, handle, type, SharedKind::pool);
  if (!file) return file.error();
  Pool& pool = request.system.memory.create_pool({.device = file->label().properties.location.id});
  pool.file = std::move(*file);
  pool.is_imported = true;
  return answer(output, pool.handle);
}

CUresult export_pool_pointer(Request& request, CUmemPoolPtrExportData* output, CUdeviceptr address) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (const CUresult code = prepare_to_share(request, address); code != CUDA_SUCCESS) return code;
  const Allocation* allocation = allocation_starting_at(request, address);
  if (allocation == nullptr || !allocation->pool || !allocation->pool->file ||
      allocation->pool->is_imported) {
    return request.fail(CUDA_ERROR_INVALID_VALUE,
                        "no allocation of a pool that has been exported starts at " + text::hex(address));
  }
  return with_shared_files(
      request, [&] { return answer_ticket(output, share_allocation(request.system.memory, *allocation)); });
}

CUresult import_pool_pointer(Request& request, CUdeviceptr* output, CUmemoryPool handle,
                             const CUmemPoolPtrExportData* exported) {
  Memory& memory = request.system.memory;
  Pool* pool = memory.find_pool(handle);
  if (output == nullptr || exported == nullptr || pool == nullptr || !pool->is_imported)
    return CUDA_ERROR_INVALID_VALUE;
  const auto ticket = read_raw<SharedTicket>(exported);
  if (const Allocation* opened = memory.find_opened(handle, ticket.id))
    return answer(output, opened->range.address);
  auto file = open_ticket(request, ticket, SharedKind::pooled);
  if (!file) return file.error();
  if (file->label().pool != pool->file->label().id)
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the pointer is from another pool");
  const auto address = memory.open_shared(std::move(*file), nullptr, pool);
  return address ? answer(output, *address) : CUDA_ERROR_OUT_OF_MEMORY;
}

}  // namespace

void bind_export_calls(Bindings& bindings) {
  bindings.bind<export_physical, Entry::cuMemExportToShareableHandle>();
  bindings.bind<import_physical, Entry::cuMemImportFromShareableHandle>();
  bindings.bind<export_pool, Entry::cuMemPoolExportToShareableHandle>();
  bindings.bind<import_pool, Entry::cuMemPoolImportFromShareableHandle>();
  bindings.bind<export_pool_pointer, Entry::cuMemPoolExportPointer>();
  bindings.bind<import_pool_pointer, Entry::cuMemPoolImportPointer>();
}

}  // namespace misfire::fake
