// How much memory a device keeps for the allocations of graphs.
#include "api/bind.h"
#include "base/raw_values.h"

namespace misfire::fake {
namespace {

bool is_highest_mark(unsigned attribute) {
  return attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH || attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH;
}

Pool::Gauge& graph_gauge(GraphMemory& memory, CUdevice device, CUgraphMem_attribute attribute) {
  return attribute <= CU_GRAPH_MEM_ATTR_USED_MEM_HIGH ? memory.used(device) : memory.reserved(device);
}

CUresult get_graph_memory(Request& request, CUdevice ordinal, CUgraphMem_attribute attribute, void* output) {
  if (const auto device = request.device(ordinal); !device) return device.error();
  if (number_in(attribute) > CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH) return CUDA_ERROR_INVALID_VALUE;
  const Pool::Gauge& gauge = graph_gauge(request.system.graph_memory, ordinal, attribute);
  return answer_raw(output, is_highest_mark(attribute) ? gauge.highest : gauge.now);
}

CUresult set_graph_memory(Request& request, CUdevice ordinal, CUgraphMem_attribute attribute,
                          const void* value) {
  if (const auto device = request.device(ordinal); !device) return device.error();
  if (!is_highest_mark(number_in(attribute)) || value == nullptr || read_raw<std::uint64_t>(value) != 0)
    return request.fail(CUDA_ERROR_INVALID_VALUE, "only a highest mark can be set, and only to 0");
  Pool::Gauge& gauge = graph_gauge(request.system.graph_memory, ordinal, attribute);
  gauge.highest = gauge.now;
  return CUDA_SUCCESS;
}

CUresult trim_graph_memory(Request& request, CUdevice ordinal) {
  if (const auto device = request.device(ordinal); !device) return device.error();
  request.system.graph_memory.trim(ordinal);
  return CUDA_SUCCESS;
}

}  // namespace

void bind_graph_memory_calls(Bindings& bindings) {
  bindings.bind<get_graph_memory, Entry::cuDeviceGetGraphMemAttribute>();
  bindings.bind<set_graph_memory, Entry::cuDeviceSetGraphMemAttribute>();
  bindings.bind<trim_graph_memory, Entry::cuDeviceGraphMemTrim>();
}

}  // namespace misfire::fake
