// The launch attributes of kernel nodes.
#include "api/bind.h"
#include "api/execution/launch_attributes.h"
#include "api/graphs/tasks.h"
#include "base/raw_values.h"

#include <algorithm>

namespace misfire::fake {
namespace {

/// How many bytes of a value an attribute uses; 0 if a node cannot have it.
std::size_t node_attribute_bytes(unsigned id) {
  switch (id) {
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW: return sizeof(CUaccessPolicyWindow);
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP: return sizeof(CUlaunchMemSyncDomainMap);
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION: return sizeof(CUlaunchAttributeValue::clusterDim);
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
    case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
    case CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING:
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return sizeof(int);
    default: return 0;
  }
}

CUresult give_attributes(Request& request, Task& task, KernelAttributes attributes) {
  const CUresult code = check_with_attributes(request, task, attributes);
  if (code == CUDA_SUCCESS) task.attributes = std::move(attributes);
  return code;
}

CUresult get_node_attribute(Request& request, CUgraphNode handle, CUkernelNodeAttrID id,
                            CUkernelNodeAttrValue* output) {
  const auto node = node_of_type(request, handle, CU_GRAPH_NODE_TYPE_KERNEL);
  if (!node) return node.error();
  const std::size_t bytes = node_attribute_bytes(number_in(id));
  if (output == nullptr || bytes == 0 || id == CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING)
    return CUDA_ERROR_INVALID_VALUE;
  CUlaunchAttributeValue value{};
  if (id == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP) value.memSyncDomainMap = StreamAttributes{}.domain_map;
  const KernelAttributes& attributes = (*node)->task.attributes;
  if (const auto found = attributes.find(id); found != attributes.end()) value = found->second;
  if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY)
    value.priority = std::clamp(value.priority, kGreatestPriority, kLeastPriority);
  if (id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE)
    output->deviceUpdatableKernelNode.devNode = nullptr;
  std::memcpy(output, &value, bytes);
  return CUDA_SUCCESS;
}

CUresult set_node_attribute(Request& request, CUgraphNode handle, CUkernelNodeAttrID id,
                            const CUkernelNodeAttrValue* value) {
  const auto node = node_of_type(request, handle, CU_GRAPH_NODE_TYPE_KERNEL);
  if (!node) return node.error();
  const std::size_t bytes = node_attribute_bytes(number_in(id));
  if (value == nullptr || bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  CUlaunchAttribute given{.id = id};
  std::memcpy(&given.value, value, bytes);
  if (id != CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE &&
      check_launch_attribute(given) != CUDA_SUCCESS)
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the attribute's value is out of range");
  if (id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE &&
      given.value.deviceUpdatableKernelNode.deviceUpdatable != 0)
    return request.unmodelled("kernel nodes that the device updates");
  KernelAttributes attributes = (*node)->task.attributes;
  attributes[id] = given.value;
  return give_attributes(request, (*node)->task, std::move(attributes));
}

CUresult copy_node_attributes(Request& request, CUgraphNode to_handle, CUgraphNode from_handle) {
  const auto to = node_of_type(request, to_handle, CU_GRAPH_NODE_TYPE_KERNEL);
  if (!to) return to.error();
  const auto from = node_of_type(request, from_handle, CU_GRAPH_NODE_TYPE_KERNEL);
  if (!from) return from.error();
  if (context_of((*to)->task) != context_of((*from)->task))
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the kernels belong to different contexts");
  return give_attributes(request, (*to)->task, (*from)->task.attributes);
}

}  // namespace

void bind_graph_attribute_calls(Bindings& bindings) {
  bindings.bind<get_node_attribute, Entry::cuGraphKernelNodeGetAttribute>();
  bindings.bind<set_node_attribute, Entry::cuGraphKernelNodeSetAttribute>();
  bindings.bind<copy_node_attributes, Entry::cuGraphKernelNodeCopyAttributes>();
}

}  // namespace misfire::fake
