// What a program can ask about a stream, and set on it. No attribute changes what the fake does.
#include "api/bind.h"
#include "base/device_facts.h"
#include "base/raw_values.h"

#include <algorithm>

namespace misfire::fake {
namespace {

CUresult get_stream_context(Request& request, CUstream handle, CUcontext* output) {
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  return answer(output, (*stream)->green != nullptr ? (*stream)->green : (*stream)->context);
}

CUresult get_stream_contexts(Request& request, CUstream handle, CUcontext* output, CUgreenCtx* green) {
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  if (output == nullptr && green == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (output != nullptr) *output = (*stream)->context;
  if (green != nullptr) *green = reinterpret_cast<CUgreenCtx>((*stream)->green);
  return CUDA_SUCCESS;
}

CUresult get_stream_device(Request& request, CUstream handle, CUdevice* output) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto stream = request.stream(handle);
  return stream ? answer(output, request.system.contexts.find((*stream)->context)->device) : stream.error();
}

CUresult get_stream_id(Request& request, CUstream handle, unsigned long long* output) {
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  if ((*stream)->id == 0) (*stream)->id = ++request.system.last_stream_id;
  return answer(output, (*stream)->id);
}

CUresult get_stream_flags(Request& request, CUstream handle, unsigned* output) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto stream = request.stream(handle);
  return stream ? answer(output, (*stream)->flags) : stream.error();
}

CUresult get_stream_priority(Request& request, CUstream handle, int* output) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto stream = request.stream(handle);
  return stream ? answer(output, (*stream)->attributes.priority) : stream.error();
}

CUresult get_stream_attribute(Request& request, CUstream handle, CUstreamAttrID id,
                              CUstreamAttrValue* output) {
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const StreamAttributes& attributes = (*stream)->attributes;
  switch (id) {
    case CU_STREAM_ATTRIBUTE_PRIORITY: return answer(&output->priority, attributes.priority);
    case CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW:
      return answer(&output->accessPolicyWindow, attributes.window);
    case CU_STREAM_ATTRIBUTE_MEM_SYNC_DOMAIN: return answer(&output->memSyncDomain, attributes.domain);
    case CU_STREAM_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
      return answer(&output->memSyncDomainMap, attributes.domain_map);
    case CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY:
      return answer_raw(&output->syncPolicy, attributes.wait_policy);
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

bool is_possible_window(const CUaccessPolicyWindow& window) {
  return window.num_bytes <= device_limit(CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE) &&
         window.hitRatio >= 0 && window.hitRatio <= 1 &&
         number_in(window.hitProp) <= CU_ACCESS_PROPERTY_PERSISTING &&
         number_in(window.missProp) < CU_ACCESS_PROPERTY_PERSISTING;
}

template <class Value>
CUresult set_if(bool is_possible, Value& attribute, const Value& value) {
  return is_possible ? answer(&attribute, value) : CUDA_ERROR_INVALID_VALUE;
}

CUresult set_stream_attribute(Request& request, CUstream handle, CUstreamAttrID id,
                              const CUstreamAttrValue* value) {
  constexpr unsigned kDomains = device_limit(CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT);
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  if (value == nullptr) return CUDA_ERROR_INVALID_VALUE;
  StreamAttributes& attributes = (*stream)->attributes;
  switch (id) {
    case CU_STREAM_ATTRIBUTE_PRIORITY:
      return answer(&attributes.priority, std::clamp(value->priority, kGreatestPriority, kLeastPriority));
    case CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW:
      return set_if(is_possible_window(value->accessPolicyWindow), attributes.window,
                    value->accessPolicyWindow);
    case CU_STREAM_ATTRIBUTE_MEM_SYNC_DOMAIN:
      return set_if(number_in(value->memSyncDomain) <= CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE, attributes.domain,
                    value->memSyncDomain);
    case CU_STREAM_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP: {
      const CUlaunchMemSyncDomainMap map = value->memSyncDomainMap;
      return set_if(map.default_ < kDomains && map.remote < kDomains, attributes.domain_map, map);
    }
    case CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY: {
      const auto policy = read_raw<int>(&value->syncPolicy);
      return set_if(policy >= CU_SYNC_POLICY_AUTO && policy <= CU_SYNC_POLICY_BLOCKING_SYNC,
                    attributes.wait_policy, policy);
    }
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult copy_stream_attributes(Request& request, CUstream to_handle, CUstream from_handle) {
  const auto to = request.stream(to_handle);
  if (!to) return to.error();
  const auto from = request.stream(from_handle);
  if (!from) return from.error();
  return set_if((*to)->context == (*from)->context && (*to)->green == (*from)->green, (*to)->attributes,
                (*from)->attributes);
}

}  // namespace

void bind_stream_attribute_calls(Bindings& bindings) {
  bindings.bind<get_stream_context, Entry::cuStreamGetCtx>();
  bindings.bind<get_stream_contexts, Entry::cuStreamGetCtx_v2>();
  bindings.bind<get_stream_device, Entry::cuStreamGetDevice>();
  bindings.bind<get_stream_id, Entry::cuStreamGetId>();
  bindings.bind<get_stream_flags, Entry::cuStreamGetFlags>();
  bindings.bind<get_stream_priority, Entry::cuStreamGetPriority>();
  bindings.bind<get_stream_attribute, Entry::cuStreamGetAttribute>();
  bindings.bind<set_stream_attribute, Entry::cuStreamSetAttribute>();
  bindings.bind<copy_stream_attributes, Entry::cuStreamCopyAttributes>();
}

}  // namespace misfire::fake
