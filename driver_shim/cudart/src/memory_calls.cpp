// Allocations, pointers and variables.
#include <cstring>

#include "bind.h"
#include "images.h"

namespace misfire::cudart {
namespace {

/// For the calls that start with an output and a size. The driver refuses a size of zero, and the runtime
/// gives null.
template <class... Others>
void allocate(Request& request, void** pointer, std::size_t bytes, Others... /*others*/) {
  require(pointer != nullptr);
  if (bytes != 0) return check(forward(request));
  *pointer = nullptr;
}

void allocate_pinned(Request& request, void** pointer, std::size_t bytes) {
  given(pointer) = nullptr;
  if (bytes != 0) check(request.driver.cuMemHostAlloc(pointer, bytes, 0));
}

void allocate_pitched(Request& request, void** pointer, std::size_t* pitch, std::size_t width,
                      std::size_t height) {
  constexpr unsigned kElementBytes = 4;
  given(pitch) = 0;
  given(pointer) = nullptr;
  if (width != 0 && height != 0)
    check(request.driver.cuMemAllocPitch(as_address(pointer), pitch, width, height, kElementBytes));
}

void allocate_3d(Request& request, cudaPitchedPtr* output, cudaExtent extent) {
  cudaPitchedPtr& block = given(output);
  allocate_pitched(request, &block.ptr, &block.pitch, extent.width,
                   detail::saturating_product(extent.height, extent.depth));
  block.xsize = extent.width;
  block.ysize = extent.height;
}

/// For the calls whose null pointer does nothing, though the driver's might mind it.
template <class... Others>
void release(Request& request, void* pointer, Others... /*others*/) {
  if (pointer != nullptr) check(forward(request));
}

void get_pointer_attributes(Request& request, cudaPointerAttributes* output, const void* pointer) {
  require(output != nullptr);
  CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                 CU_POINTER_ATTRIBUTE_HOST_POINTER};
  cudaPointerAttributes found{};
  unsigned is_managed = 0;
  void* values[] = {&found.type, &is_managed, &found.device, &found.devicePointer, &found.hostPointer};
  check(request.driver.cuPointerGetAttributes(std::size(names), names, values, address_of(pointer)));
  if (is_managed != 0) found.type = cudaMemoryTypeManaged;
  if (found.type == cudaMemoryTypeUnregistered)
    found = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, const_cast<void*>(pointer)};
  std::memcpy(output, &found,
              request.release == 12 ? offsetof(cudaPointerAttributes, reserved) : sizeof found);
}

void get_symbol_address(Request& request, void** address, const void* symbol) {
  given(as_address(address)) = Images::instance().variable(request, symbol).address;
}

void get_symbol_size(Request& request, std::size_t* bytes, const void* symbol) {
  given(bytes) = Images::instance().variable(request, symbol).bytes;
}

void export_pool(Request& request, void* handle, cudaMemPool_t pool, cudaMemAllocationHandleType type,
                 unsigned flags) {
  check(request.driver.cuMemPoolExportToShareableHandle(handle, pool,
                                                        static_cast<CUmemAllocationHandleType>(type), flags));
}

void import_pool(Request& request, cudaMemPool_t* pool, void* handle, cudaMemAllocationHandleType type,
                 unsigned flags) {
  check(request.driver.cuMemPoolImportFromShareableHandle(
      pool, handle, static_cast<CUmemAllocationHandleType>(type), flags));
}

}  // namespace

void bind_memory_calls(Bindings& bindings) {
  using enum RuntimeEntry;
  bindings.bind<allocate<>, Malloc>();
  bindings.bind<allocate<unsigned>, MallocManaged, HostAlloc>();
  bindings.bind<allocate<cudaStream_t>, MallocAsync>();
  bindings.bind<allocate<cudaMemPool_t, cudaStream_t>, MallocFromPoolAsync>();
  bindings.bind<allocate_pinned, MallocHost>();
  bindings.bind<allocate_pitched, MallocPitch>();
  bindings.bind<allocate_3d, Malloc3D>();
  bindings.bind<release<>, FreeHost, FreeArray, FreeMipmappedArray>();
  bindings.bind<release<cudaStream_t>, FreeAsync>();
  bindings.bind<get_pointer_attributes, PointerGetAttributes>();
  bindings.bind<get_symbol_address, GetSymbolAddress>();
  bindings.bind<get_symbol_size, GetSymbolSize>();
  bindings.bind<export_pool, MemPoolExportToShareableHandle>();
  bindings.bind<import_pool, MemPoolImportFromShareableHandle>();
}

}  // namespace misfire::cudart
