#include "api/execution/launch_attributes.h"

#include "base/raw_values.h"

#include <span>

namespace misfire::fake {
namespace {

bool is_window_in_range(const CUaccessPolicyWindow& window) {
  return window.num_bytes <= device_limit(CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE) &&
         window.hitRatio >= 0 && window.hitRatio <= 1 &&
         number_in(window.missProp) != CU_ACCESS_PROPERTY_PERSISTING;
}

bool is_attribute_in_range(unsigned id, const CUlaunchAttributeValue& value) {
  constexpr unsigned kDomains = device_limit(CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT);
  switch (id) {
    case CU_LAUNCH_ATTRIBUTE_IGNORE:
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION:
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT:
    case CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT:
    case CU_LAUNCH_ATTRIBUTE_PRIORITY: return true;
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW: return is_window_in_range(value.accessPolicyWindow);
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
      return number_in(value.clusterSchedulingPolicyPreference) <=
             CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING;
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
      return value.memSyncDomainMap.default_ < kDomains && value.memSyncDomainMap.remote < kDomains;
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
      return number_in(value.memSyncDomain) <= CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE;
    case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
      return static_cast<unsigned>(value.deviceUpdatableKernelNode.deviceUpdatable) <= 1;
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return value.sharedMemCarveout <= 100;
    case CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING: return value.nvlinkUtilCentricScheduling <= 1;
    default: return false;
  }
}

void note_launch_attribute(const CUlaunchAttribute& attribute, LaunchAttributes& noted) {
  const CUlaunchAttributeValue& value = attribute.value;
  const auto shape_of = [](const auto& given) { return ClusterShape{given.x, given.y, given.z}; };
  const auto record_of = [](const auto& given) {
    return LaunchAttributes::EventRecord{given.event, static_cast<unsigned>(given.flags)};
  };
  switch (attribute.id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE: noted.is_cooperative = value.cooperative != 0; break;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION: noted.cluster = shape_of(value.clusterDim); break;
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION:
      noted.preferred_cluster = shape_of(value.preferredClusterDim);
      break;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
      noted.cluster_policy = value.clusterSchedulingPolicyPreference;
      break;
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT:
      noted.programmatic_event = record_of(value.programmaticEvent);
      break;
    case CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT:
      noted.launch_completion_event = record_of(value.launchCompletionEvent);
      break;
    case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
      noted.is_updatable_from_device = value.deviceUpdatableKernelNode.deviceUpdatable != 0;
      break;
    default: break;
  }
}

}  // namespace

CUresult check_launch_attribute(const CUlaunchAttribute& attribute) noexcept {
  return is_attribute_in_range(number_in(attribute.id), attribute.value) ? CUDA_SUCCESS
                                                                         : CUDA_ERROR_INVALID_VALUE;
}

void give_attributes_to_node(Node& node, const Graphs& graphs, const CUlaunchConfig& config,
                             bool is_cooperative) {
  KernelAttributes& kept = node.task.attributes;
  for (const CUlaunchAttribute& attribute : std::span{config.attrs, config.numAttrs})
    kept[attribute.id] = attribute.value;
  if (is_cooperative) kept[CU_LAUNCH_ATTRIBUTE_COOPERATIVE].cooperative = 1;
  const auto early = kept.extract(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
  if (!early || early.mapped().programmaticStreamSerializationAllowed == 0) return;
  for (CUgraphNode earlier : node.dependencies) {
    if (graphs.nodes.find(earlier)->task.type == CU_GRAPH_NODE_TYPE_KERNEL)
      node.set_data_of(earlier,
                       {CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 0, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC});
  }
}

OrError<LaunchAttributes> read_launch_attributes(Request& request, const CUlaunchConfig& config,
                                                 bool is_captured) {
  if (config.numAttrs != 0 && config.attrs == nullptr) return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  LaunchAttributes attributes;
  for (const CUlaunchAttribute& attribute : std::span{config.attrs, config.numAttrs}) {
    const unsigned id = number_in(attribute.id);
    if (id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE && !is_captured)
      return tl::unexpected{
          request.fail(CUDA_ERROR_NOT_SUPPORTED, "only a captured launch can be updatable from the device")};
    if (const CUresult code = check_launch_attribute(attribute); code != CUDA_SUCCESS) {
      return tl::unexpected{request.fail(
          code, "launch attribute " + std::to_string(id) + " is not one for launches, or is out of range")};
    }
    note_launch_attribute(attribute, attributes);
  }
  return attributes;
}

}  // namespace misfire::fake
