// The attributes of one launch.
#pragma once

#include "api/request.h"
#include "code/clusters.h"

namespace misfire::fake {

/// Those that the fake acts on. The others affect only how fast a kernel runs, or how early it may start.
struct LaunchAttributes {
  struct EventRecord {
    CUevent event = nullptr;
    unsigned flags = 0;
  };

  bool is_cooperative = false;
  bool is_updatable_from_device = false;
  ClusterShape cluster = kNoClusters;
  ClusterShape preferred_cluster = kNoClusters;
  std::optional<CUclusterSchedulingPolicy> cluster_policy;
  std::optional<EventRecord> programmatic_event;
  std::optional<EventRecord> launch_completion_event;
};

[[nodiscard]] inline CUclusterSchedulingPolicy cluster_policy_of(const Resources& resources,
                                                                 const LaunchAttributes& attributes) {
  return attributes.cluster_policy.value_or(
      resources.settings.cluster_policy.value_or(CU_CLUSTER_SCHEDULING_POLICY_DEFAULT));
}

/// Whether a launch can have the attribute, and its value is in range.
[[nodiscard]] CUresult check_launch_attribute(const CUlaunchAttribute& attribute) noexcept;
/// For a launch that has just been captured. Gives its node the attributes, and its edges their data.
void give_attributes_to_node(Node& node, const Graphs& graphs, const CUlaunchConfig& config,
                             bool is_cooperative);
/// Of two with the same name, the later counts.
[[nodiscard]] OrError<LaunchAttributes> read_launch_attributes(Request& request, const CUlaunchConfig& config,
                                                               bool is_captured);

}  // namespace misfire::fake
