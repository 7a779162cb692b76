#include "code/clusters.h"

#include <misfire/detail/saturating.h>

#include <algorithm>
#include <numeric>

namespace misfire::fake {
namespace {

/// A cluster's blocks share one group of multiprocessors. Each card has groups of its own, and these are
/// those of one.
constexpr unsigned kMultiprocessorGroups[] = {18, 18, 16, 16, 16, 16, 16, 8, 2, 2, 2, 2};
static_assert(std::accumulate(std::begin(kMultiprocessorGroups), std::end(kMultiprocessorGroups), 0U) ==
              kMultiprocessors);

constexpr unsigned kLargestPortableCluster = 8;
constexpr unsigned kLargestCluster = 16;
constexpr unsigned kClusteredBlocksPerMultiprocessor = 8;

}  // namespace

std::uint64_t volume_of(const ClusterShape& shape) noexcept {
  return detail::saturating_product(std::uint64_t{shape[0]} * shape[1], shape[2]);
}

ClusterShape required_cluster(const Resources& resources) noexcept {
  const auto& [x, y, z] = resources.settings.cluster;
  return resources.clusters.required_blocks.value_or(
      ClusterShape{x.value_or(0), y.value_or(0), z.value_or(0)});
}

unsigned largest_cluster(const Resources& resources) noexcept {
  return resources.settings.allows_large_clusters.value_or(false) ? kLargestCluster : kLargestPortableCluster;
}

unsigned resident_clusters(unsigned cluster_blocks, unsigned blocks_per_multiprocessor,
                           CUclusterSchedulingPolicy policy) noexcept {
  unsigned clusters = 0;
  for (const unsigned group : kMultiprocessorGroups) {
    // The other policies give each block of a cluster a multiprocessor of its own.
    if (group >= cluster_blocks || policy == CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING)
      clusters +=
          group * std::min(blocks_per_multiprocessor, kClusteredBlocksPerMultiprocessor) / cluster_blocks;
  }
  return clusters;
}

}  // namespace misfire::fake
