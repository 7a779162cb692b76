// The waits of the calls that synchronize a context, a stream or an event. Only these make pools give memory
// back, and only that of the frees which they cover.
#pragma once

#include "api/request.h"

namespace misfire::fake {

[[nodiscard]] CUresult synchronize(Request& request, const Context& context);
[[nodiscard]] CUresult synchronize(Request& request, Stream& stream);
[[nodiscard]] CUresult synchronize(Request& request, const Event& event);

}  // namespace misfire::fake
