// Stream-ordered allocation on a stream that is capturing, where it makes memory nodes.
#pragma once

#include "api/request.h"

namespace misfire::fake {

/// The pool only says where the memory lies, and which devices may use it.
[[nodiscard]] CUresult capture_allocation(Request& request, Stream& stream, CUdeviceptr* output,
                                          std::size_t bytes, const Pool& pool);
[[nodiscard]] CUresult capture_free(Request& request, Stream& stream, CUdeviceptr address);

}  // namespace misfire::fake
