// Launching kernels, and asking about them.
#include "bind.h"
#include "contexts.h"
#include "images.h"

namespace misfire::cudart {
namespace {

static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute));

CUlaunchConfig driver_config(const cudaLaunchConfig_t& config) {
  auto [grid, block, shared_bytes, stream, attributes, count] = config;
  return {grid.x,
          grid.y,
          grid.z,
          block.x,
          block.y,
          block.z,
          static_cast<unsigned>(shared_bytes),
          stream,
          reinterpret_cast<CUlaunchAttribute*>(attributes),
          count};
}

/// The driver launches a kernel as it does a function, in the context of the stream.
CUfunction launchable(Request& request, const void* function) {
  return reinterpret_cast<CUfunction>(kernel_named(request, function));
}

bool fits_device(Request& request, dim3 grid, dim3 block) {
  const auto fits = [&](std::uint64_t size, CUdevice_attribute limit) {
    int most = 0;
    check(request.driver.cuDeviceGetAttribute(&most, limit, current_device(request)));
    return size != 0 && size <= static_cast<unsigned>(most);
  };
  return fits(grid.x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X) &&
         fits(grid.y, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y) &&
         fits(grid.z, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z) &&
         fits(block.x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X) &&
         fits(block.y, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y) &&
         fits(block.z, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z) &&
         fits(std::uint64_t{block.x} * block.y * block.z, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
}

/// CUDA 12 has a code of its own for a shape that no kernel could have.
void check_launch(Request& request, CUresult code, dim3 grid, dim3 block) {
  if (code == CUDA_ERROR_INVALID_VALUE && request.release == 12)
    require(fits_device(request, grid, block), cudaErrorInvalidConfiguration);
  check(code);
}

void launch(Request& request, const void* function, dim3 grid, dim3 block, void** arguments,
            std::size_t shared_bytes, cudaStream_t stream) {
  check_launch(
      request,
      request.driver.cuLaunchKernel(launchable(request, function), grid.x, grid.y, grid.z, block.x, block.y,
                                    block.z, static_cast<unsigned>(shared_bytes), stream, arguments, nullptr),
      grid, block);
}

void launch_cooperative(Request& request, const void* function, dim3 grid, dim3 block, void** arguments,
                        std::size_t shared_bytes, cudaStream_t stream) {
  check_launch(request,
               request.driver.cuLaunchCooperativeKernel(
                   launchable(request, function), grid.x, grid.y, grid.z, block.x, block.y, block.z,
                   static_cast<unsigned>(shared_bytes), stream, arguments),
               grid, block);
}

void launch_configured(Request& request, const cudaLaunchConfig_t* wanted, const void* function,
                       void** arguments) {
  const CUlaunchConfig config = driver_config(given(wanted));
  check_launch(request,
               request.driver.cuLaunchKernelEx(&config, launchable(request, function), arguments, nullptr),
               wanted->gridDim, wanted->blockDim);
}

void get_kernel(Request& request, cudaKernel_t* output, const void* host_function) {
  CUkernel& kernel = given(output);
  kernel = Images::instance().find_kernel(request, host_function);
  require(kernel != nullptr, cudaErrorInvalidDeviceFunction);
}

void get_function(Request& request, cudaFunction_t* function, const void* host_function) {
  CUkernel kernel = nullptr;
  get_kernel(request, &kernel, host_function);
  check(request.driver.cuKernelGetFunction(function, kernel));
}

void get_attributes(Request& request, cudaFuncAttributes* output, const void* named) {
  cudaFuncAttributes& attributes = given(output);
  CUfunction function = function_named(request, named);
  const auto get = [&](CUfunction_attribute attribute) {
    int value = 0;
    check(request.driver.cuFuncGetAttribute(&value, attribute, function));
    return value;
  };
  attributes = {
      .sharedSizeBytes = static_cast<unsigned>(get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)),
      .constSizeBytes = static_cast<unsigned>(get(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)),
      .localSizeBytes = static_cast<unsigned>(get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)),
      .maxThreadsPerBlock = get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .numRegs = get(CU_FUNC_ATTRIBUTE_NUM_REGS),
      .ptxVersion = get(CU_FUNC_ATTRIBUTE_PTX_VERSION),
      .binaryVersion = get(CU_FUNC_ATTRIBUTE_BINARY_VERSION),
      .cacheModeCA = get(CU_FUNC_ATTRIBUTE_CACHE_MODE_CA),
      .maxDynamicSharedSizeBytes = get(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES),
      .preferredShmemCarveout = get(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT),
      .clusterDimMustBeSet = get(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET),
      .requiredClusterWidth = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
      .requiredClusterHeight = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
      .requiredClusterDepth = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH),
      .clusterSchedulingPolicyPreference = get(CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE),
      .nonPortableClusterSizeAllowed = get(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)};
}

void set_attribute_on(Request& request, cudaKernel_t kernel, cudaFuncAttribute attribute, int value,
                      int device) {
  check(request.driver.cuKernelSetAttribute(static_cast<CUfunction_attribute>(attribute), value, kernel,
                                            device));
}

/// It is set on the kernel, so it outlasts a reset.
void set_attribute(Request& request, const void* function, cudaFuncAttribute attribute, int value) {
  set_attribute_on(request, kernel_named(request, function), attribute, value, current_device(request));
}

void set_cache(Request& request, const void* function, cudaFuncCache cache) {
  check(request.driver.cuKernelSetCacheConfig(kernel_named(request, function),
                                              static_cast<CUfunc_cache>(cache), current_device(request)));
}

void set_bank_size(Request& request, const void* function, cudaSharedMemConfig size) {
  check(request.driver.cuFuncSetSharedMemConfig(function_named(request, function),
                                                static_cast<CUsharedconfig>(size)));
}

void get_name(Request& request, const char** name, const void* function) {
  check(request.driver.cuFuncGetName(name, function_named(request, function)));
}

void get_parameter(Request& request, const void* function, std::size_t index, std::size_t* offset,
                   std::size_t* bytes) {
  check(request.driver.cuFuncGetParamInfo(function_named(request, function), index, offset, bytes));
}

void count_resident_blocks(Request& request, int* blocks, const void* function, int threads,
                           std::size_t shared_bytes, unsigned flags) {
  check(request.driver.cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
      blocks, function_named(request, function), threads, shared_bytes, flags));
}

void get_spare_shared_memory(Request& request, std::size_t* bytes, const void* function, int blocks,
                             int threads) {
  check(request.driver.cuOccupancyAvailableDynamicSMemPerBlock(bytes, function_named(request, function),
                                                               blocks, threads));
}

void get_largest_cluster(Request& request, int* size, const void* function,
                         const cudaLaunchConfig_t* wanted) {
  const CUlaunchConfig config = driver_config(given(wanted));
  check(request.driver.cuOccupancyMaxPotentialClusterSize(size, function_named(request, function), &config));
}

void count_resident_clusters(Request& request, int* count, const void* function,
                             const cudaLaunchConfig_t* wanted) {
  const CUlaunchConfig config = driver_config(given(wanted));
  check(request.driver.cuOccupancyMaxActiveClusters(count, function_named(request, function), &config));
}

}  // namespace

void bind_function_calls(Bindings& bindings) {
  using enum RuntimeEntry;
  bindings.bind<launch, LaunchKernel>();
  bindings.bind<launch_cooperative, LaunchCooperativeKernel>();
  bindings.bind<launch_configured, LaunchKernelExC>();
  bindings.bind<get_kernel, GetKernel>();
  bindings.bind<get_function, GetFuncBySymbol>();
  bindings.bind<get_attributes, FuncGetAttributes>();
  bindings.bind<set_attribute_on, KernelSetAttributeForDevice>();
  bindings.bind<set_attribute, FuncSetAttribute>();
  bindings.bind<set_cache, FuncSetCacheConfig>();
  bindings.bind<set_bank_size, FuncSetSharedMemConfig>();
  bindings.bind<get_name, FuncGetName>();
  bindings.bind<get_parameter, FuncGetParamInfo>();
  bindings.bind<count_resident_blocks, OccupancyMaxActiveBlocksPerMultiprocessor,
                OccupancyMaxActiveBlocksPerMultiprocessorWithFlags>();
  bindings.bind<get_spare_shared_memory, OccupancyAvailableDynamicSMemPerBlock>();
  bindings.bind<get_largest_cluster, OccupancyMaxPotentialClusterSize>();
  bindings.bind<count_resident_clusters, OccupancyMaxActiveClusters>();
}

}  // namespace misfire::cudart
