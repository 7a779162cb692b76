// How many of a kernel's blocks fit on the device.
#include "api/bind.h"
#include "api/modules/loading.h"
#include "code/resources.h"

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
  *grid = static_cast<int>(best_blocks * kMultiprocessors);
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

}  // namespace

void bind_occupancy_calls(Bindings& bindings) {
  bindings.bind<count_blocks, Entry::cuOccupancyMaxActiveBlocksPerMultiprocessor>();
  bindings.bind<count_blocks_with_flags, Entry::cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags>();
  bindings.bind<choose_block, Entry::cuOccupancyMaxPotentialBlockSize>();
  bindings.bind<choose_block_with_flags, Entry::cuOccupancyMaxPotentialBlockSizeWithFlags>();
  bindings.bind<get_spare_shared_bytes, Entry::cuOccupancyAvailableDynamicSMemPerBlock>();
}

}  // namespace misfire::fake
