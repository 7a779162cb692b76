// The sizes of cluster that a kernel can have, and how many clusters fit on the device.
#pragma once

#include "code/resources.h"

namespace misfire::fake {

/// Blocks along x, y and z. All zeros stand for no clusters.
using ClusterShape = ptx::Function::Threads;
inline constexpr ClusterShape kNoClusters{};

[[nodiscard]] std::uint64_t volume_of(const ClusterShape& shape) noexcept;

/// What the kernel's code requires, or else what the program has set. It may be set along only some axes.
[[nodiscard]] ClusterShape required_cluster(const Resources& resources) noexcept;
/// The most blocks in a cluster that the device and the program's settings allow.
[[nodiscard]] unsigned largest_cluster(const Resources& resources) noexcept;
/// On the whole device. `cluster_blocks` is not zero.
[[nodiscard]] unsigned resident_clusters(unsigned cluster_blocks, unsigned blocks_per_multiprocessor,
                                         CUclusterSchedulingPolicy policy) noexcept;

}  // namespace misfire::fake
