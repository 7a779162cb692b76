// Creating and destroying arrays.
#include "api/bind.h"
#include "api/textures/arrays.h"

namespace misfire::fake {
namespace {

CUresult create_array_3d(Request& request, Context& current, CUarray* output,
                         const CUDA_ARRAY3D_DESCRIPTOR* wanted) {
  if (output == nullptr || wanted == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto levels = create_levels(request, current, *wanted, std::nullopt);
  return levels ? answer(output, levels->front()->handle) : levels.error();
}

CUresult create_array(Request& request, Context& current, CUarray* output,
                      const CUDA_ARRAY_DESCRIPTOR* wanted) {
  if (wanted == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_ARRAY3D_DESCRIPTOR full{wanted->Width,  wanted->Height,      0,
                                     wanted->Format, wanted->NumChannels, 0};
  return create_array_3d(request, current, output, &full);
}

CUresult destroy_array(Request& request, CUarray handle) {
  const auto array = request.array(handle);
  if (!array) return array.error();
  // A level belongs to its mipmapped array, and the driver leaves it alone.
  if ((*array)->is_level) return CUDA_SUCCESS;
  const CUdeviceptr address = (*array)->address;
  const CUresult waited = request.system.scheduler.wait(request.lock, (*array)->context);
  if (waited != CUDA_SUCCESS) return waited;
  request.system.arrays.erase(handle);
  return request.system.memory.release(address) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult describe_array_3d(Request& request, CUDA_ARRAY3D_DESCRIPTOR* output, CUarray handle) {
  const auto array = request.array(handle);
  return array ? answer(output, (*array)->descriptor) : array.error();
}

CUresult describe_array(Request& request, CUDA_ARRAY_DESCRIPTOR* output, CUarray handle) {
  const auto array = request.array(handle);
  if (!array) return array.error();
  const CUDA_ARRAY3D_DESCRIPTOR& full = (*array)->descriptor;
  return answer(output, CUDA_ARRAY_DESCRIPTOR{full.Width, full.Height, full.Format, full.NumChannels});
}

// No array that the fake can make has planes, is sparse or is mapped later, and a driver refuses these three
// questions about any other.

CUresult get_array_plane(Request& request, CUarray* /*output*/, CUarray handle, unsigned /*plane*/) {
  const auto array = request.array(handle);
  return array ? request.fail(CUDA_ERROR_INVALID_VALUE, "the array's format has no planes") : array.error();
}

template <class Handle>
CUresult get_sparse_properties(Request& request, CUDA_ARRAY_SPARSE_PROPERTIES* /*output*/, Handle /*array*/) {
  return request.fail(CUDA_ERROR_INVALID_VALUE, "the array was not made with CUDA_ARRAY3D_SPARSE");
}

template <class Handle>
CUresult get_memory_requirements(Request& request, CUDA_ARRAY_MEMORY_REQUIREMENTS* /*output*/,
                                 Handle /*array*/, CUdevice /*device*/) {
  return request.fail(CUDA_ERROR_INVALID_VALUE, "the array was not made with CUDA_ARRAY3D_DEFERRED_MAPPING");
}

}  // namespace

void bind_array_calls(Bindings& bindings) {
  bindings.bind<create_array, Entry::cuArrayCreate>();
  bindings.bind<create_array_3d, Entry::cuArray3DCreate>();
  bindings.bind<destroy_array, Entry::cuArrayDestroy>();
  bindings.bind<describe_array, Entry::cuArrayGetDescriptor>();
  bindings.bind<describe_array_3d, Entry::cuArray3DGetDescriptor>();
  bindings.bind<get_array_plane, Entry::cuArrayGetPlane>();
  bindings.bind<get_sparse_properties<CUarray>, Entry::cuArrayGetSparseProperties>();
  bindings.bind<get_sparse_properties<CUmipmappedArray>, Entry::cuMipmappedArrayGetSparseProperties>();
  bindings.bind<get_memory_requirements<CUarray>, Entry::cuArrayGetMemoryRequirements>();
  bindings.bind<get_memory_requirements<CUmipmappedArray>, Entry::cuMipmappedArrayGetMemoryRequirements>();
}

}  // namespace misfire::fake
