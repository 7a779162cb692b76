// How many of a kernel's blocks fit on the device.
#include "api/bind.h"
#include "api/execution/launch_shape.h"
#include "api/green_streams.h"
#include "api/modules/loading.h"

#include <algorithm>

namespace misfire::fake {
namespace {

OrError<Resources> resources_for_occupancy(Request& request, CUfunction handle, unsigned flags) {
  const auto function = function_or_kernel(request, handle);
  if (!function) return tl::unexpected{function.error()};
  if (flags > CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE) return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  Resources resources{**function};
  if (resources.settings.cache.value_or(CU_FUNC_CACHE_PREFER_NONE) == CU_FUNC_CACHE_PREFER_NONE) {
    resources.settings.cache = request.system.contexts.find((*function)->context)->limits.cache;
  }
  return resources;
}

CUresult count_blocks_with_flags(Request& request, int* output, CUfunction handle, int threads,
                                 std::size_t shared_bytes, unsigned flags) {
  const auto resources = resources_for_occupancy(request, handle, flags);
  if (!resources) return resources.error();
  if (threads <= 0) return CUDA_ERROR_INVALID_VALUE;
  return answer(output,
                static_cast<int>(resources->resident_blocks(static_cast<unsigned>(threads), shared_bytes)));
}

CUresult count_blocks(Request& request, int* output, CUfunction handle, int threads,
                      std::size_t shared_bytes) {
  return count_blocks_with_flags(request, output, handle, threads, shared_bytes, CU_OCCUPANCY_DEFAULT);
}

/// The program's function may call the driver.
std::size_t ask_unlocked(Request& request, CUoccupancyB2DSize shared_bytes_for, unsigned threads) {
  const Unlocked unlocked{request.lock};
  return shared_bytes_for(static_cast<int>(threads));
}

/// The largest of the sizes that keep the most threads resident.
CUresult choose_block_with_flags(Request& request, int* grid, int* block, CUfunction handle,
                                 CUoccupancyB2DSize shared_bytes_for, std::size_t shared_bytes, int limit,
                                 unsigned flags) {
  const auto resources = resources_for_occupancy(request, handle, flags);
  if (!resources) return resources.error();
  if (grid == nullptr || block == nullptr || limit < 0) return CUDA_ERROR_INVALID_VALUE;

  unsigned best_threads = 0;
  unsigned best_blocks = 0;
  for (unsigned threads =
           std::min(resources->most_threads, limit == 0 ? kMostThreads : static_cast<unsigned>(limit));
       threads > 0; threads = (threads - 1) / kWarpThreads * kWarpThreads) {
    const unsigned blocks = resources->resident_blocks(
        threads,
        shared_bytes_for == nullptr ? shared_bytes : ask_unlocked(request, shared_bytes_for, threads));
    if (threads * blocks <= best_threads * best_blocks) continue;
    best_threads = threads;
    best_blocks = blocks;
  }
  const auto& stack = request.system.thread().stack;
  CUcontext current = stack.empty() ? nullptr : stack.back()->handle;
  *grid = static_cast<int>(best_blocks * multiprocessors_of(request.system, current));
  return answer(block, static_cast<int>(best_threads));
}

CUresult choose_block(Request& request, int* grid, int* block, CUfunction handle,
                      CUoccupancyB2DSize shared_bytes_for, std::size_t shared_bytes, int limit) {
  return choose_block_with_flags(request, grid, block, handle, shared_bytes_for, shared_bytes, limit,
                                 CU_OCCUPANCY_DEFAULT);
}

CUresult get_spare_shared_bytes(Request& request, std::size_t* output, CUfunction handle, int blocks,
                                int threads) {
  const auto resources = resources_for_occupancy(request, handle, CU_OCCUPANCY_DEFAULT);
  if (!resources) return resources.error();
  if (blocks <= 0 || threads <= 0 ||
      resources->resident_blocks(static_cast<unsigned>(threads), 0) < static_cast<unsigned>(blocks)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  return answer(output, resources->dynamic_shared_bytes_for(static_cast<unsigned>(blocks)));
}

struct ClusterOccupancy {
  unsigned resident_clusters = 0;
  unsigned largest_cluster = 0;
};

OrError<ClusterOccupancy> cluster_occupancy(Request& request, CUfunction handle,
                                            const CUlaunchConfig& config) {
  const auto resources = resources_for_occupancy(request, handle, CU_OCCUPANCY_DEFAULT);
  if (!resources) return tl::unexpected{resources.error()};
  const auto attributes = read_launch_attributes(request, config, false);
  if (!attributes) return tl::unexpected{attributes.error()};
  const Extent grid{config.gridDimX, config.gridDimY, config.gridDimZ};
  const std::uint64_t threads = volume_of({config.blockDimX, config.blockDimY, config.blockDimZ});
  if (threads == 0 || volume_of({grid.x, grid.y, grid.z}) == 0)
    return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  const auto shape = check_clusters(request, *resources, grid, attributes->cluster);
  const CUresult code = shape ? check_has_clusters(request, *resources, *shape) : shape.error();
  if (code != CUDA_SUCCESS) return tl::unexpected{code};

  const unsigned blocks = threads > kMostThreads ? 0
                                                 : resources->resident_blocks(static_cast<unsigned>(threads),
                                                                              config.sharedMemBytes);
  if (blocks == 0) return ClusterOccupancy{};
  const auto size = static_cast<unsigned>(volume_of(*shape));
  return ClusterOccupancy{
      size == 0 ? 0 : resident_clusters(size, blocks, cluster_policy_of(*resources, *attributes)),
      largest_cluster(*resources)};
}

template <unsigned ClusterOccupancy::*figure>
CUresult get_cluster_figure(Request& request, int* output, CUfunction handle, const CUlaunchConfig* config) {
  if (output == nullptr || handle == nullptr || config == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto occupancy = cluster_occupancy(request, handle, *config);
  return occupancy ? answer(output, static_cast<int>((*occupancy).*figure)) : occupancy.error();
}

}  // namespace

void bind_occupancy_calls(Bindings& bindings) {
  bindings.bind<count_blocks, Entry::cuOccupancyMaxActiveBlocksPerMultiprocessor>();
  bindings.bind<count_blocks_with_flags, Entry::cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags>();
  bindings.bind<choose_block, Entry::cuOccupancyMaxPotentialBlockSize>();
  bindings.bind<choose_block_with_flags, Entry::cuOccupancyMaxPotentialBlockSizeWithFlags>();
  bindings.bind<get_spare_shared_bytes, Entry::cuOccupancyAvailableDynamicSMemPerBlock>();
  bindings
      .bind<get_cluster_figure<&ClusterOccupancy::resident_clusters>, Entry::cuOccupancyMaxActiveClusters>();
  bindings.bind<get_cluster_figure<&ClusterOccupancy::largest_cluster>,
                Entry::cuOccupancyMaxPotentialClusterSize>();
}

}  // namespace misfire::fake
