// Access between devices. Every pair is linked, as in a board of H100s with NVLink.
#include "api/bind.h"

namespace misfire::fake {
namespace {

CUresult can_access_peer(Request& request, int* output, CUdevice user, CUdevice owner) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (!request.device(user) || !request.device(owner)) return CUDA_ERROR_INVALID_DEVICE;
  return answer(output, user != owner ? 1 : 0);
}

CUresult get_peer_attribute(Request& request, int* output, CUdevice_P2PAttribute attribute, CUdevice user,
                            CUdevice owner) {
  if (!request.device(user) || !request.device(owner) || user == owner) return CUDA_ERROR_INVALID_DEVICE;
  switch (attribute) {
    case CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED:
    case CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED:
    case CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED: return answer(output, 1);
    case CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK:
    case CU_DEVICE_P2P_ATTRIBUTE_ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED: return answer(output, 0);
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

Found<Context> find_peer(Request& request, CUcontext handle) {
  return handle == nullptr ? tl::unexpected{CUDA_ERROR_INVALID_CONTEXT} : request.context(handle);
}

CUresult enable_peer_access(Request& request, Context& current, CUcontext handle, unsigned flags) {
  const auto peer = find_peer(request, handle);
  if (!peer) return peer.error();
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  if ((*peer)->device == current.device) return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
  return request.system.memory.enable_peer(current.handle, handle) ? CUDA_SUCCESS
                                                                   : CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
}

CUresult disable_peer_access(Request& request, Context& current, CUcontext handle) {
  if (const auto peer = find_peer(request, handle); !peer) return peer.error();
  return request.system.memory.disable_peer(current.handle, handle) ? CUDA_SUCCESS
                                                                    : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
}

}  // namespace

void bind_peer_calls(Bindings& bindings) {
  bindings.bind<can_access_peer, Entry::cuDeviceCanAccessPeer>();
  bindings.bind<get_peer_attribute, Entry::cuDeviceGetP2PAttribute>();
  bindings.bind<enable_peer_access, Entry::cuCtxEnablePeerAccess>();
  bindings.bind<disable_peer_access, Entry::cuCtxDisablePeerAccess>();
}

}  // namespace misfire::fake
