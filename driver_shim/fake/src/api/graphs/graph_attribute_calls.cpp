// The launch attributes of kernel nodes.
#include "api/bind.h"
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
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return sizeof(int);
    default: return 0;
  }
}

CUresult get_node_attribute(Request& request, CUgraphNode handle, CUkernelNodeAttrID id,
                            CUkernelNodeAttrValue* output) {
  const auto node = node_of_type(request, handle, CU_GRAPH_NODE_TYPE_KERNEL);
  if (!node) return node.error();
  const std::size_t bytes = node_attribute_bytes(number_in(id));
  if (output == nullptr || bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  CUlaunchAttributeValue value{};
  if (id == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP) value.memSyncDomainMap = StreamAttributes{}.domain_map;
  const KernelAttributes& attributes = (*node)->task.attributes;
  if (const auto found = attributes.find(id); found != attributes.end()) value = found->second;
  std::memcpy(output, &value, bytes);
  return CUDA_SUCCESS;
}

CUresult set_node_attribute(Request& request, CUgraphNode handle, CUkernelNodeAttrID id,
                            const CUkernelNodeAttrValue* value) {
  const auto node = node_of_type(request, handle, CU_GRAPH_NODE_TYPE_KERNEL);
  if (!node) return node.error();
  const std::size_t bytes = node_attribute_bytes(number_in(id));
  if (value == nullptr || bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  std::memcpy(&(*node)->task.attributes[id], value, bytes);
  return CUDA_SUCCESS;
}

CUresult copy_node_attributes(Request& request, CUgraphNode to_handle, CUgraphNode from_handle) {
  const auto to = node_of_type(request, to_handle, CU_GRAPH_NODE_TYPE_KERNEL);
  if (!to) return to.error();
  const auto from = node_of_type(request, from_handle, CU_GRAPH_NODE_TYPE_KERNEL);
  if (!from) return from.error();
  if (context_of((*to)->task) != context_of((*from)->task))
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the kernels belong to different contexts");
  (*to)->task.attributes = (*from)->task.attributes;
  return CUDA_SUCCESS;
}

}  // namespace

void bind_graph_attribute_calls(Bindings& bindings) {
  bindings.bind<get_node_attribute, Entry::cuGraphKernelNodeGetAttribute>();
  bindings.bind<set_node_attribute, Entry::cuGraphKernelNodeSetAttribute>();
  bindings.bind<copy_node_attributes, Entry::cuGraphKernelNodeCopyAttributes>();
}

}  // namespace misfire::fake
