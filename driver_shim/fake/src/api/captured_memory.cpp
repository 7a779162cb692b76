#include "api/captured_memory.h"

namespace misfire::fake {

CUresult capture_allocation(Request& request, Stream& stream, CUdeviceptr* /*output*/, std::size_t /*bytes*/,
                            const Pool& /*pool*/) {
  return capture_free(request, stream, 0);
}

CUresult capture_free(Request& request, Stream& stream, CUdeviceptr /*address*/) {
  stream.capture->is_invalidated = true;
  return request.unmodelled("the memory nodes of graphs");
}

}  // namespace misfire::fake
