// Waits for a word of memory and writes of one, as streams and graphs take them.
#pragma once

#include "api/request.h"

#include <span>

namespace misfire::fake {

/// A `Compound` that does them in order. Its script keeps a copy of them.
[[nodiscard]] OrError<Work> batch_of(Request& request, std::span<const CUstreamBatchMemOpParams> operations);

}  // namespace misfire::fake
