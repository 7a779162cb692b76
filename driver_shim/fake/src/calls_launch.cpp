// Kernel launches.
#include "bind.h"
#include "device_facts.h"

#include <algorithm>

namespace misfire::fake {
namespace {

constexpr Extent kLargestGrid{device_limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                              device_limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                              device_limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)};
constexpr Extent kLargestBlock{device_limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                               device_limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                               device_limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)};
constexpr unsigned kMostThreads = device_limit(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
constexpr unsigned kMostSharedBytes = device_limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);

bool fits_within(Extent size, Extent limit) {
  return size.x >= 1 && size.x <= limit.x && size.y >= 1 && size.y <= limit.y && size.z >= 1 &&
         size.z <= limit.z;
}

std::string shape_text(Extent size) {
  return std::to_string(size.x) + " x " + std::to_string(size.y) + " x " + std::to_string(size.z);
}

CUresult check_shape(Request& request, Extent grid, Extent block, unsigned shared_bytes) {
  if (fits_within(grid, kLargestGrid) && fits_within(block, kLargestBlock) &&
      block.x * block.y * block.z <= kMostThreads && shared_bytes <= kMostSharedBytes) {
    return CUDA_SUCCESS;
  }
  return request.fail(CUDA_ERROR_INVALID_VALUE, "the device cannot run a grid of " + shape_text(grid) +
                                                    " blocks of " + shape_text(block) + " threads with " +
                                                    std::to_string(shared_bytes) + " bytes of shared memory");
}

CUresult gather_parameters(const ptx::Kernel& kernel, void** pointers, std::vector<std::byte>& buffer) {
  for (std::size_t index = 0; const ptx::Parameter& parameter : kernel.parameters) {
    if (pointers == nullptr || pointers[index] == nullptr) return CUDA_ERROR_INVALID_VALUE;
    std::copy_n(static_cast<const std::byte*>(pointers[index++]), parameter.size,
                buffer.data() + parameter.offset);
  }
  return CUDA_SUCCESS;
}

CUresult copy_packed_parameters(void** extra, std::vector<std::byte>& buffer) {
  const std::byte* packed = nullptr;
  const std::size_t* size = nullptr;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      packed = static_cast<const std::byte*>(extra[1]);
    } else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) {
      size = static_cast<const std::size_t*>(extra[1]);
    } else {
      return CUDA_ERROR_INVALID_VALUE;
    }
  }
  if (packed == nullptr || size == nullptr) return buffer.empty() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  if (*size > buffer.size()) return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  std::copy_n(packed, *size, buffer.data());
  return CUDA_SUCCESS;
}

CUresult launch_kernel(Request& request, CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                       unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                       CUstream stream_handle, void** pointers, void** extra) {
  const auto stream = request.stream(stream_handle);
  if (!stream) return stream.error();
  const auto found = request.function(handle);
  if (!found) return found.error();
  const Function& function = **found;
  if (function.context != (*stream)->context) {
    return request.fail(CUDA_ERROR_INVALID_HANDLE, "the kernel and the stream belong to different contexts");
  }
  if (pointers != nullptr && extra != nullptr) return CUDA_ERROR_INVALID_VALUE;

  Launch launch{.function = function.shared_from_this(),
                .grid = {grid_x, grid_y, grid_z},
                .block = {block_x, block_y, block_z},
                .parameters = std::vector(function.kernel->parameter_bytes, Storage::kPattern)};
  CUresult code = check_shape(request, launch.grid, launch.block, shared_bytes);
  if (code != CUDA_SUCCESS) return code;
  code = extra != nullptr ? copy_packed_parameters(extra, launch.parameters)
                          : gather_parameters(*function.kernel, pointers, launch.parameters);
  if (code != CUDA_SUCCESS) return request.fail(code, "the parameters do not fit kernel " + function.name);

  const auto stand_in = request.system.stand_ins.find(function.name);
  if (stand_in == request.system.stand_ins.end()) {
    return request.report(CUDA_ERROR_NOT_SUPPORTED,
                          "kernel " + function.name +
                              " has no host function to stand in for it; see FakeDriver::register_kernel");
  }
  launch.stand_in = stand_in->second;
  request.enqueue(**stream, std::move(launch));
  return CUDA_SUCCESS;
}

/// Whether the attribute affects only how fast the kernel runs.
bool is_hint(const CUlaunchAttribute& attribute) {
  switch (attribute.id) {
    case CU_LAUNCH_ATTRIBUTE_IGNORE:
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return true;
    default: return false;
  }
}

CUresult launch_configured(Request& request, const CUlaunchConfig* config, CUfunction function,
                           void** pointers, void** extra) {
  if (config == nullptr || (config->numAttrs != 0 && config->attrs == nullptr))
    return CUDA_ERROR_INVALID_VALUE;
  for (const CUlaunchAttribute& attribute : std::span{config->attrs, config->numAttrs}) {
    if (!is_hint(attribute)) return request.unmodelled("launch attribute " + std::to_string(attribute.id));
  }
  return launch_kernel(request, function, config->gridDimX, config->gridDimY, config->gridDimZ,
                       config->blockDimX, config->blockDimY, config->blockDimZ, config->sharedMemBytes,
                       config->hStream, pointers, extra);
}

}  // namespace

void bind_launch_calls(Bindings& bindings) {
  bindings.bind<launch_kernel, Entry::cuLaunchKernel>();
  bindings.bind<launch_configured, Entry::cuLaunchKernelEx>();
}

}  // namespace misfire::fake
