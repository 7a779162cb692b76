#include "api/execution/launch_shape.h"

#include "api/green_streams.h"

#include <algorithm>

namespace misfire::fake {
namespace {

constexpr Extent kLargestGrid{device_limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                              device_limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                              device_limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)};
constexpr Extent kLargestBlock{device_limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                               device_limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                               device_limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)};

bool fits_within(Extent size, Extent limit) {
  return size.x >= 1 && size.x <= limit.x && size.y >= 1 && size.y <= limit.y && size.z >= 1 &&
         size.z <= limit.z;
}

ClusterShape sides_of(Extent size) { return {size.x, size.y, size.z}; }

std::string shape_text(const ClusterShape& sides) {
  return std::to_string(sides[0]) + " x " + std::to_string(sides[1]) + " x " + std::to_string(sides[2]);
}

bool shape_divides(const ClusterShape& part, const ClusterShape& whole) {
  return std::ranges::equal(part, whole,
                            [](unsigned side, unsigned all) { return side != 0 && all % side == 0; });
}

CUresult refuse_clusters(Request& request, const ClusterShape& shape, const std::string& why) {
  return request.fail(CUDA_ERROR_INVALID_CLUSTER_SIZE, "clusters of " + shape_text(shape) + " blocks " + why);
}

CUresult check_preferred_clusters(Request& request, Extent grid, const ClusterShape& shape,
                                  const ClusterShape& preferred) {
  if (preferred == kNoClusters || (shape_divides(shape, preferred) &&
                                   shape_divides(preferred, sides_of(grid)) && preferred[2] == shape[2])) {
    return CUDA_SUCCESS;
  }
  return refuse_clusters(request, preferred,
                         "cannot stand in for those of " + shape_text(shape) + " in this grid");
}

CUresult refuse_kernel(Request& request, const Launch& launch, const std::string& why,
                       CUresult code = CUDA_ERROR_INVALID_VALUE) {
  return request.fail(code, kernel_title(launch.function->name) + " " + why);
}

CUresult check_block(Request& request, const Launch& launch, const Resources& resources) {
  const ClusterShape block = sides_of(launch.block);
  const auto& required = launch.function->declaration().required_threads;
  if (required && *required != block) {
    return refuse_kernel(
        request, launch,
        "requires blocks of " + shape_text(*required) + " threads, not " + shape_text(block));
  }
  if (volume_of(block) > resources.most_threads) {
    return refuse_kernel(request, launch,
                         "allows " + std::to_string(resources.most_threads) + " threads in a block, not " +
                             std::to_string(volume_of(block)));
  }
  if (launch.shared_bytes > resources.most_dynamic_shared_bytes()) {
    return refuse_kernel(request, launch,
                         "allows " + std::to_string(resources.most_dynamic_shared_bytes()) +
                             " bytes of dynamic shared memory, not " + std::to_string(launch.shared_bytes));
  }
  return CUDA_SUCCESS;
}

CUresult check_all_resident(Request& request, const Launch& launch, const Resources& resources,
                            const ClusterShape& cluster, const LaunchAttributes& attributes,
                            CUcontext green) {
  const unsigned on_each = resources.resident_blocks(static_cast<unsigned>(volume_of(sides_of(launch.block))),
                                                     launch.shared_bytes);
  const auto cluster_blocks = static_cast<unsigned>(volume_of(cluster));
  unsigned resident = multiprocessors_of(request.system, green) * on_each;
  if (cluster != kNoClusters) {
    const CUclusterSchedulingPolicy policy = cluster_policy_of(resources, attributes);
    resident = std::min(resident, cluster_blocks * resident_clusters(cluster_blocks, on_each, policy));
  }
  if (volume_of(sides_of(launch.grid)) <= resident) return CUDA_SUCCESS;
  return refuse_kernel(request, launch,
                       "can have " + std::to_string(resident) + " blocks running at once, not " +
                           shape_text(sides_of(launch.grid)),
                       CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

}  // namespace

CUresult check_device_limits(Request& request, Extent grid, Extent block) {
  if (fits_within(grid, kLargestGrid) && fits_within(block, kLargestBlock) &&
      block.x * block.y * block.z <= kMostThreads)
    return CUDA_SUCCESS;
  return request.fail(CUDA_ERROR_INVALID_VALUE, "the device cannot run a grid of " +
                                                    shape_text(sides_of(grid)) + " blocks of " +
                                                    shape_text(sides_of(block)) + " threads");
}

OrError<ClusterShape> check_clusters(Request& request, const Resources& resources, Extent grid,
                                     const ClusterShape& wanted) {
  const ClusterShape required = required_cluster(resources);
  const ClusterShape shape = wanted == kNoClusters ? required : wanted;
  if (shape == kNoClusters) return shape;
  const auto refuse = [&](const std::string& why) {
    return tl::unexpected{refuse_clusters(request, shape, why)};
  };
  if (!std::ranges::equal(shape, required,
                          [](unsigned side, unsigned set) { return set == 0 || side == set; }))
    return refuse("are not the " + shape_text(required) + " that the kernel requires");
  if (!shape_divides(shape, sides_of(grid)))
    return refuse("do not divide a grid of " + shape_text(sides_of(grid)));
  const unsigned most =
      std::min(largest_cluster(resources), resources.clusters.most_blocks.value_or(UINT_MAX));
  if (volume_of(shape) > most) return refuse("are over the kernel's limit of " + std::to_string(most));
  return shape;
}

CUresult check_has_clusters(Request& request, const Resources& resources, const ClusterShape& shape) {
  if (!resources.clusters.are_explicit || shape != kNoClusters) return CUDA_SUCCESS;
  return request.fail(CUDA_ERROR_INVALID_CLUSTER_SIZE,
                      "the kernel needs clusters, and their size is not given");
}

CUresult check_kernel_limits(Request& request, Launch& launch, const LaunchAttributes& attributes,
                             bool is_in_graph, CUcontext green) {
  const Resources resources{*launch.function};
  const OrError<ClusterShape> cluster = check_clusters(request, resources, launch.grid, attributes.cluster);
  if (!cluster) return cluster.error();
  CUresult code = is_in_graph ? CUDA_SUCCESS : check_has_clusters(request, resources, *cluster);
  if (code == CUDA_SUCCESS)
    code = check_preferred_clusters(request, launch.grid, *cluster, attributes.preferred_cluster);
  if (code == CUDA_SUCCESS) code = check_block(request, launch, resources);
  if (code == CUDA_SUCCESS && attributes.is_cooperative)
    code = check_all_resident(request, launch, resources, *cluster, attributes, green);
  if (code != CUDA_SUCCESS) return code;
  launch.cluster = *cluster != kNoClusters ? std::optional{*cluster} : std::nullopt;
  launch.is_cooperative = attributes.is_cooperative;
  return code;
}

}  // namespace misfire::fake
