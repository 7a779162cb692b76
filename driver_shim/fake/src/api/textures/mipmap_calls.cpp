// Mipmapped arrays.
#include "api/bind.h"
#include "api/textures/arrays.h"

namespace misfire::fake {
namespace {

CUresult create_mipmapped_array(Request& request, Context& current, CUmipmappedArray* output,
                                const CUDA_ARRAY3D_DESCRIPTOR* wanted, unsigned count) {
  if (output == nullptr || wanted == nullptr) return CUDA_ERROR_INVALID_VALUE;
  auto levels = create_levels(request, current, *wanted, count);
  if (!levels) return levels.error();
  MipmappedArray& created = *request.system.mipmapped_arrays.create();
  created.context = current.handle;
  created.levels = std::move(*levels);
  return answer(output, created.handle);
}

CUresult destroy_mipmapped_array(Request& request, CUmipmappedArray handle) {
  auto array = find_mipmapped_array(request, handle);
  if (!array) return array.error();
  const CUresult waited = request.system.scheduler.wait(request.lock, (*array)->context);
  if (waited != CUDA_SUCCESS) return waited;
  // Another thread may have got there during the wait.
  array = find_mipmapped_array(request, handle);
  if (!array) return array.error();
  request.system.memory.release((*array)->levels.front()->address);
  for (const Array* level : (*array)->levels) request.system.arrays.erase(level->handle);
  request.system.mipmapped_arrays.erase(handle);
  return CUDA_SUCCESS;
}

CUresult get_mipmap_level(Request& request, CUarray* output, CUmipmappedArray handle, unsigned level) {
  const auto array = find_mipmapped_array(request, handle);
  if (!array) return array.error();
  const auto& levels = (*array)->levels;
  if (level < levels.size()) return answer(output, levels[level]->handle);
  return request.fail(CUDA_ERROR_INVALID_VALUE, "there is no level " + std::to_string(level) +
                                                    ": the last is " + std::to_string(levels.size() - 1));
}

}  // namespace

void bind_mipmap_calls(Bindings& bindings) {
  bindings.bind<create_mipmapped_array, Entry::cuMipmappedArrayCreate>();
  bindings.bind<destroy_mipmapped_array, Entry::cuMipmappedArrayDestroy>();
  bindings.bind<get_mipmap_level, Entry::cuMipmappedArrayGetLevel>();
}

}  // namespace misfire::fake
